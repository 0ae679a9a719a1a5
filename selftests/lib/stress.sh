# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For stress scenarios: volume, seed, and the debug kernel's checkers.

seed_random 0

# volume COUNT: this run's share of COUNT, at least 1.
volume() {
	echo $((($1 * ${STRESS_PERCENT:-100} + 99) / 100))
}

# nap_between LEAST MOST: a random number of milliseconds.
nap_between() {
	local ms=$(($1 + RANDOM % ($2 - $1 + 1))) seconds

	printf -v seconds %d.%03d $((ms / 1000)) $((ms % 1000))
	nap "$seconds"
}

on_debug_kernel() {
	[ "${SOFTIB_KERNEL-}" = debug ]
}

# Lets /proc/self/fail-nth reach allocations that may sleep, and single pages.
enable_fault_injection() {
	echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
	echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-wait
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
	echo 0 | tee /sys/kernel/debug/{failslab,fail_page_alloc,fail_usercopy}/verbose >/dev/null
}

# filter_faults DEPTH require|reject START END: by the code in an allocation's last DEPTH frames.
# Seven see through helpers such as alloc_workqueue(), but not as far as the thousands of
# allocations that sysfs makes for a device.
filter_faults() {
	local attribute

	for attribute in /sys/kernel/debug/{failslab,fail_page_alloc,fail_usercopy}; do
		echo "$1" >"$attribute/stacktrace-depth"
		printf '%#x\n' "$3" >"$attribute/$2-start"
		printf '%#x\n' "$4" >"$attribute/$2-end"
	done
}

# filter_faults_by_module DEPTH require|reject MODULE
filter_faults_by_module() {
	local start

	start=$(<"/sys/module/$3/sections/.text")
	filter_faults "$1" "$2" "$start" $((start + $(<"/sys/module/$3/coresize")))
}

# fail_each UNDO PATH [TEXT]: makes the directory, or writes to the file.
fail_each() {
	local counts

	counts=$(fabric_unwind "$@")
	note "${2##*/}: ${counts% *} allocations failed in turn; ${counts#* } attempts were refused"
	[ "${counts#* }" -gt 0 ]
}

# assert_prompt_removal MILLISECONDS
assert_prompt_removal() {
	[ "$1" -lt $((5000 * ${SOFTIB_SLOWDOWN:-1})) ] || fail "a removal took $1 ms"
}

# No report has tainted the kernel. On the debug one, lockdep still watches and nothing has leaked.
assert_checkers_clean() {
	local bad_page=5 oops=7 warning=9 soft_lockup=14 taint leaks

	read -r taint </proc/sys/kernel/tainted
	assert_eq $((taint & (1 << bad_page | 1 << oops | 1 << warning | 1 << soft_lockup))) 0
	on_debug_kernel || return 0
	grep -q 'debug_locks: *1' /proc/lockdep_stats || fail "lockdep has switched itself off"
	# kmemleak reports an object once it is five seconds old and unchanged over two scans.
	echo scan >/sys/kernel/debug/kmemleak
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	leaks=$(head -n 50 /sys/kernel/debug/kmemleak)
	[ -z "$leaks" ] || fail "$leaks"
}

# KiB that the kernel holds for itself. Free pages on the per-CPU lists are missing from MemFree.
kernel_memory() {
	echo 3 >/proc/sys/vm/drop_caches
	echo 1 >/proc/sys/vm/stat_refresh
	awk -v page="$(getconf PAGESIZE)" '
	     /^MemTotal:/ { used += $2 }
	     /^(MemFree|Buffers|Cached|AnonPages|PageTables):/ { used -= $2 }
	     $1 == "count:" { used -= page / 1024 * $2 }
	     END { print used }' /proc/meminfo /proc/zoneinfo
}
