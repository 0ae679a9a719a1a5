#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=1800 adapter=softib,connectx
# Removal under users, module reloads, bad calls, and every allocation failed in turn.

# shellcheck source=selftests/mad/lib.sh
. "$(dirname "$0")/lib.sh"

removals() {
	local ms slowest=0

	for _ in $(seq "$(volume 50)"); do
		wait_for 60 all_ports_active
		ms=$(remove_under_users softib1 softib0)
		slowest=$((ms > slowest ? ms : slowest))
	done
	note "the slowest removal took $slowest ms"
	wait_for 60 all_ports_active
	stop_opensm
	# mlx5 first destroys the thousands of keys that it has made in advance, one by one.
	on_connectx || assert_prompt_removal $slowest
}

reloads() {
	for _ in $(seq "$(volume 200)"); do
		unload_modules softib_umad softib_mad
		load_module softib_umad
		smpquery nodeinfo "$(port_lid softib1)" >/dev/null
	done
}

# umad_test.sh compares the results with the stock module's. Here the checkers watch.
abi_misuse() {
	assert_match "$(umad_abi)" 'IsSM when closed: 0$'
}

kernel_client() {
	load_module softib_mad_test
	rmmod softib_mad_test
}

require "the fabric comes up" fabric_up
check "removal under users" removals
check "reloads" reloads
check "writes around each header's end, and other misuse" abi_misuse
if on_debug_kernel; then
	enable_fault_injection
	check "each failure in each call, and in loading, unwinds" run_harness umad_unwind
fi
check "transfers still work" kernel_client
check "everything unloads" fabric_down
check "checkers" assert_checkers_clean
finish
