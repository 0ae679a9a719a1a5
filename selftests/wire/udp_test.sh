#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A UDP cable from one port of this guest to another, through two network namespaces.
# options: timeout=240
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../fabric/configfs.sh"

near=$root/default/sw0
far=$root/default/softib1

start() {
	load_module softib
	load_module ib_umad
	echo 2 >$near/disconnect
	mkdir $near/2 $far/1
	ip netns add far
	ip -batch - <<-EOF
		link add near type veth peer name far netns far
		addr add 192.0.2.1/24 dev near
		addr add 192.0.2.3/24 dev near
		addr add 2001:db8::1/64 dev near nodad
		link set near up
	EOF
	ip -n far -batch - <<-EOF
		addr add 192.0.2.2/24 dev far
		addr add 2001:db8::2/64 dev far nodad
		link set far up
	EOF
	assert_silent ss -Huan
	start_opensm
	wait_for 60 port_active softib0
}

in_far() {
	nsenter --net=/run/netns/far bash -c "$1"
}

# join NEAR-ADDRESS FAR-ADDRESS
join() {
	echo "2 udp $1 $2 4xHDR" >$near/connect
	has "udp sw0:2" state=down
	in_far "echo '1 udp $2 $1 12xQDR' >$far/connect"
	wait_for 60 all_cables_active
	wait_for 60 delivers
}

delivers() {
	[ "$(fabric_probe -w 1 -e 1)" = 0 ]
}

fragments() {
	nstat -asz IpFragCreates Ip6FragCreates |
		awk '/Frag/ { n += $2; rows++ } END { print n; exit !rows }'
}

carries_full_packets_whole() {
	local before

	before=$(fragments)
	assert_eq "$(fabric_probe -n 100 -s 4096 -e 100)" "$(echo {0..99})"
	assert_eq "$(fragments)" "$before"
}

over_ipv4() {
	join 192.0.2.1:4792 192.0.2.2:4793
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/rate)" "40 Gb/sec (4X QDR)"
	carries_full_packets_whole
	assert_fails echo "3 udp 192.0.2.1:4792 192.0.2.2:1" >$near/connect
	contains $root/error "cannot listen on 192.0.2.1:4792"
}

dropped_is() {
	[ "$(<$far/1/udp_dropped)" = "$1" ]
}

# A well-formed hello that would take the link down, from the wrong port and the wrong address.
strangers() {
	local goodbye=494201010014000000000000000000000000ffff

	wire_datagram 192.0.2.1 5000 192.0.2.2 4793 $goodbye
	wire_datagram 192.0.2.3 4792 192.0.2.2 4793 $goodbye
	wait_for 60 dropped_is 2
	assert_eq "$(hca_counter softib1 link_downed)" 1
}

faults_and_link() {
	set_cable default/softib1/1 duplicate=1000000 delay=1000
	assert_eq "$(fabric_probe -n 2 -e 4)" "0 0 1 1"
	mend_cable default/softib1/1
	set_cable default/softib1/1 link=down
	wait_for 60 has "udp sw0:2" state=down
	set_cable default/softib1/1 link=up
	wait_for 60 all_cables_active
}

# With the near end unplugged, its address is free to send from.
nonsense_from_the_peer() {
	echo 2 >$near/disconnect
	wait_for 60 has "udp softib1:1" state=down
	wire_datagram 192.0.2.1 4792 192.0.2.2 4793 "" 49 49420101001400000000 \
		494202010014000000000000000100000000ffff 49420102000e0000000affff0000
	wait_for 60 dropped_is 7
	echo 1 >$far/disconnect
	assert_silent ss -Huan
	assert_silent ss -N far -Huan
}

over_ipv6() {
	ip link set near mtu 1280
	ip -n far link set far mtu 1280
	join "[2001:db8::1]:4792" "[2001:db8::2]:4792"
	carries_full_packets_whole
}

no_far_cable() {
	! record "udp softib1:1"
}

namespace_ends() {
	ip netns delete far
	wait_for 60 no_far_cable
	wait_for 60 has "udp sw0:2" state=down
}

unload() {
	rmdir $near/2 $far/1
	fabric_down
}

require "nothing listens until there is a cable" start
require "over IPv4 the link trains to the common rate, and needs no IP fragments" over_ipv4
check "only the configured peer is heard" strangers
check "faults and link changes work on it" faults_and_link
check "truncated and nonsensical datagrams are counted and dropped" nonsense_from_the_peer
check "over IPv6, at its smallest MTU" over_ipv6
check "the cable goes with its namespace" namespace_ends
check "unloads with a cable configured" unload
finish
