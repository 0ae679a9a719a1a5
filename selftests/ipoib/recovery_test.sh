#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A missing or busy SA, a flap and a dead peer cost no traffic that could still flow.
# options: timeout=300 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

lists=/sys/kernel/debug/ipoib
path_record=0x35
member_record=0x38

set_up() {
	start_fabric 3
	start_sm
	start_hosts connected
	reaches 1 2 $max_connected
	reaches 1 0 $max_connected
}

# loses_nothing FROM TO
loses_nothing() {
	assert_match "$(on "$1" ping -q -c 10 -i 0.1 -W 30 "10.0.0.$(($2 + 1))")" ' 10 received'
}

# Has paths looked up again several times, in both modes.
outlives_queries() {
	local mode before

	echo 1 >$parameters/path_lifetime
	for mode in datagram connected; do
		set_mode $mode 1 2
		before=$(counter 1 path_queries)
		until counter_is 1 path_queries -ge $((before + 2)); do
			loses_nothing 1 2
		done
		loses_nothing 1 2
	done
	echo 0 >$parameters/path_lifetime
}

without_sm() {
	stop_opensm
	outlives_queries
}

idle_without_sm() {
	echo 1 >$parameters/idle_timeout
	set_attribute 1 umcast 0
	set_attribute 2 umcast 0
	wait_for 60 counter_is 1 tx_connections -eq 0
	wait_for 60 counter_is 2 tx_connections -eq 0
	echo 300 >$parameters/idle_timeout
	loses_nothing 1 2
	counter_is 1 tx_connections -eq 1
}

busy_sa_is_waited_for() {
	busy_sa >"$TMPDIR/requests" 7>&- &
	trap 'kill $!' EXIT
	wait_for 60 grep -q ready "$TMPDIR/requests"
	outlives_queries
	grep -q $path_record "$TMPDIR/requests"

	# ClientReregister, in PortInfo, makes the port join its groups again.
	fabric_smp set 0,1,2 0x15 1 51=92
	wait_for 60 grep -q $member_record "$TMPDIR/requests"
	ip -n host1 neigh flush dev ib1
	loses_nothing 1 2
}

flap_keeps_the_connection() {
	local errors

	reaches 1 2 $max_connected
	errors=$(counter 1 tx_errors)
	cable 2 link down
	wait_for 60 has_no_carrier 2
	cable 2 link up
	wait_for 60 has_carrier 2
	reaches 2 0
	loses_nothing 1 2
	counter_is 1 tx_errors -eq "$errors"
}

# to_dead_peer COUNT
to_dead_peer() {
	on 1 bash -c "for _ in {1..$1}; do echo >/dev/udp/10.0.0.3/9; done"
}

# With this packet lifetime the connection's own retries would take an hour.
dead_peer_blocks_no_other() {
	local stops errors depth=100

	stop_opensm
	echo 'subnet_timeout 27' >"$TMPDIR/opensm.conf"
	start_opensm -P "$partitions" -F "$TMPDIR/opensm.conf"
	on 1 ethtool -L ib1 combined 1
	on 1 ethtool -G ib1 tx $depth
	bounce 1
	reaches 1 2 $max_connected
	reaches 1 0 $max_connected
	stops=$(counter 1 tx_queue_stops)
	errors=$(counter 1 tx_errors)
	cable 2 link down
	trap 'cable 2 link up' EXIT
	to_dead_peer $depth
	counter_is 1 tx_queue_stops -eq $((stops + 1))
	exchange 1 0 -b -n $((2 * depth)) 1000
	counter_is 1 tx_errors -eq "$errors"
	# The connection is given up only when a packet has to wait for it.
	to_dead_peer 1
	wait_for 15 counter_is 1 tx_errors -eq $((errors + depth))
}

# Without what differs from one look to the next.
known() {
	ip -n host1 neigh flush dev ib1
	reaches 1 0
	grep -A 4 "^GID: .*:$(printf %x $(($(port_guid softib0) & 0xffff)))$" $lists/ib1_path
	grep -A 4 '^GID: ff12:401b:ffff:0:0:0:ffff:ffff$' $lists/ib1_mcg | grep -v created:
}

lists_are_like_stock() {
	local ours

	ours=$(known)
	ip -n host1 link set ib1 down
	ip -n host1 link set ib1 name renamed
	assert_eq "$(cd $lists && echo ib1* renamed*)" "ib1* renamed_mcg renamed_path"
	ipoib_down
	assert_fails test -e $lists
	ipoib_up ib_ipoib datagram
	[ -e $lists ] || skip "this kernel's ib_ipoib has no such lists"
	assert_eq "$ours" "$(known)"
}

chosen_broadcast_group() {
	local n group=00:ff:ff:ff:ff:15:40:1b:ff:ff:00:00:00:00:00:00:ff:ff:ff:ff

	ipoib_down
	printf '%s\n' Default=0x7fff,ipoib: mgid=ff15:401b::ffff:ffff,scope=5 'ALL=full;' >"$partitions"
	stop_opensm
	start_sm
	start_hosts datagram
	for n in 1 2; do
		ip -n host$n link set ib$n broadcast $group
		bounce $n
	done
	reaches 1 2
	assert_eq "$(attribute 1 broadcast)" $group
	assert_fails pings 0 10.0.0.2
}

require "three hosts talk" set_up
check "traffic goes on when the subnet manager has died" without_sm
check "a peer that was idle is still reached then" idle_without_sm
check "an SA that answers BUSY costs no path and no group" busy_sa_is_waited_for
require "a subnet manager returns" start_sm
check "a peer's connection survives a flap of our link" flap_keeps_the_connection
check "a dead peer holds up no other on its queue, and is given up" dead_peer_blocks_no_other
check "debugfs lists paths and groups as ib_ipoib does" lists_are_like_stock
check "a chosen broadcast address is used" chosen_broadcast_group
check "everything unloads" fabric_down
finish
