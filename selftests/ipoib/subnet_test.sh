#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Partitions, and recovery from what a subnet does to its members.
# options: timeout=300 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

# red_for N...
red_for() {
	local n members=()

	for n; do
		members+=("$(port_guid "softib$n")=full")
	done
	write_partitions "red=0x10, ipoib: $(IFS=, && echo "${members[*]}");" \
		"big=0x20, ipoib, mtu=5: ALL=full;" \
		"star=0x30, ipoib: ALL=limited, $(port_guid softib0)=full;"
}

set_up() {
	local n

	start_fabric 3
	red_for 0 1
	load_module softib_ipoib recv_queue_size=32
	for n in 0 1 2; do
		echo connected >/sys/class/net/ib$n/mode
		move_to_host ib$n $n
	done
	has_no_carrier 0
	start_sm
	reaches 0 1 $max_connected
}

members_only() {
	add_child 0 10 mode connected
	add_child 1 10 mode connected
	add_child 2 10 mode connected
	wait_for 60 pings 0 10.10.0.2 -s $max_connected
	assert_fails pings 2 10.10.0.1
	has_no_carrier 2 p10
	counter_is 2 rx_packets -eq 0 p10
}

# The child's QP would take the datagrams if only its number mattered.
other_partition_is_deaf() {
	local received

	reaches 2 1
	set_mode datagram 2
	ip -n host2 neigh replace 10.0.0.9 lladdr "$(attribute 1 address p10)" dev ib2
	received=$(counter 1 rx_bytes p10)
	on 2 ping -q -c 20 -i 0.01 -W 0.1 -s 2000 10.0.0.9 || true
	set_mode connected 2
	on 2 ping -q -c 20 -i 0.01 -W 0.1 -s 2000 10.0.0.9 || true
	wait_for 60 counter_is 2 connect_failures -ge 1
	counter_is 1 rx_bytes -lt $((received + 2000)) p10
	ip -n host2 neigh del 10.0.0.9 dev ib2
}

limited_members() {
	add_child 0 30
	add_child 1 30
	add_child 2 30
	wait_for 60 pings 1 10.30.0.1
	wait_for 60 pings 2 10.30.0.1
	assert_fails pings 1 10.30.0.3
}

large_partition() {
	add_child 0 20
	add_child 1 20
	wait_for 60 pings 0 10.20.0.2 -M "do" -s 4064
	link_shows 0 p20 "mtu 4092 "
}

pkey_table_changes() {
	red_for 0 2
	reread_partitions
	wait_for 60 has_no_carrier 1 p10
	wait_for 60 pings 0 10.10.0.3 -s $max_connected
	assert_fails pings 0 10.10.0.2
	red_for 0 1 2
	reread_partitions
	wait_for 60 pings 0 10.10.0.2 -s $max_connected
}

# Only a broadcast can answer this, so the groups must have been joined again.
reaches_afresh() {
	ip -n "host$1" neigh flush dev "ib$1"
	reaches "$1" "$2" $max_connected
}

broadcast_members_are() {
	[ "$(saquery MCMR --smkey 1 --mgid ff12:401b:ffff::ffff:ffff | grep -c 'JoinState\.*0x1')" \
		-eq "$1" ]
}

sm_restarts() {
	reaches 1 2 $max_connected
	stop_opensm
	exchange 1 2 -n 5 $max_connected
	start_sm
	wait_for 60 broadcast_members_are 3
	reaches_afresh 1 2
}

lid_changes() {
	stop_opensm
	echo "$(port_guid softib2) 0x0063 0x0063" >/run/opensm/guid2lid
	start_sm
	wait_for 60 lid_is softib2 99
	reaches 1 2 $max_connected
	reaches_afresh 2 1
}

link_flaps() {
	cable 2 link down
	wait_for 60 has_no_carrier 2
	counter_is 2 tx_connections -eq 0
	cable 2 link up
	reaches 1 2 $max_connected
	reaches_afresh 2 1
}

# With its cable out, the peer cannot say goodbye.
peer_reboots() {
	cable 2 link down
	reattach 2
	cable 2 link up
	! on_connectx || ip link set ib0 name ib2
	ip link set ib2 type ipoib mode connected
	move_to_host ib2 2
	reaches 2 1 $max_connected
	reaches 1 2 $max_connected
}

stale_connections_go() {
	reaches 2 1 $max_connected
	cable 2 link down
	echo 1 >$parameters/idle_timeout
	set_attribute 1 umcast 0
	wait_for 60 counter_is 1 rx_connections -eq 0
}

require "interfaces that are up before the subnet manager get a link" set_up
check "members of a partition talk, and others get no link" members_only
check "an interface takes nothing from another partition" other_partition_is_deaf
check "limited members reach full ones, but not each other" limited_members
check "the MTU is 4092 in a 4K partition" large_partition
check "children follow changes of the P_Key table" pkey_table_changes
check "traffic outlives the subnet manager, and a new one learns the groups" sm_restarts
check "traffic resumes after a change of LID" lid_changes
check "traffic resumes after a link flap" link_flaps
check "traffic resumes after a peer's reboot" peer_reboots
check "connections from a peer that vanished are reaped" stale_connections_go
check "everything unloads" fabric_down
finish
