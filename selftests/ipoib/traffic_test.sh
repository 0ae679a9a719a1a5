#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which way packets go, and that they arrive.
# options: timeout=240 main adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

set_up() {
	start_fabric 3
	start_sm
	start_hosts datagram
	ip -n host0 addr add fd00::1/64 dev ib0 nodad
	ip -n host1 addr add fd00::2/64 dev ib1 nodad
}

datagrams() {
	link_shows 0 ib0 "mtu 2044 "
	reaches 0 1 $max_datagram
	assert_fails pings 0 10.0.0.2 -M "do" -s $((max_datagram + 1))
	exchange 0 1 4 200 1000 $max_datagram 30000
	wait_for 60 pings 0 fd00::2 -s 1996 -M "do"
	tcp_transfer 0 1 1M
	counter_is 0 tx_connected -eq 0
	counter_is 1 rx_connections -eq 0
}

connected() {
	set_mode connected 0 1
	reaches 0 1 $max_connected
	wait_for 60 pings 0 fd00::2 -s 65472 -M "do"
	tcp_transfer 0 1 8M
	counter_is 0 tx_connections -eq 1
	counter_is 0 rx_connections -eq 1
	counter_is 1 rx_connected -ge 64
	counter_is 0 tx_errors -eq 0
}

# offloads SEGMENTATION SIZE...: the receiver's stack verifies what the sender's HCA has computed.
offloads() {
	local sent received

	assert_match "$(on 0 ethtool -k ib0)" "tx-checksum-ipv4: on.*tx-tcp-segmentation: $1"
	on 1 ethtool -K ib1 rx off
	sent=$(counter 0 tx_packets)
	received=$(counter 1 rx_packets)
	stream_arrives 0 1
	exchange 0 1 "${@:2}"
	on 1 ethtool -K ib1 rx on
	assert_eq "$(on 1 nstat -asz '*CsumErrors' | awk '!/^#/ { n += $2 } END { print n }')" 0
	# The stream is 150 datagrams. On a slow machine, TCP hands over only two at a time.
	[ "$1" = off ] ||
		(($(counter 1 rx_packets) - received > $(counter 0 tx_packets) - sent + 25))
}

# ARP is known beforehand, so that it is the driver that has to keep the packets.
first_packets_arrive() {
	ip -n host0 neigh replace 10.0.0.3 lladdr "$(attribute 2 address)" dev ib0
	counter_is 2 rx_connections -eq 0
	exchange 0 2 -b -n 10 100 $max_connected 5000 $max_datagram
	counter_is 2 rx_connected -eq 40
	ip -n host0 neigh del 10.0.0.3 dev ib0
}

# From the first packet to a new peer, through its ring, to full-sized packets.
no_large_allocation() {
	local tracing=/sys/kernel/tracing kvmalloc_flags='__GFP_NORETRY|GFP_NOWAIT.__GFP_IO.__GFP_FS'
	local page sizes=("$max_connected") root_fs=' \[(9p|netfs|overlay)|site=(p9|v9fs|netfs|ovl)_'

	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	bounce 2
	page=$(getconf PAGESIZE)
	# Below four pages, the sender's socket makes one buffer.
	[ 30000 -lt $((4 * page)) ] || sizes+=(30000)
	echo "bytes_req > $page" >$tracing/events/kmem/kmalloc/filter
	echo 1 >$tracing/events/kmem/kmalloc/enable
	exchange 0 2 -n 20 "${sizes[@]}"
	# A pipe of 64 MiB (F_SETPIPE_SZ) needs a large table, and so shows that the trace works.
	perl -e 'pipe my $r, my $w; fcntl $w, 1031, 1 << 26 or die'
	echo 0 >$tracing/events/kmem/kmalloc/enable
	counter_is 2 rx_connections -eq 1
	# The guest's root file system is not ours, and kvmalloc() can do without.
	grep '^ *perl-' $tracing/trace
	assert_silent sed -E "/^#|^ *perl-|$root_fs|$kvmalloc_flags/d" $tracing/trace
}

full_queue_wakes() {
	local stops

	stops=$(counter 0 tx_queue_stops)
	# The default queueing discipline may drop packets that have waited.
	tc -n host0 qdisc replace dev ib0 root pfifo limit 1000
	cable 0 delay 100000
	exchange 0 1 -b -n 300 1000
	cable 0 delay 0
	counter_is 0 tx_queue_stops -gt "$stops"
}

# join N GROUP PREFIX-LENGTH
join() {
	ip -n "host$1" addr add "$2/$3" dev "ib$1" autojoin
}

# member_state MGID N: the join state that the SA has for that host.
member_state() {
	saquery MCMR --smkey 1 --mgid "$1" --gid "$(<"/sys/class/infiniband/softib$2/ports/1/gids/0")" |
		sed -n 's/.*JoinState\.*//p'
}

member_state_is() {
	[ "$(member_state "$1" "$2")" = "$3" ]
}

to_group() {
	ipoib_exchange host0/ib0 host1/ib1 "$@"
}

multicast() {
	local mgid=ff12:401b:ffff::f01:203 outsider

	join 1 239.1.2.3 32
	wait_for 60 member_state_is $mgid 1 0x1
	outsider=$(counter 2 rx_bytes)
	wait_for 60 to_group 239.1.2.3 -w 500 8
	to_group 239.1.2.3 -n 50 $max_datagram
	assert_eq "$(member_state $mgid 0)" 0x8
	counter_is 1 multicast -ge 50
	counter_is 2 rx_bytes -lt $((outsider + 50 * max_datagram / 2))

	join 0 239.1.2.3 32
	wait_for 60 member_state_is $mgid 0 0x1
	ip -n host0 addr del 239.1.2.3/32 dev ib0
	wait_for 60 member_state_is $mgid 0 ""
	to_group 10.0.0.255 100 $max_datagram
}

# An RDMA application joins first, as an IPoIB peer would.
user_multicast() {
	local application received

	load_module rdma_ucm
	set_attribute 2 umcast 1
	ip netns exec host2 mckey -p 0x2 -b 10.0.0.3 -m 239.1.2.4 -C 100 >/dev/null &
	application=$!
	wait_for 60 member_state_is ff12:401b:ffff::f01:204 2 0x1
	join 2 239.1.2.4 32
	join 1 239.1.2.4 32
	wait_for 60 to_group 239.1.2.4 -w 500 8
	received=$(counter 2 rx_bytes)
	to_group 239.1.2.4 -n 10 $max_datagram
	counter_is 2 rx_bytes -lt $((received + max_datagram))

	set_attribute 2 umcast 0
	wait_for 60 ipoib_exchange -w 500 host0/ib0 host2/ib2 239.1.2.4 8
	kill $application
}

large_multicast() {
	link_shows 0 ib0 "mtu 65520 "
	wait_for 60 to_group 239.1.2.3 -w 500 8
	to_group 239.1.2.3 $max_datagram $((max_datagram + 1)) 30000 $max_connected
	to_group 10.0.0.255 30000
	join 1 ff05::123 128
	wait_for 60 to_group ff05::123 -w 500 8
	to_group ff05::123 30000 1996 1997 30000
}

# assert_path_mtu ADDRESS SIZE: a packet that may not be fragmented teaches the sender.
assert_path_mtu() {
	assert_match "$(on 0 ping -c 1 -W 10 -M "do" -s 30000 "$1" 2>&1 || true)" "mtu ?= ?2044"
	assert_match "$(ip -n host0 route get "$1")" "mtu 2044"
	wait_for 60 pings 0 "$1" -M "do" -s "$2"
}

forget_path_mtus() {
	ip -n host0 -batch - <<<"route flush cache"
	ip -n host0 -6 route flush cache
}

datagram_only_peer() {
	local address sent

	address=$(attribute 1 address)
	ip -n host0 neigh replace 10.0.0.2 lladdr "00:${address#*:}" dev ib0
	ip -n host0 neigh replace fd00::2 lladdr "00:${address#*:}" dev ib0
	sent=$(counter 0 tx_connected)
	assert_path_mtu 10.0.0.2 $max_datagram
	assert_path_mtu fd00::2 1996
	forget_path_mtus
	exchange 0 1 30000 $max_connected
	forget_path_mtus
	tcp_transfer 0 1 1M
	counter_is 0 tx_connected -eq "$sent"

	ip -n host0 neigh flush dev ib0 nud permanent
	forget_path_mtus
	reaches 0 1 $max_connected
}

short_datagrams() {
	local qpn

	qpn=$(attribute 1 address | cut -d: -f2-4 | tr -d :)
	ipoib_inject softib0 "$(port_lid softib1)" "0x$qpn" 0 1 2 3 4 5 2048 4096
	wait_for 60 counter_is 1 rx_errors -eq 4
	counter_is 1 link_resets -eq 0
	reaches 0 1
}

unknown_port() {
	local address dropped

	address=$(attribute 1 address)
	dropped=$(counter 0 tx_dropped)
	ip -n host0 neigh replace 10.0.0.9 lladdr "${address%:*}:77" dev ib0
	on 0 ping -q -c 3 -i 0.01 -W 0.01 10.0.0.9 || true
	wait_for 60 counter_is 0 tx_dropped -ge $((dropped + 3))
	ip -n host0 neigh del 10.0.0.9 dev ib0
}

queried_again() {
	pings 0 10.0.0.2 && counter_is 0 path_queries -ge "$1"
}

# probe ADDRESS: has host 0's kernel check that neighbour, by unicast ARP.
probe() {
	ip -n host0 neigh replace "$1" lladdr "$(attribute 1 address)" dev ib0 nud probe
}

neighbour_is() {
	[[ $(ip -n host0 neigh show "$1") == *$2* ]]
}

# Host 1 does not have the second address, so it leaves those probes unanswered.
probes_and_paths() {
	local queries

	assert_eq "$(<$parameters/path_lifetime)" 0
	queries=$(counter 0 path_queries)
	probe 10.0.0.2
	wait_for 60 neighbour_is 10.0.0.2 REACHABLE
	exchange 0 1 100
	counter_is 0 path_queries -eq "$queries"
	probe 10.0.0.8
	wait_for 60 counter_is 0 path_queries -gt "$queries"
}

paths_age() {
	local failures

	failures=$(counter 0 connect_failures)
	echo 1 >$parameters/path_lifetime
	wait_for 60 queried_again $(($(counter 0 path_queries) + 2))
	echo 0 >$parameters/path_lifetime
	counter_is 0 connect_failures -eq "$failures"
}

idle_peers_go() {
	echo 1 >$parameters/idle_timeout
	bounce 0
	reaches 0 1 $max_connected
	wait_for 60 counter_is 0 tx_connections -eq 0
	wait_for 60 counter_is 1 rx_connections -eq 0
}

without_connected_mode() {
	ipoib_down
	start_hosts datagram connected_mode=N
	assert_match "$(attribute 0 address)" "^00:"
	assert_refused "Connected mode is disabled" set_mode connected 0
	reaches 0 1 $max_datagram
}

require "the interfaces come up" set_up
check "datagram mode carries IPv4, IPv6 and TCP at MTU 2044" datagrams
check "the HCA cuts TCP into datagrams, with right checksums" offloads on 4 5 $max_datagram
check "connected mode carries IPv4, IPv6 and TCP at MTU 65520" connected
check "the HCA computes checksums on a connection" offloads off 5 4063 4064 4065 $max_connected
check "packets sent during connection set-up arrive in order" first_packets_arrive
check "connecting and sending need no allocation above a page" no_large_allocation
check "a full send queue wakes again and loses nothing" full_queue_wakes
check "multicast reaches members only, and senders join send-only" multicast
check "umcast leaves a group to the application that joined it" user_multicast
check "multicast above the datagram MTU is fragmented" large_multicast
check "a datagram-only peer gets datagrams and a correct path MTU" datagram_only_peer
check "datagrams without a header are counted and harm nothing" short_datagrams
check "packets for a port that does not exist are dropped and counted" unknown_port
check "the SA is asked again only when probes go unanswered" probes_and_paths
check "with path_lifetime, paths are looked up again as they age" paths_age
check "idle peers are forgotten and their connections closed" idle_peers_go
check "connected mode can be left out" without_connected_mode
check "everything unloads" fabric_down
finish
