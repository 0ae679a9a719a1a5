#!/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154
#
# The initramfs: mounts the host's root under a tmpfs overlay and hands over to guest-init.sh.
# As much as possible is done here, because this shell runs busybox's commands without an exec,
# which takes most of a second on the emulated debug kernel.
set -e

mount_9p() {
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

# The last of these on the console shows where a boot is stuck.
step() {
	echo "early-init: $*"
}

/busybox mkdir -p /bin /proc /host /out /scratch /new
/busybox mount -t proc proc /proc
# Not every distribution's busybox finds its commands without links.
[ -n "$(command -v mount)" ] || /busybox --install -s /bin

step "loading the modules for 9p"
for module in /*.ko; do
	[ ! -e "$module" ] || insmod "$module"
done

step "mounting the host's files"
mount_9p root /host ro,cache=loose
mount_9p out /out access=any
# shellcheck disable=SC1091 # Written by guest.py.
. /out/job
PATH=/bin
mount -t tmpfs -o mode=755,size=90% tmpfs /scratch
mkdir /scratch/upper /scratch/work
ln -s "/host$root" /lower
mount -t overlay -o lowerdir=/lower,upperdir=/scratch/upper,workdir=/scratch/work overlay /new

cd /new
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t debugfs debugfs sys/kernel/debug
mount -t devtmpfs devtmpfs dev
mount -t tmpfs -o mode=755 tmpfs run
mkdir -p dev/pts dev/shm run/bin run/out run/lock
mkdir -m 1777 run/tmp
mount -t devpts devpts dev/pts
mount -t tmpfs tmpfs dev/shm
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

mount --move /out run/out
cp /busybox /guest-init.sh /peer-command.sh run/bin

eval "set -- $visible"
for dir; do
	if [ "$root" != / ]; then
		mkdir -p ".$dir"
		mount --bind "/host$dir" ".$dir"
		dir=${dir%/*}
	fi
	# Even below a private home directory.
	while [ -n "$dir" ]; do
		chmod o+x ".$dir"
		dir=${dir%/*}
	done
done

# This also hides the host's own modules of that release, if it has any.
[ ! -L "lib/modules/$release" ] || rm "lib/modules/$release"
mkdir -p "lib/modules/$release"
mount --bind ".$modules" "lib/modules/$release"

step "mounting the writable folders"
eval "set -- $shares"
n=0
for dir; do
	mkdir -p ".$dir"
	mount_9p "share$n" ".$dir" access=any,cache=mmap
	n=$((n + 1))
done

echo "softib-$role" >/proc/sys/kernel/hostname
echo "127.0.0.1 localhost softib-$role" >run/hosts
[ ! -e etc/hosts ] || mount --bind run/hosts etc/hosts
ip link set lo up
cd /
step "starting bash"
exec switch_root /new /bin/bash /run/bin/guest-init.sh
