#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The direct path's routes: long ones, and the counters that they remember.
# options: timeout=300
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../cli/lib.sh"

writes=3000
# More packets than management sends in a test, and fewer than a transfer does
noise=1000

# 16 switches in a line. "far" is 17 cables away from "first".
chain() {
	local n

	printf 'Ca 1 "%s"\n[1] "%s"[3]\n' first s1 far s16
	for ((n = 1; n < 16; n++)); do
		printf 'Switch 3 "s%d"\n[2] "s%d"[1]\n' $n $((n + 1))
	done
	echo 'Switch 3 "s16"'
}

direct_segments() {
	# The core's copy of the counters lasts until the next tick.
	nap 0.02
	echo "$(</sys/class/infiniband/softib0/ports/1/hw_counters/direct_segments)"
}

# received SWITCH: the packets that have reached it from the side of "first".
received() {
	local lid

	lid=$(shown ".nodes[] | select(.description == \"$1\") | .ports[0].lid")
	perfquery -C softib0 -x "$lid" 1 | sed -n 's/^PortRcvPkts:\.*//p'
}

# start_writes DEVICE CPU OPTION...
start_writes() {
	local options=(-F -s 64 "${@:3}")

	ib_write_bw -d "$1" "${options[@]}" >/dev/null 2>&1 &
	server=$!
	wait_for 30 port_listening 18515
	taskset -c "$2" ib_write_bw -d softib0 "${options[@]}" localhost >/dev/null &
	client=$!
}

# Writes from the first and the last CPU all count.
counts() {
	local segments packets cpu

	segments=$(direct_segments)
	packets=$(received s15)
	for cpu in 0 $(($(nproc) - 1)); do
		start_writes softib1 "$cpu" -n $((writes / 2))
		wait $client
		wait $server
	done
	segments=$(($(direct_segments) - segments))
	packets=$(($(received s15) - packets))
	((packets >= writes && packets < writes + noise)) || fail "s15 counted $packets"
	((segments / writes == 1)) || fail "$segments segments went directly"
}

# A WRITE of 64 bytes is 26 words with its headers.
counts_by_sl() {
	start_writes softib1 0 -n $writes -S 1
	wait $client
	wait $server
	perfquery -C softib0 -S "$(port_lid softib1)" 1 | grep -x "RcvDataSL1:\.*$((26 * writes))"
}

has_received() {
	[ "$(received "$1")" -gt "$2" ]
}

# A switch loses its counters with its power, while a connection's route has them.
counts_after_a_reboot() {
	start_writes softib1 0 --run_infinitely --qp-timeout 21
	wait_for 60 has_received s8 $noise
	softib node s8 off
	softib node s8 on
	wait_for 120 has_received s8 $((20 * noise))
	kill -KILL $client $server
	wait $client $server || true
}

chain >"$TMPDIR/chain"
require "a line of 16 switches comes up" softib up "$TMPDIR/chain" --attach first,far
check "a route of 17 cables is direct, and counts" counts
check "a direct route counts by SL" counts_by_sl
check "a connection counts at a switch that has rebooted" counts_after_a_reboot
check "down" softib down
finish
