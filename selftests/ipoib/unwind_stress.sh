#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each of the driver's allocations fails in turn.
# options: needs=debug timeout=400
. "$(dirname "$0")/ipoib.sh"

ib0=/sys/class/net/ib0
failslab=/sys/kernel/debug/failslab

set_up() {
	start_fabric 2
	write_partitions "red=0x10, ipoib: ALL=full;"
	start_sm
	enable_fault_injection
	load_module softib_ipoib recv_queue_size=4 send_queue_size=4
}

write() {
	echo "$2" >"$1"
}

children() {
	fail_each "echo 0x8010 >$ib0/delete_child" $ib0/create_child 0x8010
	write $ib0/delete_child 0x8010
	assert_fails test -e $ib0.8010
}

opening() {
	fail_each "echo 0x1002 >$ib0/flags" $ib0/flags 0x1003
}

# From now on only allocations made for the driver count, whichever task makes them.
watch_module() {
	write $failslab/times 0
	filter_faults_by_module 7 require softib_ipoib
	write $failslab/probability 100
}

# A peer that is out of memory refuses the connection, and IP then remembers the datagram MTU.
connects() {
	pings 0 10.0.0.2 -M "do" -s 5000 && return
	ip -n host0 route flush cache
	return 1
}

# The kernel fails an allocation when its running count is a multiple of the interval, and stops
# counting there. So the sum of the steps so far, as the interval, picks the next step's victim.
connecting() {
	local step count=0

	ipoib_down
	start_hosts connected recv_queue_size=2 send_queue_size=4
	on 0 sysctl -qw net.ipv6.conf.all.disable_ipv6=1
	on 1 sysctl -qw net.ipv6.conf.all.disable_ipv6=1
	watch_module
	for ((step = 2; $(<$failslab/times) == 0; step++)); do
		ip -n host0 link set ib0 down
		write $failslab/interval $((count += step))
		write $failslab/times 1
		wait_for 10 ip -n host0 link set ib0 up
		wait_for 10 connects
	done
	write $failslab/probability 0
	note "going up, joining and connecting: $step allocations"
	[ "$step" -gt 20 ]
}

require "the fabric comes up" set_up
check "creating a child unwinds" children
check "opening an interface unwinds" opening
check "joins, paths, rings and connections recover" connecting
check "everything unloads" fabric_down
check "the checkers are clean" assert_checkers_clean
finish
