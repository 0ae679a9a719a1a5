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

# received HOST PROTOCOL FIELD: a counter of /proc/net/snmp or netstat, and the time.
received() {
	ip netns exec "host$1" cat /proc/net/{snmp,netstat} /proc/uptime |
		awk -v protocol="$2:" -v field="$3" '
			$1 == protocol && column { value = $column }
			$1 == protocol { for (i = 2; i <= NF; i++) if ($i == field) column = i }
			END { print value, $1 }'
}

# start_flow FROM TO PORT [IPERF3-OPTION...]: until stop_flows
start_flow() {
	ip netns exec "host$2" iperf3 -s -1 -p "$3" &>/dev/null &
	flows+=($!)
	wait_for 60 port_listening "$3" "host$2"
	ip netns exec "host$1" iperf3 -c "10.0.0.$(($2 + 1))" -p "$3" -t 0 -i 0.1 --forceflush \
		"${@:4}" &>"$TMPDIR/flow$3" &
	flows+=($!)
	wait_for 60 grep -q ' sec ' "$TMPDIR/flow$3"
	kill -STOP $!
}

run_flows() {
	kill -CONT "${flows[@]}"
	sleep 0.5
}

stop_flows() {
	kill -KILL "${flows[@]}" 2>/dev/null || true
	wait "${flows[@]}" 2>/dev/null || true
}

# from_four PROTOCOL FIELD DIVISOR [IPERF3-OPTION...]: how fast that counter of host 0 grows.
from_four() {
	local n flows=()

	for n in 1 2 3 4; do
		start_flow $n 0 520$n "${@:4}"
	done
	run_flows
	{ received 0 "$1" "$2" && sleep 2 && received 0 "$1" "$2"; } | xargs |
		awk -v divisor="$3" '{ printf "%f", ($3 - $1) / ($4 - $2) / divisor }'
	stop_flows
}

ping_beside_tcp() {
	local flows=()

	wait_for 60 can_ping 0 2
	start_flow 0 1 5201
	run_flows
	ip netns exec host0 ping -q -i 0.01 -c 150 10.0.0.3 | awk -F/ '/^rtt/ { print $5 * 1000 }'
	stop_flows
}

# four_peers NAME SERIES
four_peers() {
	sample "$1" "$2" from_four IpExt InOctets $((1 << 20))
	sample "$1.udp" "$2" from_four Udp InDatagrams 1 -u -b 0 -l 64
	sample "$1.ping" "$2" ping_beside_tcp
	! on_connectx || sample "$1.one" "$2" tcp_bandwidth
}

# compare_four_peers NAME
compare_four_peers() {
	need_no_fabric
	fabric_up softib_umad hcas=5
	for _ in "${rounds[@]}"; do
		over_ipoib softib_ipoib connected four_peers "$1" softib
		over_ipoib ib_ipoib connected four_peers "$1" stock
	done
	need_no_fabric
}

measure_four() {
	compare_four_peers four
}

# add_peers COUNT: children of ib1, each in a subnet of its own with ib0, and with no need of ARP.
add_peers() {
	local n hub

	hub=$(ip netns exec host0 cat /sys/class/net/ib0/address)
	ip netns exec host1 sysctl -qw net.ipv6.conf.default.disable_ipv6=1 net.ipv4.icmp_ratemask=0
	for ((n = 0; n < $1; n++)); do
		echo "link add link ib1 name p$n up type ipoib mode connected"
		echo "addr add 10.1.$n.2/24 dev p$n"
		echo "neigh add 10.1.$n.1 lladdr $hub dev p$n"
	done | ip -n host1 -batch -
	ip -n host1 -brief link | awk -F '[p@ ]+' '/^p/ {
		print "addr add 10.1." $2 ".1/24 dev ib0"
		print "neigh add 10.1." $2 ".2 lladdr " $5 " dev ib0" }' | ip -n host0 -batch -
	wait_for 60 all_have_carrier
}

all_have_carrier() {
	[[ $(ip -n host1 -brief link) != *NO-CARRIER* ]]
}

unreachables() {
	[[ $(</proc/net/snmp) =~ Icmp:(\ [0-9]+){4} ]] && echo "${BASH_REMATCH[1]}"
}

# greet_peers COUNT: each answers that the port is closed. Prints the seconds until all have.
# The answers come from one socket of the kernel's, on which only some 160 can wait for a connection.
greet_peers() {
	local n before start=$EPOCHREALTIME

	before=$(unreachables)
	for ((n = 1; n <= $1; n++)); do
		echo >"/dev/udp/10.1.$((n - 1)).2/9"
		((n % 100 == 0 || n == $1)) || continue
		until (($(unreachables) >= before + n)); do
			((SECONDS < 60)) || fail "$((before + n - $(unreachables))) peers did not answer"
			sleep 0.02
		done
	done
	echo "$start $EPOCHREALTIME" | awk '{ print $2 - $1 }'
}

# Memory is what is freed when ib0 goes down, so it leaves out the peers' own rings.
many_peers() {
	local before

	add_peers "$1"
	sample "peers.$1" softib ip netns exec host0 \
		bash -c "$(declare -f fail unreachables greet_peers); greet_peers $1"
	before=$(kernel_memory)
	ip -n host0 link set ib0 down
	wait_for 60 no_connection_is_left
	sample "peers.$1.memory" softib calculate "$before - $(kernel_memory)"
}

no_connection_is_left() {
	[[ $(rdma resource show qp type RC) != *softib_ipoib* ]]
}

measure_peers() {
	need_fabric
	over_ipoib softib_ipoib connected many_peers 20
	over_ipoib softib_ipoib connected many_peers 200
}
