#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# softib-vm as installed outside the checkout, and "make shell" on top of it.
# options: host guests=1 timeout=1200
# shellcheck disable=SC2016,SC2317 # The guest expands them.
. "$(dirname "$0")/vm.sh"

topology=$SOFTIB_TOP/selftests/topology/samples/back-to-back.topo
PATH=$work/prefix/bin:/usr/bin:/bin
word=$'it\'s "$a" \\ *\n\xff'

# One guest serves many cases, which read what it said.
runs_a_command() {
	mkdir -p "$work/fabric/parts"
	cp "$topology" "$work/fabric/parts/all.topo"
	echo 'include "parts/all.topo"' >"$work/fabric/main.topo"
	head -c 5000000 /dev/urandom >input
	cat >test.sh <<-'EOF'
		exec &>said
		printf %s "$1" >argument; printf %s "$WORD" >variable; touch ../outside
		cat >output
		readlink -f "$(command -v softib)" "$SOFTIB_MODULE_DIR"/softib.ko >paths
		ip netns exec softib0 ping -c 1 -w 60 10.0.0.2
		softib show; cat /proc/cmdline
		echo "size $(nproc) $(grep MemTotal /proc/meminfo)"
		echo "memlock $(ulimit -l)"
		mkdir /sys/fs/cgroup/mine && test -e /sys/fs/cgroup/mine/cgroup.events && echo cgroup2
		ip tuntap add mode tun && echo tun
		truncate -s 1M /tmp/disk && busybox losetup -f /tmp/disk && echo loop
		(cd /var/lib/containers && mkdir l u w m &&
			mount -t overlay -o lowerdir=l,upperdir=u,workdir=w none m && : >m/x) && echo storage
		echo "modinfo $(modinfo -F name softib)"
		modprobe -a ib_umad ib_ipoib && echo modprobe /sys/module/*ib_{umad,ipoib}
		mkfifo fifo && perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0);
			bind(S, pack_sockaddr_un("socket")) or die' && echo special
		echo "<7>the last word" >/dev/kmsg
		exit 7
	EOF
	WORD=$word exits 7 softib-vm --cpus 1 --memory 700 --topology ../fabric/main.topo \
		--append 'one=1 two="a b"' --logs "$work/new/logs" bash test.sh "$word" < <(cat input)
	echo "$output" >messages
}

gets_its_surroundings() {
	assert_eq "$(<argument)" "$word"
	assert_eq "$(<variable)" "$word"
	assert_fails test -e ../outside
	assert_eq "$(head -n 1 paths)" "$work/prefix/bin/softib"
	assert_fails grep -F "$SOFTIB_TOP/build" paths
	says '.* 1 received.*'
}

keeps_logs() {
	cd "$work/new/logs" || return
	assert_eq "$(echo *)" "console.log kernel.log opensm.log"
	grep 'early-init' console.log
	grep 'the last word' kernel.log
	grep 'SUBNET UP' opensm.log
}

is_ordinary() {
	local line

	for line in 'memlock unlimited' cgroup2 tun loop storage 'modinfo softib' \
		'modprobe /sys/module/softib_umad /sys/module/softib_ipoib'; do
		says "$line"
	done
}

has_special_files() {
	! grep -q 'this QEMU refused to make a FIFO' messages || skip "this QEMU refuses them"
	says special
}

# The command goes on only once we have seen the report, and then it crashes the guest.
# shellcheck disable=SC2094
reports_at_once() {
	local status=0

	: >messages
	{ wait_for 100 grep -q 'WARNING: on purpose' messages && echo seen; } |
		softib-vm --cpus 1 --logs crash bash -c 'echo "WARNING: on purpose" >/dev/kmsg
			cat >answer; sleep 2; echo c >/proc/sysrq-trigger' 2>messages || status=$?
	assert_eq "$status $(<answer)" "125 seen"
	assert_match "$(<messages)" 'kernel reported.*on purpose'
	grep 'Kernel panic' crash/console.log
	grep 'softib: loading' crash/kernel.log
	grep 'SUBNET UP' crash/opensm.log
}

takes_other_options() {
	mkdir other
	exits 0 softib-vm --topology <(cat "$topology") --up '--no-sm --ulp stock' --dir other \
		-- sh -c 'echo "in ${PWD##*/}" $(nproc) $(pgrep -c opensm)
			softib show | head -n 1; modprobe ib_umad && echo /sys/module/*ib_umad'
	assert_match "$output" $'in other 2 0\n0 switches, 2 CAs[^\n]*\n/sys/module/ib_umad'
}

gives_a_shell() {
	local screen=$work/screen status=0

	: >"$screen"
	{
		wait_for 200 grep -q 'softib:.*# ' "$screen"
		echo 'test -t 0 && softib exec host1 ssh host0 "hostname; ibstat -l"; exit 3'
	} | script -qefc "softib-vm --cpus 1 --up --hosts" "$screen" || status=$?
	assert_eq $status 3
	assert_match "$(tr -d '\r' <"$screen")" $'host0\nsoftib0\nexit'
}

reports_a_failed_guest() {
	exits 125 softib-vm --cpus 1 --timeout 1 sleep 1000
	assert_match "$output" 'timed out'
	exits 125 softib-vm --cpus 1 --up '--hcas many' true
	assert_match "$output" 'softib up.*many|many.*softib up|--hcas'
	exits 125 softib-vm --cpus 100000 true
	assert_match "$output" 'did not boot'
}

reports_a_full_disk() {
	unshare -rm true || skip "there are no user namespaces"
	mkdir "$work/small"
	TMPDIR=$work/small exits 125 unshare -rm bash -c 'mount -t tmpfs -o size=16m tmpfs "$TMPDIR" &&
		softib-vm --cpus 1 --up --no-sm head -c 20000000 /dev/zero >/dev/null'
	assert_match "$output" "No space left.*$work/small.*TMPDIR"
}

# with_kernel MODULES IMAGE COMMAND...: as on a machine where only that kernel is installed.
with_kernel() {
	local release=${1##*/}

	mkdir -p "$work/lib/modules"
	unshare -rm bash -ec '
		mount -t overlay -o "lowerdir=$0/lib:/usr/lib" overlay /usr/lib
		mount -t tmpfs tmpfs /usr/lib/modules
		mkdir "/usr/lib/modules/$3"
		mount --bind "$1" "/usr/lib/modules/$3"
		mount -t tmpfs tmpfs /boot
		cp "$2" "/boot/vmlinuz-$3"
		exec "${@:4}"' "$work" "$1" "$2" "$release" "${@:3}"
}

boots_the_machines_kernel() {
	local modules image

	unshare -rm true || skip "there are no user namespaces"
	modules=$(from_vm 'fetch.get("default").modules')
	image=$(from_vm 'fetch.get("default").image')
	exits 0 with_kernel "$modules" "$image" softib-vm --cpus 1 --kernel host \
		sh -c 'uname -r >release'
	assert_eq "$(<release)" "${modules##*/}"

	mkdir -p "$work/bare/9.0"
	touch "$work/bare/9.0/modules.dep"
	exits 125 with_kernel "$work/bare/9.0" "$image" softib-vm --kernel host true
	assert_match "$output" 'no headers; install linux-headers-9.0'
}

make_shell_works() {
	cp "$topology" .
	make -s -C "$SOFTIB_TOP" shell TOPOLOGY=back-to-back.topo \
		CMD='echo "$(ibhosts | wc -l) $(ibswitches | wc -l)" >nodes'
	assert_eq "$(<nodes)" "2 0"
	exits 7 "$SOFTIB_TOP/selftests/shell" 'ip link show ib1 && exit 7'
}

require "make install" make -C "$SOFTIB_TOP" install PREFIX="$work/prefix"
require "a command runs, and gives its status" runs_a_command
check "it gets its arguments, environment, folder and fabric" gets_its_surroundings
check "piped input reaches it whole" cmp input output
check "--topology follows a relative include" says '0 switches, 2 CAs.*'
check "--cpus and --memory" says 'size 1 MemTotal: +[56][0-9]{5} kB'
check "--append" says '.* one=1 two="a b"'
check "--logs" keeps_logs
check "the guest has what an ordinary machine has" is_ordinary
check "the working folder takes a FIFO and a socket" has_special_files
check "a warning is shown at once and gives 125, and a crash leaves the logs" reports_at_once
check "without a command there is a shell, here with hosts" gives_a_shell
if thorough; then
	check "a topology from a pipe, --up and --dir" takes_other_options
	check "a hang, no fabric and no boot each give 125 and the cause" reports_a_failed_guest
	check "so does a full \$TMPDIR" reports_a_full_disk
	check "--kernel host boots an installed kernel, or says what it lacks" boots_the_machines_kernel
	check "make shell and selftests/shell" make_shell_works
fi
finish
