#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=400 needs=debug
# Each allocation that a module makes while it loads fails in turn.
. "$(dirname "$0")/../lib/lib.sh"

# Only allocations count that code above the stock modules asks for, which is ours.
watch_our_modules() {
	local end=0 size address

	modprobe -a ib_uverbs ib_cm ip6_udp_tunnel udp_tunnel
	while read -r _ size _ _ _ address _; do
		((end != 0 && address + size < end)) || end=$((address + size))
	done </proc/modules
	enable_fault_injection
	filter_faults 7 require $end 0xffffffffff000000
}

# sweep MODULE PARAMETERS
sweep() {
	local counts

	counts=$(fail_load "$SOFTIB_MODULE_DIR/$1.ko" "$1" "$2")
	note "$1: ${counts% *} allocations failed in turn; ${counts#* } loads were refused"
	[ "${counts% *}" -gt 0 ]
	assert_fails module_loaded "$1"
}

still_works() {
	rmmod softib
	fabric_up
	ipoib_up softib_ipoib datagram
	fabric_down
}

require "fault injection is set up" watch_our_modules
check "softib unwinds" sweep softib hcas=1
require "softib loads" load_module softib hcas=1
check "softib_ipoib unwinds" sweep softib_ipoib ""
check "the fabric still works" still_works
check "the checkers are clean" assert_checkers_clean
finish
