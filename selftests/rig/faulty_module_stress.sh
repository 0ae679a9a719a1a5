#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: host timeout=3600
# Each checker that the other scenarios rely on catches a deliberate fault.
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/faults.sh"

lost_guest() {
	local output status=0

	output=$("$SOFTIB_TOP/selftests/run" -c 'echo b >/proc/sysrq-trigger' 2>&1) || status=$?
	assert_match "$output" 'never finished'
	assert_eq $status 125
}

check "a warning" caught newest warn 'WARNING: .*softib_faulty'
check "a slab overrun" caught default overrun 'BUG kmalloc-64'
check "a hang" caught default hang 'timed out.*softib_faulty' 10
check "a guest that vanishes" lost_guest
check "a read after free" caught debug read-after-free 'KASAN: slab-use-after-free'
check "a lock inversion" caught debug inversion 'circular locking dependency'
check "sleeping in atomic context" caught debug atomic-sleep 'sleeping function called'
check "a leak" caught debug leak 'suspected memory leaks'
finish
