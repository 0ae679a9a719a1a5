#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=240 main adapter=softib,connectx
# RMPP between two of our agents: the protocol, every size, and bad cables.

# shellcheck source=selftests/mad/lib.sh
. "$(dirname "$0")/lib.sh"

echo_to_softib1() {
	rmpp_echo "$1" softib0 "$(port_lid softib1)" "${@:2}"
}

kernel_client() {
	load_module softib_mad_test || fail "$(dmesg | grep softib_mad_test)"
	rmmod softib_mad_test
}

several_at_once() {
	local pids=() pid

	for _ in 1 2 3 4 5 6 7 8; do
		echo_to_softib1 size 100000 &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
}

survives() {
	assert_eq "$(with_faults "$1" echo_to_softib1 lossy 12 100000 500)" "12 0"
}

fails_cleanly() {
	local outcomes

	outcomes=$(with_faults "--drop 35 --duplicate 20 --reorder 20" \
		echo_to_softib1 lossy 30 20000 1)
	note "delivered and failed: $outcomes"
	assert_match "$outcomes" ' [1-9]'
	mad_parameter segment_timeout_ms 2000
	echo_to_softib1 size 100000
}

require "the fabric comes up" quiet_fabric_up
check "the protocol, packet by packet" run_harness rmpp_protocol
check "requests that wait for a reply hold up no other" run_harness rmpp_crowd
check "a kernel client" kernel_client
require "the echo server starts" start_echo softib1
check "every class, around each boundary" echo_to_softib1 edges
# Above 2 MiB, the segment array needs a second index.
on_debug_kernel || check "3 MiB each way" echo_to_softib1 size $((3 << 20))
if thorough && ! on_debug_kernel; then
	check "16 MiB each way" echo_to_softib1 size $((16 << 20))
fi
check "eight transfers at once" several_at_once
mad_parameter segment_timeout_ms 40
if thorough; then
	check "loss is survived" survives "--drop 3"
	check "duplication and reordering are survived" survives "--duplicate 10 --reorder 10"
fi
check "all faults at once are survived" survives "--drop 2 --corrupt 1 --duplicate 5 --reorder 5"
check "a hopeless cable gives errors, not damage" fails_cleanly
check "the echo server stops" stop_echo softib1
check "everything unloads" fabric_down
finish
