# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# TCP and ping over softib_ipoib, over the stock ib_ipoib on the same HCAs, and over veth.

tcp_bandwidth() {
	ip netns exec host1 iperf3 -s -1 >/dev/null &
	wait_for 60 port_listening 5201 host1
	tcp_client 10.0.0.2 ip netns exec host0
	wait $!
}

round_trip() {
	ip netns exec host0 ping -q -f -c 1000 10.0.0.2 |
		awk -F/ '/^rtt/ { print $5 * 1000 }'
}

# over_ipoib MODULE MODE COMMAND...
over_ipoib() {
	ipoib_up "$1" "$2"
	"${@:3}"
	ipoib_down
}

over_veth() {
	ip link add veth0 mtu 65520 type veth peer name veth1 mtu 65520
	move_to_host veth0 0
	move_to_host veth1 1
	"$@"
	ip -n host0 link del veth0
}

# The receiver gets packets of a datagram's size and merges them, but nothing copies them.
as_datagrams() {
	ip -n host0 link set veth0 mtu 2044
	ip netns exec host0 ethtool -K veth0 tso off >&2
	ip netns exec host1 ethtool -K veth1 gro on >&2
	"$@"
}

# compare_ipoib NAME MODE COMMAND
compare_ipoib() {
	sample "$1" softib over_ipoib softib_ipoib "$2" "$3"
	sample "$1" stock over_ipoib ib_ipoib "$2" "$3"
}

measure_connected() {
	need_fabric
	for _ in "${rounds[@]}"; do
		compare_ipoib connected connected tcp_bandwidth
		sample connected veth over_veth tcp_bandwidth
	done
}

measure_datagram() {
	need_fabric
	for _ in "${rounds[@]}"; do
		compare_ipoib datagram datagram tcp_bandwidth
		sample datagram veth over_veth as_datagrams tcp_bandwidth
	done
}

measure_ping() {
	need_fabric
	for _ in "${rounds[@]}"; do
		compare_ipoib ping datagram round_trip
	done
}
