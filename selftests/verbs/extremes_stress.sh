#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Scribbled rings and bad cables in volume; limits; and, on the debug kernel, failing allocations.
# options: timeout=1200 memory=3072

. "$(dirname "$0")/verbs.sh"

require "fabric comes up" verbs_up
baseline=$(object_counts)

SCRIBBLE_ROUNDS=$(volume 1000) run_unprivileged verbs_isolation
LOSS_ROUNDS=$(volume 5) run_cases loss verbs_loss
if on_debug_kernel; then
	enable_fault_injection
	run_cases unwinding verbs_extremes -f failing -t failing_checksum
else
	echo 200000 >/proc/sys/vm/max_map_count
	run_cases limits verbs_extremes -F failing -T failing_checksum
fi

check "no object is left" wait_for 60 counts_are "$baseline"
check "traffic still flows" verbs_churn mix 1
check "unloads" verbs_down
check "checkers" assert_checkers_clean
finish
