#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoIB on adapters that are smaller than ours, that belong to another driver, or that have died.
# options: timeout=240 needs=stock
. "$(dirname "$0")/ipoib.sh"

rc_ip_csum=$((1 << 25))

# quirk NAME: softib2's, from module/softib_quirks.c
quirk() {
	echo "$1" >/sys/module/softib_quirks/parameters/quirk
}

# logged EXTENDED-REGEX: the number of such lines in the kernel's log
logged() {
	dmesg | awk -v pattern="$1" '$0 ~ pattern { n++ } END { print n + 0 }'
}

# softib1 is small. softib2 has strict DMA, the quirks, and no checksums on connections.
set_up() {
	start_fabric 3
	echo "max_sge=3 max_msg_sz=16384 max_srq_wr=8 max_cqe=2047" >"$nodes/../limits"
	reattach 1
	echo "device_cap_flags_ex=$((0x7fffffffffffffff & ~rc_ip_csum))" >"$nodes/../limits"
	reattach 2 1
	load_module softib_quirks
	quirk foreign
	rmmod softib_umad
	load_module softib_umad
	start_sm
	start_hosts datagram recv_queue_size=16
}

foreign_ports_are_logged() {
	assert_eq "$(logged 'softib2: softib_ipoib serves port 1')" 1
	assert_eq "$(logged 'softib2: softib_umad serves port 1')" 1
	assert_eq "$(logged 'softib[01]: softib_(ipoib|umad) ')" 0
	modprobe rdma_rxe
	rdma link add roce type rxe netdev lo
	assert_eq "$(logged 'roce: softib_ipoib skips port 1')" 1
	rdma link delete roce
}

settings_reach_the_adapter() {
	on 2 ethtool -C ib2 rx-frames 16 rx-usecs 50
	ip -n host2 -batch - <<-EOF
		link set ib2 vf 3 state disable
		link set ib2 vf 3 port_guid 11:22:33:44:55:66:77:88
	EOF
	assert_eq "$(dmesg | sed -n 's/.*] quirks: //p' | xargs)" \
		"steering QP moderation 16 50 vf 3 port 1 state 2 vf 3 port 1 guid 1122334455667788"
}

few_sges() {
	assert_match "$(on 1 ethtool -k ib1)" "tx-scatter-gather: on.*tx-tcp-segmentation: on"
	stream_arrives 1 0
	counter_is 1 tx_dropped -eq 0
	counter_is 1 link_resets -eq 0
}

small_messages() {
	set_mode connected 0 1 2
	link_shows 1 ib1 "mtu 16380 "
	exchange 1 0 16352 $max_connected
	stream_arrives 1 0
	counter_is 1 tx_connections -eq 1
	counter_is 1 tx_errors -eq 0
}

small_srq() {
	stream_arrives 0 1
	counter_is 1 rx_connected -gt 0
	counter_is 0 connect_failures -eq 0
}

checksum_errors_are() {
	[[ $(on 2 nstat -asz UdpInCsumErrors) =~ Errors\ +$1\  ]]
}

stray_checksum() {
	reaches 0 2 $max_connected
	quirk stray_checksum
	# shellcheck disable=SC2016
	on 0 perl -e 'socket my $s, 2, 3, 17 or die;
		send $s, pack("n4 x4000", 9, 9, 4008, 1), 0, pack("S n C4 x8", 2, 0, 10, 0, 0, 3) or die'
	wait_for 20 checksum_errors_are 1
	quirk none
}

two_peers_connect() {
	quirk none
	ip -n host2 link set ib2 up
	reaches 0 2 9000
	reaches 1 2 9000
	wait_for 60 counter_is 2 rx_connections -eq 2
}

# Only the MAD layer's receives stay mapped.
down_leaves_nothing() {
	ip -n host2 link set ib2 down
	wait_for 60 mappings_are 2 "$mad_mappings"
	assert_eq "$(strict 2 violations)" 0
}

dead_mlx5_down() {
	two_peers_connect
	quirk dead_mlx5
	down_leaves_nothing
	assert_eq "$(logged 'did not report its last receive')" 0
}

dead_mlx5_peers_leave() {
	two_peers_connect
	quirk dead_mlx5
	set_mode datagram 0 1
	wait_for 60 counter_is 2 rx_connections -eq 0
	assert_eq "$(logged 'did not report its last receive')" 1
	set_mode connected 0 1
}

# A dead mlx5 fails commands with ENOLINK, which must not pass for a port that is down.
dead_mlx5_revives() {
	quirk dead_mlx5
	ip -n host2 -batch - <<<$'link set ib2 down\nlink set ib2 up'
	assert_fails pings 0 10.0.0.3
	two_peers_connect
}

# Coming up polls the CQ, in which no completion may point into a ring that has been freed.
dead_mlx4() {
	two_peers_connect
	quirk dead_mlx4
	down_leaves_nothing
	two_peers_connect
}

no_lso() {
	ipoib_down
	quirk no_lso
	start_hosts datagram srq=N recv_queue_size=16 max_nonsrq_conn_qp=1
	assert_match "$(on 2 ethtool -k ib2)" "rx-checksumming: on.*tx-checksumming: off"
	exchange 2 0 1000
}

one_own_ring() {
	set_mode connected 0 2
	exchange 0 1 4000
	exchange 2 1 1000
	counter_is 1 rx_connected -eq 1
	counter_is 2 connect_failures -ge 1
}

small_cq() {
	ipoib_down
	start_hosts datagram srq=N recv_queue_size=16
	set_mode connected 0
	exchange 0 1 4000
	counter_is 1 rx_connected -eq 1
}

unload() {
	fabric_down
	rmmod softib_quirks
}

require "the interfaces come up" set_up
check "each port of another driver is logged as served or skipped" foreign_ports_are_logged
check "flow steering, moderation and VF settings reach the adapter" settings_reach_the_adapter
check "an HCA with three SGEs still gathers and segments" few_sges
check "the connected MTU follows the port's largest message" small_messages
check "the shared ring fits a small SRQ" small_srq
check "a connection's checksums are verified unless the HCA can do that" stray_checksum
check "going down does not wait for a dead mlx5" dead_mlx5_down
check "closing connections waits for a dead mlx5 only once" dead_mlx5_peers_leave
check "the link returns when commands work again" dead_mlx5_revives
check "a dead mlx4's completions are handled before their ring is freed" dead_mlx4
require "an HCA without LSO is not asked for checksums" no_lso
check "max_nonsrq_conn_qp limits the connections with rings of their own" one_own_ring
check "connections with their own rings fit a small CQ" small_cq
check "everything unloads" unload
finish
