#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The softib command on a ConnectX: refusals, hosts, names, and what "down" leaves.
# options: timeout=400
. "$(dirname "$0")/lib.sh"

file=$TMPDIR/fabric
driver=/sys/bus/pci/drivers/mlx5_core

not_loaded_unasked() {
	softib up --no-sm --hcas 1
	assert_fails grep -E '^(softib_connectx|mlx5)' /proc/modules
	softib down
}

# libkmod reads the module's parameter from this file.
needs_reserved_memory() {
	local parameter

	: >"$file"
	mount --bind "$file" /proc/cmdline
	trap 'umount /proc/cmdline' EXIT
	for parameter in '' softib_connectx.memory=16M@1200M; do
		echo "$parameter" >"$file"
		fails_with 'command line: mem.* softib_connectx.memory=64M@' softib up --adapter connectx
		assert_state_unchanged
	done
}

refuses_what_cannot_fit() {
	printf '%s\n' 'Hca 2 "dual"' '[1] "single"[1]' '' 'Hca 1 "single"' '[1] "dual"[1]' >"$file"
	fails_with '"dual" has 2 ports, and a connectx has only one' softib up "$file" --adapter connectx
	fails_with 'lists 2 adapters, for 3' softib up --hcas 3 --adapter connectx,softib
	assert_state_unchanged
}

# reaches HOST DEVICE: which is the only one that it has.
reaches() {
	assert_eq "$(on "$1" ibstat -l)" "$2"
	wait_for 60 on host0 ping -q -c 1 -W 2 "$1-ib"
}

hosts_have_their_own() {
	assert_eq "$(shown '[.nodes[] | .device, .adapter]')" \
		'[null,null,"softib0","softib","mlx5_0","connectx","'"$second"'","connectx"]'
	assert_eq "$(shown '[.hosts[].devices[]]')" '["softib0","mlx5_0","'"$second"'"]'
	reaches host1 mlx5_0
	reaches host2 "$second"
}

captures() {
	local capturer

	softib capture "$first:1" -w "$TMPDIR/pcap" &
	capturer=$!
	wait_for 60 grep -q capture=1 /sys/kernel/config/softib/topology
	on host1 ping -c 1 -w 60 -p "$(printf %x \'c \'x \'5 \'!)" host2-ib
	kill $capturer
	wait $capturer
	grep -aq 'cx5!cx5!' "$TMPDIR/pcap"
}

refuses_injections() {
	fails_with '[Cc]onnect[Xx]' softib inject "$first" fail reg_mr
	fails_with '[Cc]onnect[Xx]' softib inject "$first" event qp_fatal
}

# While mlx5_0 is off, the driver gives that name to the next device.
keeps_its_name() {
	softib node "$first" off
	assert_silent on host1 ls $devices
	softib node softib2 off
	softib node softib2 on
	reaches host2 "$second"
}

# edit SED-ARGUMENT...: the running fabric.
edit() {
	softib save | sed "$@" | softib apply -
}

is_replaced() {
	local guid

	assert_match "$(edit '' 2>&1)" 'already as'
	guid=$(shown '.nodes[3].guid')
	edit "s/${guid:4:15}/600000000000bee/g"
	assert_eq "$(shown '.nodes[3] | [.guid, .device, .adapter]')" \
		'["0x0600000000000bee","'"$second"'","connectx"]'
	reaches host2 "$second"
	assert_eq "$(on host2 cat "$devices/$second/device/sriov_totalvfs")" 1
}

returns_after_unbinding() {
	local address

	address=$(on host2 readlink "$devices/$second/device")
	echo "${address##*/}" >$driver/unbind
	assert_eq "$(shown '.hosts[2].devices[0]')" "\"${address##*/}\""
	softib node softib2 on
	reaches host2 mlx5_0
}

# A folder stands for the driver's, with a function that is not ours.
leaves_a_real_adapter_its_driver() {
	mount -t tmpfs tmpfs $driver
	mkdir $driver/0000:3b:00.0
	assert_match "$(softib down 2>&1)" 'mlx5_ib stays loaded, since it serves a real adapter'
	umount $driver
	assert_eq "$(cd /sys/module && echo mlx5* softib*)" "mlx5_core mlx5_ib softib*"
}

leaves_what_it_did_not_load() {
	softib up --no-sm --hcas 1 --adapter connectx
	softib down
	module_loaded mlx5_ib
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel bridge veth
remember_state
check "without the option, nothing of it is loaded" not_loaded_unasked
check "without reserved memory, up says what to add" needs_reserved_memory
check "up refuses what cannot fit" refuses_what_cannot_fit
require "up" softib up --adapter softib,connectx,connectx --vfs 1 --hosts
# Where each namespace has names of its own, both are mlx5_0, and that names no one node.
first=mlx5_0 second=mlx5_1
[ "$(on host2 ls $devices)" != mlx5_0 ] || first=softib1 second=mlx5_0
check "each host has its own adapter" hosts_have_their_own
check "capture" captures
check "an injection that cannot work is refused" refuses_injections
check "off and on keep its name and host" keeps_its_name
check "so does apply, for its replacement" is_replaced
! thorough || check "on brings it back once it is unbound" returns_after_unbinding
check "down leaves a real adapter its driver" leaves_a_real_adapter_its_driver
check "and leaves a driver that up did not load" leaves_what_it_did_not_load
finish
