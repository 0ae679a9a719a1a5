#!/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154,SC3013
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

/busybox mkdir -p /bin /proc /host /all /out /scratch /new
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
mount -t overlay -o lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work overlay /all
mount --bind "/all$root" /new

cd /new
mkdir -p proc sys dev run
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t debugfs debugfs sys/kernel/debug || true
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
	if [ ! ".$dir" -ef "/all$dir" ]; then
		mkdir -p ".$dir"
		mount --bind "/all$dir" ".$dir"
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
mount --bind "/all$modules" "lib/modules/$release"
# shellcheck disable=SC1091
[ -z "$module_index" ] || . /furnish.sh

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
if [ -n "$systemd" ]; then
	step "starting systemd"
	exec switch_root /new /lib/systemd/systemd --unit=multi-user.target
fi
step "starting bash"
exec switch_root /new /bin/bash /run/bin/guest-init.sh
