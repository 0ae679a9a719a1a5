# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# perftest on softib and on rxe.

# The columns of perftest's result line.
bandwidth=4
million_messages=5
typical_latency=5

rxe_address=203.0.113.1

perftest_result() {
	awk -v column="$1" '$1 ~ /^[0-9]+$/ && NF >= 5 { print $column }'
}

serve_perftest() {
	"$@" -F -m 4096 >/dev/null &
	wait_for 60 port_listening 18515
}

# perftest COLUMN SERVER-DEVICE CLIENT-DEVICE PROGRAM ARGUMENT...
perftest() {
	serve_perftest "${@:4}" -d "$2"
	"${@:4}" -F -m 4096 -d "$3" 127.0.0.1 | perftest_result "$1"
	wait $!
}

on_softib() {
	perftest "$1" softib1 softib0 "${@:2}"
}

on_rxe() {
	perftest "$1" rxe0 rxe0 "${@:2}" -x 1
}

add_rxe() {
	modprobe rdma_rxe
	rdma link add rxe0 type rxe netdev "$1"
}

need_rxe_loopback() {
	[ ! -e /sys/class/infiniband/rxe0 ] || return 0
	ip link add rxe-loop mtu 9000 up type veth peer name rxe-end mtu 9000
	ip link set rxe-end up
	ip addr add $rxe_address/24 dev rxe-loop
	add_rxe rxe-loop
}

remove_rxe_loopback() {
	[ -e /sys/class/net/rxe-loop ] || return 0
	rdma link del rxe0
	ip link del rxe-loop
}

compare_bandwidth() {
	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		sample "$1" softib on_softib $bandwidth "ib_$1_bw" -s 1048576 -t 16 -n 1000 -N
		sample "$1" rxe on_rxe $bandwidth "ib_$1_bw" -s 1048576 -t 16 -n 64 -N
		sample "$1" copy copy_bench
	done
}

measure_write() {
	compare_bandwidth write
}

measure_read() {
	compare_bandwidth read
}

measure_send() {
	compare_bandwidth send
}

# per_second on_DEVICE PROGRAM [OPTION...]
per_second() {
	calculate "$("$1" $million_messages "${@:2}" -N) * 1000000"
}

# message_rate on_DEVICE COUNT [OPTION...]: of $verb, or else of WRITEs
message_rate() {
	per_second "$1" "ib_${verb-write}_bw" -s 64 -n "$2" "${@:3}"
}

measure_rate() {
	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		sample rate softib message_rate on_softib 200000
		sample rate rxe message_rate on_rxe 30000
		sample rate.lists softib message_rate on_softib 320000 -l 32
		sample rate.lists rxe message_rate on_rxe 32000 -l 32
	done
}

# compare_lists NAME on_DEVICE
compare_lists() {
	local verb

	for verb in send read; do
		sample "$1.$verb" softib message_rate "$2" 160000 -l 32
		sample "$1.$verb" rxe message_rate on_rxe 16000 -l 32
	done
}

measure_lists() {
	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		compare_lists lists on_softib
	done
}

measure_atomics() {
	local depth

	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		for depth in 1 16; do
			sample atomics.$depth softib per_second on_softib ib_atomic_bw -t $depth -n 50000
			sample atomics.$depth rxe per_second on_rxe ib_atomic_bw -t $depth -n 10000
		done
	done
}

# datagram_latency on_DEVICE BYTES [OPTION...]. A stream would count the datagrams that are lost.
datagram_latency() {
	"$1" $typical_latency ib_send_lat -c UD -s "$2" -n 3000 "${@:3}"
}

measure_ud() {
	local bytes

	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		for bytes in 200 2000; do
			sample ud.$bytes softib datagram_latency on_softib $bytes
			sample ud.$bytes rxe datagram_latency on_rxe $bytes
		done
	done
}

measure_objects() {
	local kind count

	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		for kind in qp cq mr; do
			for count in 100 1000; do
				sample objects.$kind.$count softib objects_bench softib0 $kind $count
				sample objects.$kind.$count rxe objects_bench rxe0 $kind $count
			done
		done
	done
}

# writes_of_64k on_DEVICE COUNT [OPTION...]
writes_of_64k() {
	"$1" $bandwidth ib_write_bw -s 65536 -n "$2" -N "${@:3}"
}

while_capturing() {
	local capturer

	softib capture sw0:2 -w "$TMPDIR/pcap" 2>"$TMPDIR/capture" &
	capturer=$!
	wait_for 60 grep -q capture=1 /sys/kernel/config/softib/topology
	"$@"
	kill $capturer
	wait $capturer
	rm "$TMPDIR/pcap"
}

missed_by_capture() {
	awk '/ lacks / { missed = $(NF - 1) } END { print missed + 0 }' "$TMPDIR/capture"
}

# capture_and_fault NAME on_DEVICE
capture_and_fault() {
	sample "$1.capture" softib while_capturing writes_of_64k "$2" 5000
	sample "$1.missed" softib missed_by_capture
	softib fault sw0:2 --drop 0.0001 >/dev/null
	sample "$1.fault" softib writes_of_64k "$2" 8000
	softib fault sw0:2 --clear >/dev/null
}

# against_clean_rxe NAME...: one run of rxe on a clean link is the peer of each.
against_clean_rxe() {
	local clean name

	need_rxe_loopback
	clean=$(writes_of_64k on_rxe 1000)
	for name; do
		sample "$name" rxe echo "$clean"
	done
}

measure_testing() {
	for _ in "${rounds[@]}"; do
		need_no_fabric
		softib up >/dev/null
		capture_and_fault testing on_softib
		sample testing.paging softib writes_of_64k on_softib 8000 --odp
		sample testing.paging pinned writes_of_64k on_softib 8000
		softib down
		softib up --strict >/dev/null
		sample testing.strict softib writes_of_64k on_softib 2000
		against_clean_rxe testing.{capture,fault,strict}
	done
	need_no_fabric
}

# pingpong SERVER CLIENT [OPTION...]: in microseconds. Both ends wait for events.
pingpong() {
	ibv_rc_pingpong -e -s 64 -n 3000 -d "$1" "${@:3}" >/dev/null &
	wait_for 60 port_listening 18515
	ibv_rc_pingpong -e -s 64 -n 3000 -d "$2" "${@:3}" 127.0.0.1 | awk '/iters/ { print $(NF - 1) }'
	wait $!
}

measure_latency() {
	need_fabric
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		sample latency softib on_softib $typical_latency ib_send_lat -s 64 -n 3000
		sample latency rxe on_rxe $typical_latency ib_send_lat -s 64 -n 3000
		sample latency.events softib pingpong softib1 softib0
		sample latency.events rxe pingpong rxe0 rxe0 -g 1
	done
}

measure_qps() {
	need_fabric
	for _ in "${rounds[@]}"; do
		sample qps softib qps_bench 1000
		sample qps one_qp qps_bench 1
	done
}

# Five switches in a line. "first" and "near" are on one end of it, and "far" is on the other.
chain_topology() {
	local n

	printf 'Hca 1 "%s"\n[1] "%s"[%d]\n\n' first s1 1 near s1 2 far s5 1
	for n in 1 2 3 4 5; do
		echo "Switch 8 \"s$n\""
		[ $n != 1 ] || printf '[1] "first"[1]\n[2] "near"[1]\n'
		[ $n != 5 ] || echo '[1] "far"[1]'
		[ $n = 1 ] || echo "[7] \"s$((n - 1))\"[8]"
		[ $n = 5 ] || echo "[8] \"s$((n + 1))\"[7]"
		echo
	done
}

measure_hops() {
	local work=(ib_write_bw -s 65536 -N -n 16000)

	need_no_fabric
	chain_topology >"$TMPDIR/chain"
	softib up "$TMPDIR/chain" --attach first,near,far >/dev/null
	for _ in "${rounds[@]}"; do
		sample hops softib perftest $bandwidth softib2 softib0 "${work[@]}"
		sample hops one_switch perftest $bandwidth softib1 softib0 "${work[@]}"
	done
	need_no_fabric
}

plug_in_cable() {
	add_rxe eth0
	softib up --hcas 1 --no-sm >/dev/null
	softib cable sw0:36 --local "$LOCAL_ADDR:4792" --remote "$PEER_ADDR:4792" >/dev/null
}

nobody_listening() {
	! port_listening 18515
}

# Each side takes its port's own MTU, as a user would find it.
across_cable() {
	local work=(ib_write_bw -F -s 65536 -t 16 -n 500 -N "$@")

	peer serve_across_cable "${work[@]}"
	"${work[@]}" "$PEER_ADDR" | perftest_result $bandwidth
}

serve_across_cable() {
	wait_for 60 nobody_listening
	"$@" >/dev/null &
	wait_for 60 port_listening 18515
}

serve_tcp() {
	iperf3 -s -1 >/dev/null &
	wait_for 60 port_listening 5201
}

tcp_across_link() {
	peer serve_tcp
	tcp_client "$PEER_ADDR"
}

# perftest keeps one CPU busy polling, which an emulated link may need.
beside_polling() {
	local poller

	while :; do :; done >/dev/null &
	poller=$!
	"$@"
	kill $poller
}

measure_cable() {
	plug_in_cable
	peer plug_in_cable
	start_opensm
	wait_for 60 all_ports_active
	peer wait_for 60 all_ports_active
	for _ in "${rounds[@]}"; do
		sample cable softib across_cable -d softib0
		sample cable rxe across_cable -d rxe0 -x 1
		sample cable link tcp_across_link
		sample cable polled beside_polling tcp_across_link
	done
}
