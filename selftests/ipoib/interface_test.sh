#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What tools see of an interface, and what they can change.
# options: timeout=240
. "$(dirname "$0")/ipoib.sh"

set_up() {
	start_fabric 2
	write_partitions "red=0x10, ipoib: ALL=full;"
	start_sm
}

# Everything but the QPN and the numbers of the interface and its queues.
describe() {
	local file

	echo 0x8010 >/sys/class/net/ib0/create_child
	ip link set ib0 up
	wait_for 60 grep -qx 2044 /sys/class/net/ib0.8010/mtu
	wait_for 60 grep -qx 2044 /sys/class/net/ib0/mtu
	for file in /sys/class/net/{ib0,ib0.8010}/{type,addr_len,broadcast,flags,mode,pkey,umcast} \
		/sys/class/net/ib0/{dev_id,dev_port} /sys/class/net/ib0.8010/parent; do
		echo "$file $(<"$file")"
	done
	cut -d: -f1,5- /sys/class/net/ib0{,.8010}/address
	ls /sys/class/net/ib0{,.8010}/ /sys/class/infiniband/softib0/device/net
	ip -d link show ib0 | grep -o 'ipoib pkey.*umcast [0-9]*'
	ip maddr show dev ib0 | grep -v '^[0-9]' | grep ff12.401b || true
	ethtool -i ib0 | grep -E '^(driver|firmware-version|bus-info)'
	wait_for 60 grep -qx 1 /sys/class/net/ib0/carrier
	ethtool ib0 | grep -E 'Speed|Duplex|Port|Link detected'
	ethtool -S ib0 | sed -n '1,9s/:.*//p'
	echo connected >/sys/class/net/ib0/mode
	cat /sys/class/net/ib0/mtu
	ip link set ib0 down
	cat /sys/class/net/ib0.8010/flags
}

looks_like_stock() {
	local queue_length

	load_module ib_ipoib
	queue_length=$(</sys/class/net/ib0/tx_queue_len)
	describe >"$TMPDIR/stock"
	assert_refused "Device or resource busy" load_module softib_ipoib
	ipoib_down
	load_module softib_ipoib
	# Newer kernels have raised it.
	[ "$(</sys/class/net/ib0/tx_queue_len)" -ge "$queue_length" ]
	describe >"$TMPDIR/ours"
	ipoib_down
	diff -u "$TMPDIR/stock" "$TMPDIR/ours"
}

bad_parameters() {
	local parameter

	for parameter in recv_queue_size=1 send_queue_size=8193 idle_timeout=0; do
		assert_fails load_module softib_ipoib $parameter
	done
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
	assert_refused "greater than device maximum" "${link[@]}" set ib0 mtu 2045
	assert_refused "less than device minimum" "${link[@]}" set ib0 mtu 67
	assert_refused "out of range" "${link[@]}" set ib0 mtu 65521 type ipoib mode connected
	assert_refused "cannot be changed" "${link[@]}" set ib0 type ipoib pkey 16 mode connected
	assert_refused "no partition" "${link[@]}" add link ib0 name c type ipoib pkey 0x8000
	assert_refused "no partition" "${link[@]}" add link ib0 name c type ipoib pkey 0
	assert_refused "out of range" "${link[@]}" add link ib0 name c mtu 9000 type ipoib pkey 16
	assert_refused "needs a parent" "${link[@]}" add name c type ipoib pkey 16
	assert_refused "not an IPoIB" "${link[@]}" add link lo name c type ipoib pkey 16
	assert_refused "Invalid argument" set_attribute 0 create_child 0x10000
	assert_refused "Invalid argument" set_attribute 0 create_child 0x8000
	assert_refused "not unique" set_attribute 0 create_child 0x7fff
	assert_refused "No such device" set_attribute 0 delete_child 0x8010
	"${link[@]}" del ib0
	assert_eq "$("${link[@]}" show type ipoib; ip -n host0 -d link show ib0)" "$before"
}

children_talk() {
	add_child 0 10 mode connected
	link_shows 0 p10 "p10@ib0.* mtu 65520 .*pkey +(0x)?8010 mode +connected"
	assert_refused "cannot have children" ip -n host0 link add link p10 name c type ipoib

	set_attribute 1 create_child 0x8010
	assert_refused "not unique" set_attribute 1 create_child 0x0010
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
check "sysfs, ip and ethtool show what they show for ib_ipoib" looks_like_stock
check "wrong module parameters are refused" bad_parameters
require "the interfaces come up" start_hosts datagram
check "the mode changes through ip and sysfs, and the MTU follows" switches_mode
check "a wrong mode, MTU or P_Key is explained and changes nothing" refuses_wrong_settings
check "children made through netlink and sysfs talk" children_talk
check "a child works in a namespace of its own, and outlives it" survives_its_namespace
check "a GUID that the port lacks gives no carrier" chosen_guid
check "tcpdump decodes both directions" tcpdump_decodes
check "rdma_cm connects over IPv4, IPv6 and a child" rdma_cm_connects
check "everything unloads with children up" fabric_down
finish
