#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=2100 once
# Half an hour of mixed traffic, over which the kernel's memory must not grow.
. "$(dirname "$0")/traffic.sh"

periods=6
readings=$(volume 10)
tolerance_kib=1024

# The least of several readings, which leaves out what is in flight.
memory_floor() {
	local reading floor='' now

	for ((reading = 0; reading < readings; reading++)); do
		nap $(($1 / readings))
		now=$(kernel_memory)
		floor=$((${floor:-now} < now ? ${floor:-now} : now))
	done
	echo "$floor"
}

# The first period fills the caches.
soak() {
	local period floors=()

	for ((period = 0; period < periods; period++)); do
		floors+=("$(memory_floor $(($1 / periods)))")
		traffic_flows
	done
	note "KiB of kernel memory in each period: ${floors[*]}"
	# The debug kernel keeps freed memory in quarantine, and has kmemleak instead.
	on_debug_kernel || [ $((floors[-1] - floors[1])) -le $tolerance_kib ]
}

minutes=$(volume 30)
require "traffic flows" system_up
check "memory stays flat for $minutes minutes" soak $((minutes * 60))
check "no byte was wrong, and everything unloads" system_down
check "the checkers are clean" assert_checkers_clean
finish
