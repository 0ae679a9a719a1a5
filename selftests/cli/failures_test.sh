#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each usual failure names its remedy, and leaves the machine as it was.
# options: timeout=300 cpus=1
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

# fails_cleanly MESSAGE COMMAND...
fails_cleanly() {
	fails_with "$@"
	assert_state_unchanged
}

# without PATH COMMAND...: in a mount namespace in which PATH is empty.
without() {
	local empty=/dev/null

	[ ! -d "$1" ] || empty=$(mktemp -d)
	# shellcheck disable=SC2016
	unshare -m sh -c 'mount --bind "$1" "$2" && shift 2 && exec "$@"' - "$empty" "$@"
}

bad_file() {
	printf 'Ca 1 "a"\n[1] "b"[1]\n' >"$TMPDIR/bad.topo"
	fails_cleanly 'bad.topo:2: ' softib up "$TMPDIR/bad.topo"
	fails_cleanly 'cannot read /nonexistent' softib up --partitions /nonexistent
}

not_built() {
	[ "$SOFTIB_KERNEL" != installed ] || skip "the modules are installed"
	mkdir "$TMPDIR/modules"
	cp "$SOFTIB_TOP/tools/softib" "$TMPDIR/bin"
	SOFTIB_MODULE_DIR='' fails_cleanly 'not built.*dkms' "$TMPDIR/bin/softib" up
	SOFTIB_MODULE_DIR='' fails_cleanly "Install linux-headers-[0-9]" \
		without "/lib/modules/$(uname -r)" "$TMPDIR/bin/softib" up
	cp "$SOFTIB_MODULE_DIR"/softib{,_mad}.ko "$TMPDIR/modules"
	SOFTIB_MODULE_DIR=$TMPDIR/modules fails_cleanly 'softib_umad.ko is not in.*make' softib up
}

opensm_exits() {
	printf '#!/bin/sh\necho no port today | tee opensm.log\n' >"$TMPDIR/bin/opensm"
	chmod +x "$TMPDIR/bin/opensm"
	PATH=$TMPDIR/bin:$PATH fails_with 'OpenSM has exited.*no port today.*log stays' softib up --netns
	assert_eq "$(cd /run/softib && grep -r .)" 'opensm.log:no port today'
	rm -r /run/softib
	assert_state_unchanged
}

namespace_exists() {
	ip netns add softib1
	fails_with 'ip netns delete softib1' softib up --netns
	ip netns delete softib1
	assert_state_unchanged
}

fabric_made_by_hand() {
	load_module softib
	fails_with 'already up.*rmmod softib' softib up
	softib down
	[ -e /sys/class/infiniband/softib1 ]
	rmmod softib
	assert_state_unchanged
}

file_still_open() {
	local holder

	softib up --no-sm
	exec 3</dev/infiniband/umad1
	sleep infinity &
	holder=$!
	exec 3<&-
	fails_with "process $holder \(sleep\) has /dev/infiniband/umad1.*again" softib down
	kill $holder
	wait $holder || true
	softib down
	assert_state_unchanged
}

idle_stock_module_is_put_back() {
	modprobe ib_umad
	softib up --no-sm
	assert_fails module_loaded ib_umad
	softib down
	rmmod ib_umad
	assert_state_unchanged
}

# Soft-RoCE stands for real hardware.
other_adapter_is_left_alone() {
	local guid

	modprobe -a ib_umad rdma_rxe
	rdma link add other type rxe netdev lo
	assert_match "$(softib up 2>&1)" 'ib_umad already serves other'
	all_ports_active
	softib down
	assert_eq "$(</sys/class/infiniband_mad/umad0/ibdev)" other
	guid=$(tr -d : </sys/class/infiniband/other/node_guid)
	fails_with 'has the GUID of an adapter of this machine' \
		softib up --hcas 1 --guid-base "$(printf %x $((0x$guid - 1)))"

	exec 3</dev/infiniband/umad0
	rdma link delete other
	fails_with 'ib_umad is in use.*--ulp stock.*has /dev/infiniband/umad0' softib up
	exec 3<&-
	rmmod ib_umad rdma_rxe
	remember_state
}

# A folder stands for the PCI bus, with a ConnectX whose driver has not probed yet.
real_adapter_gets_stock_modules() {
	local card=/sys/bus/pci/devices/0000:3b:00.0

	mount -t tmpfs tmpfs ${card%/*}
	trap 'umount /sys/bus/pci/devices' EXIT
	mkdir $card
	echo 0x020700 >$card/class
	assert_match "$(softib up --no-sm 2>&1)" '0000:3b:00.0 is a real InfiniBand adapter.*stock ib_ipoib'
	assert_eq "$(cd /sys/module && echo *_umad *_ipoib)" "ib_umad ib_ipoib"
	mkdir $card/infiniband
	assert_match "$(softib down 2>&1)" 'ib_ipoib stays loaded, since it serves a real adapter'
	rmmod ib_ipoib ib_umad
	rmdir $card/infiniband
	softib up --no-sm --ulp softib
	module_loaded softib_ipoib
	softib down
	assert_state_unchanged
}

# A send that is never acknowledged keeps ib_ipoib's worker busy. A leak makes the kernel warn.
stock_ipoib_leaks_nothing() {
	softib up --ulp stock --netns
	ip -n softib0 link set ib0 type ipoib mode connected
	ip -n softib1 link set ib1 type ipoib mode connected
	ip netns exec softib0 ping -q -c 3 -i 0.2 -w 30 10.0.0.2
	rdma resource show qp type RC | grep -F '[ib_ipoib]'
	softib link softib1:1 down
	ip netns exec softib0 bash -c 'echo >/dev/udp/10.0.0.2/9'
	softib down
	assert_fails grep 'Destroy of kernel' <(dmesg)
	assert_state_unchanged
}

# interrupted SIGNAL JOURNAL-ENTRY
interrupted() {
	local up

	# An OpenSM that never takes over keeps "up" from finishing first.
	softib up --netns --sm-config <(echo sm_inactive TRUE) &
	up=$!
	wait_for 60 grep -qs "^$2" /run/softib/journal
	kill "-$1" $up
	assert_fails wait $up
	if [ "$1" = KILL ]; then
		fails_with 'interrupted.*softib down' softib up
		softib down
	else
		rm -f /run/softib/opensm.log
		[ ! -e /run/softib ] || rmdir /run/softib
	fi
	assert_state_unchanged
}

# This cannot be switched off again, so it comes last.
unsigned_modules() {
	[ "$SOFTIB_KERNEL" != installed ] || skip "no later test could load a module"
	[ -e /sys/module/module/parameters/sig_enforce ] || skip "this kernel checks no signatures"
	echo 1 >/sys/module/module/parameters/sig_enforce
	fails_cleanly 'Secure Boot.*mokutil.*dkms/mok.pub' softib up
	install -D /dev/null /var/lib/shim-signed/mok/MOK.der
	fails_cleanly 'mokutil.*shim-signed/mok/MOK.der' softib up
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel
mkdir "$TMPDIR/bin"
remember_state
check "a bad file" bad_file
check "no OpenSM" fails_cleanly 'install the opensm package' without /usr/sbin/opensm softib up
check "no modules, and no headers" not_built
check "OpenSM exits" opensm_exits
check "a namespace is in the way" namespace_exists
check "a fabric that was made by hand" fabric_made_by_hand
check "a file still open at down" file_still_open
check "an idle stock module makes way, and comes back" idle_stock_module_is_put_back
check "beside a real adapter, the default is the stock modules" real_adapter_gets_stock_modules
check "down with the stock IPoIB in connected mode" stock_ipoib_leaks_nothing
check "up undoes its work when it is interrupted" interrupted INT opensm
for step in opensm $(thorough && echo module group); do
	check "down cleans up after an up that was killed at its first $step" interrupted KILL "$step"
done
check "a stock module that serves another adapter, or is in use" other_adapter_is_left_alone
check "a module refused for its signature" unsigned_modules
finish
