#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What tools see of an interface, and what they can change.
# options: timeout=240 adapter=softib,connectx append="dma_debug=off"
. "$(dirname "$0")/ipoib.sh"

set_up() {
	start_fabric 3
	write_partitions "red=0x10, ipoib: ALL=full;"
	start_sm
}

switches_mode() {
	set_mode connected 0
	link_shows 0 ib0 "mtu 65520 .*mode +connected"
	assert_eq "$(attribute 0 mode)" connected
	set_attribute 0 mode datagram
	link_shows 0 ib0 "mtu 2044 .*mode +datagram"

	ip -n host0 link set ib0 mtu 9000 type ipoib mode connected
	link_shows 0 ib0 "mtu 9000 "
	ip -n host0 link set ib0 mtu 1500
	set_mode datagram 0
	bounce 0
	link_shows 0 ib0 "mtu 1500 "
	ip -n host0 link set ib0 mtu 2044
}

# iproute2 sends only the modes that it knows.
set_mode_number() {
	on 0 /usr/bin/python3 -IS - "$1" <<-'EOF'
		import socket, struct, sys
		def attr(kind, data):
		    return struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)
		mode = attr(2, struct.pack("H", int(sys.argv[1])))
		body = struct.pack("BxHiII", 0, 0, socket.if_nametoindex("ib0"), 0, 0)
		body += attr(18, attr(1, b"ipoib") + attr(2, mode))
		link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
		link.setsockopt(270, 11, 1)  # NETLINK_EXT_ACK
		link.send(struct.pack("IHHII", 16 + len(body), 16, 5, 1, 0) + body)
		reply = link.recv(4096)
		print(struct.unpack_from("i", reply, 16)[0], reply[20:])
	EOF
}

refuses_wrong_settings() {
	local before link=(ip -n host0 link)

	before=$("${link[@]}" show type ipoib; ip -n host0 -d link show ib0)
	assert_match "$(set_mode_number 2)" "^-22 .*Mode must be datagram or connected"
	assert_refused "Invalid argument" set_attribute 0 mode fast
	assert_refused "Invalid argument" set_attribute 0 umcast maybe
	assert_refused "Invalid argument" "${link[@]}" set ib0 mtu 4093
	assert_refused "less than device minimum" "${link[@]}" set ib0 mtu 67
	assert_refused "out of range" "${link[@]}" set ib0 mtu 65521 type ipoib mode connected
	assert_refused "cannot be changed" "${link[@]}" set ib0 type ipoib pkey 16 mode connected
	assert_refused "no partition" "${link[@]}" add link ib0 name c type ipoib pkey 0x8000
	assert_refused "no partition" "${link[@]}" add link ib0 name c type ipoib pkey 0
	assert_refused "needs a parent" "${link[@]}" add name c type ipoib pkey 16
	assert_refused "not an IPoIB" "${link[@]}" add link lo name c type ipoib pkey 16
	assert_refused "Invalid argument" set_attribute 0 create_child 0x10000
	assert_refused "Invalid argument" set_attribute 0 create_child 0x8000
	assert_refused "not unique" set_attribute 0 create_child 0xffff
	assert_refused "No such device" set_attribute 0 delete_child 0x8010
	"${link[@]}" del ib0
	assert_eq "$("${link[@]}" show type ipoib; ip -n host0 -d link show ib0)" "$before"
}

children_talk() {
	add_child 0 10 mode connected
	link_shows 0 p10 "p10@ib0.* mtu 65520 .*pkey +(0x)?8010 mode +connected"
	assert_refused "cannot have children" ip -n host0 link add link p10 name c type ipoib

	set_attribute 1 create_child 0x8010
	assert_refused "not unique" set_attribute 1 create_child 0x8010
	set_attribute 1 mode connected ib1.8010
	ip -n host1 addr add 10.10.0.2/24 dev ib1.8010
	ip -n host1 link set ib1.8010 up
	wait_for 60 pings 0 10.10.0.2 -M "do" -s $max_connected

	set_attribute 1 delete_child 0x8010
	assert_fails ip -n host1 link show ib1.8010
	ip -n host0 link del p10
}

survives_its_namespace() {
	ip netns add host9
	ip -n host0 link add link ib0 name p10 netns host9 type ipoib pkey 0x10
	ip -n host9 -batch - <<<$'addr add 10.10.0.1/24 dev p10\nlink set p10 up'
	add_child 1 10
	wait_for 60 pings 9 10.10.0.2
	ip netns del host9
	wait_for 60 ip link del p10
	ip -n host1 link del p10
}

chosen_guid() {
	local address

	address=$(attribute 0 address)
	assert_refused "busy" ip -n host0 link set ib0 address "${address%:*}:77"
	ip -n host0 link set ib0 down
	assert_refused "Invalid argument" ip -n host0 link set ib0 address "00:${address#*:}"
	ip -n host0 link set ib0 address "${address%:*}:77" up
	assert_eq "$(attribute 0 address)" "${address%:*}:77"
	assert_fails pings 0 10.0.0.2
	has_no_carrier 0
	ip -n host0 link set ib0 down
	ip -n host0 link set ib0 address "$address" up
	reaches 0 1
}

blanks_are_ignored() {
	set_attribute 0 create_child "' 0x8010 '"
	link_shows 0 ib0.8010 'pkey +0x8010'
	assert_fails set_attribute 0 delete_child "'0x8010 0x8020'"
	set_attribute 0 delete_child "'0x8010 '"
	set_attribute 0 umcast "'1 '"
	assert_eq "$(attribute 0 umcast)" 1
}

# Host 0 bonds ib0 and ib2.
bond_fails_over() {
	modprobe bonding max_bonds=0 || skip "this kernel has no bonding"
	ip -n host2 link set ib2 netns host0
	ip -n host0 -batch - <<-EOF
		addr flush dev ib0
		link set ib0 down
		link set ib0 type ipoib mode connected
		link set ib2 type ipoib mode connected
		link add bond0 type bond mode active-backup miimon 100
		link set ib0 master bond0
		link set ib2 master bond0
		link set bond0 type bond primary ib0
		addr add 10.0.0.1/24 dev bond0
		link set bond0 mtu 65520 up
	EOF
	set_mode connected 1
	wait_for 60 link_shows 0 bond0 "active_slave ib0"
	reaches 0 1 $max_connected
	ip -n host0 link set ib0 down
	wait_for 60 link_shows 0 bond0 "active_slave ib2"
	reaches 1 0 $max_connected
	counter_is 0 rx_connected -gt 0 ib2
}

tcpdump_decodes() {
	local dumper

	on 1 tcpdump -Z root --immediate-mode -lni ib1 -c 2 icmp >"$TMPDIR/dump" 2>"$TMPDIR/log" &
	dumper=$!
	wait_for 60 grep -qs "listening on" "$TMPDIR/log"
	reaches 0 1 1000
	wait $dumper
	assert_match "$(<"$TMPDIR/dump")" \
		"10.0.0.1 > 10.0.0.2: ICMP echo request.*10.0.0.2 > 10.0.0.1: ICMP echo reply"
}

rdma_listening() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}

# rping_to ADDRESS
rping_to() {
	local server

	on 1 rping -s -a "$1" -C 3 &
	server=$!
	wait_for 60 on 1 bash -c "$(declare -f rdma_listening); rdma_listening"
	on 0 rping -c -a "$1" -C 3 -V
	wait $server
}

rdma_cm_connects() {
	load_module rdma_ucm
	rping_to 10.0.0.2

	ip -n host0 addr add fd00::1/64 dev ib0 nodad
	ip -n host1 addr add fd00::2/64 dev ib1 nodad
	wait_for 60 pings 0 fd00::2
	rping_to fd00::2

	# Two children in one partition differ only in their addresses.
	ip -n host1 link add link ib1 name twin up type ipoib pkey 0x10
	add_child 0 10
	add_child 1 10
	wait_for 60 pings 0 10.10.0.2
	rping_to 10.10.0.2
}

require "the fabric comes up" set_up
check "a wrong module parameter is refused" assert_fails load_module softib_ipoib idle_timeout=0
require "the interfaces come up" start_hosts datagram
check "the mode changes through ip and sysfs, and the MTU follows" switches_mode
check "a wrong mode, MTU or P_Key is explained and changes nothing" refuses_wrong_settings
check "children made through netlink and sysfs talk" children_talk
check "a child works in a namespace of its own, and outlives it" survives_its_namespace
check "a GUID that the port lacks gives no carrier" chosen_guid
check "tcpdump decodes both directions" tcpdump_decodes
check "rdma_cm connects over IPv4, IPv6 and a child" rdma_cm_connects
check "numbers in sysfs may have blanks around them" blanks_are_ignored
check "an active-backup bond fails over" bond_fails_over
check "everything unloads with children and a bond up" fabric_down
finish
