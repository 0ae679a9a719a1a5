#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The audit against a paced ring: the loop that it names deadlocks, and routes that it clears do not.
# options: timeout=300 once
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"
. "$SELFTESTS/cli/lib.sh"

size=7
# With this lifetime, a packet that cannot move is never discarded.
for_ever='head_of_queue_lifetime 31'

# comes_up [OPENSM-OPTION...]
comes_up() {
	local n

	for ((n = 0; n < size; n++)); do
		printf 'Switch 3 "s%d"\n[1] "h%d"[1]\n[2] "s%d"[3]\nHca 1 "h%d"\n' \
			$n $n $(((n + 1) % size)) $n
	done | softib up - --hcas $size --pace $((10000 * SOFTIB_SLOWDOWN)) \
		--sm-config <(printf '%s\n' "$for_ever" "$@")
}

# Each host sends to the third after it, on the SL of its path record.
start_flows() {
	local n to sl options

	flows=()
	for ((n = 0; n < size; n++)); do
		to=$(((n + 3) % size))
		sl=$(saquery -p --src-to-dst "$(port_lid softib$n):$(port_lid softib$to)" |
			sed -n 's/^\s*sl\.\+//p')
		options=(-F -e -N -m 4096 -Q 1 -t 16 -s 32768 -u 30 -n 1000000
			-S $((sl)) -p $((19000 + n)))
		ib_send_bw -d softib$to "${options[@]}" >/dev/null &
		flows+=($!)
		wait_for 60 port_listening $((19000 + n))
		ib_send_bw -d softib$n "${options[@]}" 127.0.0.1 >/dev/null &
		flows+=($!)
	done
	trap 'kill "${flows[@]}" 2>/dev/null || true; wait' EXIT
}

# stands_still PORTS: exactly these ports between switches wait for credit, and send nothing.
stands_still() {
	[ "$(shown '[.cables[].ends[] | select(.stalled > 90 and .busy == 0 and .node > "s") |
		{node, port}] | sort')" = "$1" ]
}

its_loop_deadlocks() {
	local loop

	assert_eq "$(audited '.credit_loops | map([.vl, (.ports | length)])' 1)" '[[0,7],[0,7]]'
	assert_match "$(softib audit || true)" $'credit loop on VL 0\n  s.:2 -> s.:3\n'
	loop=$(jq -c '[.credit_loops[].ports[] | select(.port == 2) | {node, port}] | sort' \
		"$TMPDIR/audit")
	start_flows
	wait_for 15 stands_still "$loop"
}

# all_sent WORDS: since the counters in $start.
all_sent() {
	local n words late=0

	for ((n = 0; n < size; n++)); do
		read -r words </sys/class/infiniband/softib$n/ports/1/counters/port_xmit_data
		((words > ${start[n]:=$words} + $1)) || late=1
	done
	return $late
}

# All seven flows run at once, for many times what the ring's buffers hold.
dfsssp_does_not() {
	local start=()

	softib down
	comes_up 'routing_engine dfsssp'
	assert_eq "$(audited '[.engine, .credit_loops]')" '["dfsssp",[]]'
	start_flows
	wait_for 60 all_sent 20000
	start=()
	wait_for 60 all_sent 100000
}

# Without QoS, OpenSM leaves every SL on VL 0.
one_vl_is_not_enough() {
	softib down
	comes_up 'routing_engine dfsssp' 'qos FALSE'
	assert_eq "$(audited '[.engine, (.credit_loops | length)]' 1)" '["dfsssp",2]'
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel
require "a paced ring comes up" comes_up
check "minhop has a credit loop each way, and the one that is loaded deadlocks" its_loop_deadlocks
check "dfsssp has none, and the same load flows" dfsssp_does_not
if thorough; then
	check "dfsssp without its VLs has them again" one_vl_is_not_enough
fi
check "down" softib down
finish
