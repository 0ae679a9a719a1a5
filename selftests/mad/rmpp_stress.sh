#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=1800 adapter=softib,connectx
# RMPP under faults, nonsense, timers that race with teardown, floods and killed clients.

# shellcheck source=selftests/mad/lib.sh
. "$(dirname "$0")/lib.sh"

echo_to_softib1() {
	rmpp_echo "$1" softib0 "$(port_lid softib1)" "${@:2}"
}

bad_cables() {
	local faults outcomes

	mad_parameter segment_timeout_ms 40
	for _ in $(seq "$(volume 20)"); do
		faults="--drop $((RANDOM % 20)) --corrupt $((RANDOM % 5))"
		faults+=" --duplicate $((RANDOM % 30)) --reorder $((RANDOM % 30))"
		outcomes+=", $(SEED=$RANDOM with_faults "$faults" \
			echo_to_softib1 lossy 15 30000 $((RANDOM % 8)))"
	done
	mad_parameter segment_timeout_ms 2000
	note "delivered and failed$outcomes"
}

packets_sent() {
	read -r "$1" </sys/class/infiniband/softib0/ports/1/counters/port_xmit_packets
}

# A client counts only if it had sent many segments, and had not finished.
killed_clients() {
	local left lid pid before sent status

	lid=$(port_lid softib1)
	left=$(volume 500)
	while ((left)); do
		packets_sent before
		rmpp_echo size softib0 "$lid" $((2 << 20)) &
		pid=$!
		until packets_sent sent && ((sent > before + 200)) || process_gone $pid; do
			nap 0.01
		done
		nap_between 0 100
		kill -KILL $pid || true
		status=0
		wait $pid || status=$?
		((status == 0 || status == 137))
		((status == 0)) || left=$((left - 1))
	done
}

require "the fabric comes up" quiet_fabric_up
check "the protocol, packet by packet" run_harness rmpp_protocol
check "nonsense, and teardown as timers fire" run_harness umad_chaos
if on_debug_kernel; then
	check "floods" run_harness umad_load -T unread_failures_are_bounded
else
	check "floods" run_harness umad_load
fi
require "the echo server starts" start_echo softib1
check "bad cables deliver once or fail" bad_cables
check "clients killed in mid-transfer" killed_clients
check "a transfer still works" echo_to_softib1 size $(($(volume 64) << 20))
check "the echo server stops" stop_echo softib1
check "everything unloads" fabric_down
check "checkers" assert_checkers_clean
finish
