#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=1800
# All four modules load and unload, in any order, and leave nothing behind.
. "$(dirname "$0")/../lib/lib.sh"

tolerance_kib=2048

insert() {
	insmod "$SOFTIB_MODULE_DIR/$1.ko"
}

load_softib() {
	insert softib
}

load_umad() {
	insert softib_mad
	insert softib_umad
}

load_ipoib() {
	insert softib_ipoib
}

# With the interfaces up, so that they are waiting to join.
idle_cycle() {
	local parts=(softib umad ipoib) modules=(softib "softib_umad softib_mad" softib_ipoib)
	local first=$((RANDOM % 3)) step=$((RANDOM % 2 + 1)) n order=''

	for n in 0 1 2; do
		"load_${parts[(first + n * step) % 3]}"
	done
	wait_for 60 test -e /sys/class/net/ib1
	echo 0x1003 >/sys/class/net/ib1/flags
	first=$((RANDOM % 3))
	for n in 0 1 2; do
		order+=" ${modules[(first + n * step) % 3]}"
	done
	# shellcheck disable=SC2086
	rmmod $order
}

# The HCAs go first, from under OpenSM, a verbs client and a connected-mode flood.
busy_cycle() {
	local users=() start milliseconds

	fabric_up
	ipoib_up softib_ipoib connected
	ip netns exec host0 ping -q -f -s 20000 10.0.0.2 >/dev/null 2>&1 &
	users+=($!)
	: >"$TMPDIR/rounds"
	rc_traffic 1000000 >>"$TMPDIR/rounds" 2>/dev/null &
	users+=($!)
	wait_for 60 test -s "$TMPDIR/rounds"

	start=${EPOCHREALTIME/./}
	rmmod softib
	milliseconds=$(((${EPOCHREALTIME/./} - start) / 1000))
	slowest=$((milliseconds > slowest ? milliseconds : slowest))

	kill -KILL "${users[@]}" 2>/dev/null || true
	wait "${users[@]}" || true
	fabric_down
}

cycles() {
	local left slowest=0 before after

	busy_cycle
	before=$(kernel_memory)
	for ((left = $1 - 1; left > 0; left--)); do
		if ((left % 20)); then
			idle_cycle
		else
			busy_cycle
		fi
	done
	after=$(kernel_memory)
	note "the slowest removal under live users took $slowest ms"
	note "kernel memory went from $before to $after KiB"
	assert_prompt_removal $slowest
	on_debug_kernel || [ $((after - before)) -le $tolerance_kib ]
}

count=$(volume 200)
check "$count cycles" cycles "$count"
check "no device is left" assert_fails compgen -G '/sys/class/infiniband*/[su]*[0-9]'
check "the checkers are clean" assert_checkers_clean
finish
