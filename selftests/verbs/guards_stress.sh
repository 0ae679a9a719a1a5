#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Edge lengths, wrong keys, forged packets, full queues and every calling context.
# options: timeout=1800

. "$(dirname "$0")/verbs.sh"

# Each round draws other data and lists.
rounds() {
	local round program

	for ((round = $(volume 3); round; round--)); do
		for program in data errors datagram windows queues; do
			SEED=$((SEED + round)) run_cases "$1 $round, $program" "verbs_$program"
		done
		echo $((SEED + round)) >/sys/module/softib_test/parameters/seed
		run_kernel_cases "$1 $round" map_sg fast_reg queue
	done
}

! on_debug_kernel || enable_fault_injection
require "fabric comes up" verbs_up
require "the test module loads" load_module softib_test
baseline=$(object_counts)

rounds direct
with_packets rounds packets
run_cases states verbs_states
FORGED_ROUNDS=$(volume 3000) run_forged

check "no object is left" wait_for 60 counts_are "$baseline"
check "traffic still flows" verbs_churn mix 1
check "unloads" verbs_down
check "checkers" assert_checkers_clean
finish
