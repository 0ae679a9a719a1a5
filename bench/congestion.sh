# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# perftest on paced fabrics, beside what theory gives. Rates are in Mbit/s.
. "$SOFTIB_TOP/selftests/congestion/lib.sh"

divisor=5000
# 4xEDR, less 26 bytes for each 4 KiB packet and 16 for each 16 KiB message
full="100000 / $divisor * 16384 / (16384 + 4 * 26 + 16)"
# The flows start one after another, and all run while the middle four seconds are measured.
seconds=12

# write_flow FROM TO [ARGUMENT...]
write_flow() {
	flow "$1" "$2" ib_write_bw -s 16384 -t 32 -D $seconds -f 4 "${@:3}"
}

# rate_of HOST...: the sum.
rate_of() {
	local host

	for host; do
		perftest_result "$bandwidth" <"$TMPDIR/flow.$host"
	done | awk '{ sum += $1 } END { print sum * 8.388608 }'
}

# beside_theory NAME SHARE HOST...
beside_theory() {
	sample "$1" softib rate_of "${@:3}"
	sample "$1" theory calculate "$full * $2"
}

paced_down() {
	grep -q '^pace .* late=0 ' /sys/kernel/config/softib/topology ||
		echo "the CPU did not keep up with the links" >&2
	softib down >/dev/null
}

measure_link() {
	need_no_fabric
	paced_up $divisor "$examples/victim.topo"
	for _ in "${rounds[@]}"; do
		write_flow victim cold
		await_flows
		beside_theory link 1 victim
		softib link cold:1 --rate 1xEDR
		softib wait
		write_flow victim cold
		await_flows
		beside_theory link.narrow 1/4 victim
		softib link cold:1 --rate 4xEDR
		softib wait
	done
	paced_down
}

# one_switch HOSTS
one_switch() {
	softib generate fat-tree --radix $((2 * $1)) --hosts "$1" >"$TMPDIR/tree"
	paced_up $divisor "$TMPDIR/tree" "${@:2}"
}

measure_incast() {
	local senders n

	need_no_fabric
	one_switch 5
	for _ in "${rounds[@]}"; do
		for senders in 2 4; do
			for ((n = 1; n <= senders; n++)); do
				write_flow node00$n node005
			done
			await_flows
			for ((n = 1; n <= senders; n++)); do
				beside_theory incast.$senders 1/$senders node00$n
			done
		done
	done
	paced_down
}

# victim_with NAME SHARE SL [OPTION...]
victim_with() {
	local from

	paced_up $divisor "$examples/victim.topo" "${@:4}"
	for _ in "${rounds[@]}"; do
		for from in far near1 near2; do
			write_flow $from hot
		done
		write_flow victim cold -S "$3"
		await_flows
		beside_theory "$1" "$2" victim
	done
	paced_down
}

measure_victim() {
	need_no_fabric
	victim_with victim 1/3 0
	victim_with victim.vl 1 1 --sm-config "$examples/qos.conf"
	victim_with victim.cc 1 0 --sm-config "$examples/congestion-control.conf"
}

measure_weights() {
	need_no_fabric
	sed 's/0:64,1:64/0:192,1:64/' "$examples/qos.conf" >"$TMPDIR/weights"
	one_switch 3 --sm-config "$TMPDIR/weights"
	for _ in "${rounds[@]}"; do
		write_flow node001 node003
		write_flow node002 node003 -S 1
		await_flows
		beside_theory weights.3 3/4 node001
		beside_theory weights.1 1/4 node002
	done
	paced_down
}

# Two leaves of four hosts, with four cables up from each or with two.
measure_bisection() {
	local ratio n

	need_no_fabric
	for ratio in 1 2; do
		softib generate fat-tree --radix $((4 + 4 / ratio)) --hosts 8 --oversubscribe $ratio \
			>"$TMPDIR/tree"
		paced_up $divisor "$TMPDIR/tree" --routing-engine ftree
		for _ in "${rounds[@]}"; do
			for n in 1 2 3 4; do
				write_flow node00$n node00$((n + 4))
			done
			await_flows
			beside_theory bisection.$ratio 4/$ratio node00{1..4}
		done
		paced_down
	done
}

finish_without_discards() {
	ring_flows ib_write_bw -s 16384 -t 32 -D $seconds -f 4
	await_flows
	[ "$(ring_discards)" = 0 ] && awk '$1 == 16384 && $4 > 0' "$TMPDIR"/flow.h? | wc -l
}

# A discard moves the ring on by one packet, and then it stands still until the next.
between_discards() {
	awk '/head of its queue/ { port = $7 $9; time = $4 + 0
				   if (port in last) { print time - last[port]; found = 1; exit }
				   last[port] = time }
	     END { exit !found }' "$tracing/trace"
}

stall_seconds() {
	local tracing=/sys/kernel/tracing

	mountpoint -q $tracing || mount -t tracefs none $tracing
	echo >$tracing/trace
	echo 1 >$tracing/events/softib/softib_drop/enable
	ring_flows ib_send_bw -e -s 16384 -n 1000000 -u 30 >/dev/null
	wait_for 60 between_discards
	stop_flows
}

measure_ring() {
	local engine

	need_no_fabric
	ring_topology >"$TMPDIR/ring"
	for _ in "${rounds[@]}"; do
		paced_up $divisor "$TMPDIR/ring"
		sample ring softib stall_seconds
		sample ring theory calculate "4.096e-6 * 128 * $divisor"
		paced_down
		for engine in updn dfsssp; do
			printf 'qos TRUE\nqos_vlarb_high 0:0\nqos_vlarb_low %s\nroot_guid_file %s\n' \
				"$(seq -s, -f %g:64 0 7)" "$TMPDIR/root" >"$TMPDIR/ring.conf"
			paced_up $divisor "$TMPDIR/ring" --no-sm
			sed -n 's/^node s0 .* guid=\([^ ]*\) .*/\1/p' /sys/kernel/config/softib/topology \
				>"$TMPDIR/root"
			softib sm restart --routing-engine $engine --sm-config "$TMPDIR/ring.conf"
			sample ring.$engine softib finish_without_discards
			sample ring.$engine theory echo 7
			paced_down
		done
	done
}

# With no time to wait for, the CPU is the limit. Each packet crosses three cables, and
# every eighth has an acknowledgment.
scheduler_rate() {
	flow victim cold ib_send_bw -e -s 65536 -n 1000
	await_flows
	calculate "$(perftest_result "$bandwidth" <"$TMPDIR/flow.victim") * 256 * 3 * 9 / 8"
}

# sample_scheduler NAME SERIES [UP-OPTION...]
sample_scheduler() {
	need_no_fabric
	paced_up 1 "$examples/victim.topo" "${@:3}"
	for _ in "${rounds[@]}"; do
		sample "$1" "$2" scheduler_rate
	done
	softib down >/dev/null
}

measure_scheduler() {
	sample_scheduler scheduler softib
}
