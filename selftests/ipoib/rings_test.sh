#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The receive rings and the send slots, on an HCA that behaves as non-coherent hardware does.
# A ConnectX is never strict. There the debug kernel's DMA checker watches the mappings.
# options: timeout=240 cpus=1 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

slots=16
own_ring_slots=64
head=256
page=4096
# The IPoIB, IPv4 and UDP headers.
headers=32

fail_every() {
	echo "$2" >"/sys/class/infiniband/softib$1/device/strict_dma/fail_every"
}

# OpenSM is on softib0, so that failing mappings on the other two do not disturb it.
set_up() {
	start_fabric 3
	on_connectx || { reattach 1 1 && reattach 2 1; }
	write_partitions "big=0x20, ipoib, mtu=5: ALL=full;"
	start_sm
}

# A head and a page each.
datagram_ring=$((2 * slots))

# start_rings SRQ
start_rings() {
	on_connectx || wait_for 60 mappings_are 2 $mad_mappings
	start_hosts connected "srq=$1" "recv_queue_size=$slots"
	on 1 sysctl -qw net.ipv6.conf.all.disable_ipv6=1
	on 2 sysctl -qw net.ipv6.conf.all.disable_ipv6=1
	ip -n host1 neigh replace 10.0.0.3 lladdr "$(attribute 2 address)" dev ib1
	exchange 1 2 100
}

# assert_ring_whole SLOTS: each has a head and 16 pages mapped, and nothing else is.
assert_ring_whole() {
	counter_is 2 rx_connections -eq 1
	! on_connectx || return 0
	wait_for 60 mappings_are 2 $((mad_mappings + datagram_ring + 17 * $1))
	assert_eq "$(strict 1 violations) $(strict 2 violations)" "0 0"
}

# The payloads that end one byte before, on and one byte after the end of each part of a buffer.
boundary_sizes() {
	local end

	for ((end = head - headers; end < max_connected; end += page)); do
		echo $((end - 1)) $end $((end + 1))
	done
	echo 4 $((max_connected - 1)) $max_connected
}

# 51 sizes is prime to the number of slots, so a slot's buffer becomes a patchwork of ages.
every_size() {
	local sizes copied

	read -rd '' -a sizes < <(boundary_sizes) || true
	copied=$(counter 2 rx_copied)
	assert_eq "$(exchange 1 2 -n 4 "${sizes[@]}")" 204
	counter_is 2 rx_copied -ge $((copied + 4 * 3))
	counter_is 2 rx_copied -lt $((copied + 4 * 4))
	counter_is 2 rx_dropped -eq 0
	assert_ring_whole "$1"
}

# Twice as many packets as there are slots find no replacement.
no_mapping_at_all() {
	local dropped

	dropped=$(counter 2 rx_dropped)
	fail_every 2 1
	assert_eq "$(exchange 1 2 -l -w 1 -n "$1" 300 20000)" 0
	wait_for 60 counter_is 2 rx_dropped -eq $((dropped + 2 * $1))
	# A small packet is copied, and needs no mapping.
	exchange 1 2 100
	fail_every 2 0
	exchange 1 2 -n $(($1 + 1)) $max_connected
	assert_ring_whole "$1"
}

# arrived_or_dropped N COUNTER BEFORE ARRIVED SENT
arrived_or_dropped() {
	(($4 > 0 && $4 < $5)) || fail "$4 of $5 arrived"
	wait_for 60 counter_is "$1" "$2" -eq $(($3 + $5 - $4))
}

# Replacements fail at their first, their last and every page between.
some_mappings() {
	local dropped arrived

	dropped=$(counter 2 rx_dropped)
	fail_every 2 23
	arrived=$(exchange 1 2 -l -b -w 1000 -n 20 $max_connected 300 20000 9000 50000)
	fail_every 2 0
	arrived_or_dropped 2 rx_dropped "$dropped" "$arrived" 100
	assert_ring_whole "$1"
}

failing_sends() {
	local dropped arrived

	dropped=$(counter 1 tx_dropped)
	fail_every 1 3
	arrived=$(exchange 1 2 -l -b -w 1000 -n 100 300 $max_connected)
	fail_every 1 0
	arrived_or_dropped 1 tx_dropped "$dropped" "$arrived" 200
	exchange 1 2 -n 130 1000
	wait_for 60 mappings_are 1 $((mad_mappings + datagram_ring))
}

datagram_ring() {
	local dropped

	add_child 1 20
	add_child 2 20
	wait_for 60 pings 1 10.20.0.3
	# The GRH makes the copy limit 184 bytes of payload. The head ends at 2016.
	ipoib_exchange -n 5 host1/p20 host2/p20 10.20.0.3 183 184 185 2015 2016 2017 4064
	! on_connectx || return 0

	dropped=$(counter 2 rx_dropped p20)
	fail_every 2 1
	assert_eq "$(ipoib_exchange -l -w 1 -n $slots host1/p20 host2/p20 10.20.0.3 1000 4000)" 0
	wait_for 60 counter_is 2 rx_dropped -eq $((dropped + 2 * slots)) p20
	fail_every 2 0
	ipoib_exchange -n $slots host1/p20 host2/p20 10.20.0.3 1000 4000
}

nothing_left() {
	tcp_transfer 1 2 4M
	ipoib_down
	wait_for 60 mappings_are 1 $mad_mappings
	wait_for 60 mappings_are 2 $mad_mappings
	assert_eq "$(strict 1 violations) $(strict 2 violations)" "0 0"
}

# Every 200th mapping spares most MADs and datagrams, but no ring can be filled.
no_ring() {
	start_hosts connected recv_queue_size=$slots
	fail_every 2 200
	wait_for 60 pings 1 10.0.0.3
	wait_for 60 exchange 1 2 -w 500 30000
	counter_is 1 connect_failures -ge 1
	counter_is 2 rx_connected -eq 0
	assert_match "$(ip -n host1 route get 10.0.0.3)" "mtu 2044"
	fail_every 2 0
	wait_for 60 uses_connection
	ip -n host1 route flush cache
	reaches 1 2 $max_connected
}

# NAPI gets a thread that runs only when the one CPU is idle, so it finds messages in bursts.
grows_with_bursts() {
	local first=32 most=64 fixed=$((mad_mappings + 2 * 64))

	slots=$most start_rings Y
	exchange 1 2 -n $most 1000
	wait_for 60 mappings_are 2 $((fixed + 17 * first))
	set_attribute 2 threaded 1
	pgrep napi/ib2 | xargs -n 1 chrt --idle -p 0
	wait_for 20 burst_fills $((fixed + 17 * most))
	exchange 1 2 -n $((2 * most)) $max_connected
}

smaller_rings() {
	on 2 ethtool -G ib2 rx 8
	reaches 1 2 $max_connected
	wait_for 60 mappings_are 2 $((mad_mappings + (2 + 17) * 8))
}

burst_fills() {
	exchange 1 2 -b -n 100 1000 || fail "a burst lost packets"
	mappings_are 2 "$1"
}

uses_connection() {
	pings 1 10.0.0.3 && counter_is 2 rx_connected -gt 0
}

# test_ring NAME SRQ SLOTS
test_ring() {
	require "$1: the interfaces connect" start_rings "$2"
	check "$1: every fragment count and boundary arrives intact" every_size "$3"
	! on_connectx || return 0
	check "$1: without mappings packets are dropped, and no slot is lost" no_mapping_at_all "$3"
	check "$1: a replacement that fails halfway is undone" some_mappings "$3"
}

require "the fabric comes up" set_up
test_ring "shared ring" Y $slots
on_connectx || check "sends that cannot be mapped are dropped, and no slot is lost" failing_sends
check "datagram ring: every boundary arrives intact, and no slot is lost" datagram_ring
if on_connectx; then
	require "the interfaces go" ipoib_down
	test_ring "own ring" N $own_ring_slots
	check "everything unloads" fabric_down
	finish
fi
require "shared ring: no violation, and no mapping is left" nothing_left
test_ring "own ring" N $own_ring_slots
require "own ring: no violation, and no mapping is left" nothing_left
check "a peer that cannot fill a ring gets datagrams until it can" no_ring
check "after that: no violation, and no mapping is left" nothing_left
check "the shared ring grows with bursts, and not with single packets" grows_with_bursts
check "ethtool -G replaces both rings" smaller_rings
check "grown ring: no violation, and no mapping is left" nothing_left
check "everything unloads" fabric_down
finish
