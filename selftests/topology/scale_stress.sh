#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A three-level fat tree of 11,664 CAs and 1,620 switches, and two smaller ones for comparison.
# options: timeout=3000 memory=3072 needs=stock once append="slub_debug=- page_poison=0"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

limit_kib=$((150 * 1024))
attached=30

# measure K UP-ARGUMENT...: brings that tree up, and sets $cost to its kernel memory in KiB.
measure() {
	local before start

	softib generate fat-tree --radix "$1" --levels 3 >"$TMPDIR/tree.topo"
	before=$(kernel_memory)
	start=$SECONDS
	softib up "$TMPDIR/tree.topo" "${@:2}" >"$TMPDIR/out" 2>"$TMPDIR/progress" ||
		fail "$(tail "$TMPDIR/progress")"
	start=$((SECONDS - start))
	cost=$(($(kernel_memory) - before))
	note "$(head -n 1 "$TMPDIR/out"), $2: up in $start s, $((cost / 1024)) MiB"
}

# Per switch port and CA port: a tree has 3/2 K^3 of them.
memory_is_linear() {
	local k per_port=()

	for k in 16 24 36; do
		measure $k --no-sm
		per_port+=($((cost * 1024 * 2 / 3 / k ** 3)))
		softib down
	done
	note "bytes a port: ${per_port[*]}"
	[ "${per_port[2]}" -le $((per_port[0] * 5 / 4)) ]
}

comes_up() {
	local hosts

	hosts=$(seq -s, -f 'node%03g HCA-1' 1 324 $((attached * 324)))
	measure 36 --attach "$hosts"
	note "OpenSM's user time: $(opensm_user_seconds) s"
	grep 'building the fabric' "$TMPDIR/progress"
	assert_match "$(grep 'OpenSM is sweeping' "$TMPDIR/progress")" \
		'discovering.*computing routes.*loading tables'
	all_ports_active
	[ -e /sys/class/net/ib$((attached - 1)) ]
	[ "$cost" -le $limit_kib ]
	assert_match "$(softib show)" '34992 without faults: active'
}

is_audited() {
	local start=$SECONDS

	assert_eq "$(audited '[.pairs, .unreachable_pairs, .credit_loops]')" "[$((11664 * 11663)),0,[]]"
	note "audit: $((SECONDS - start)) s"
}

carries_traffic() {
	ibv_rc_pingpong -d softib$((attached - 1)) -n 10 &
	wait_for 60 port_listening 18515
	ibv_rc_pingpong -d softib0 -n 10 localhost
	wait $!
}

more_hcas_than_libibumad_lists() {
	all_ports_active
	[ -e /sys/class/net/ib39 ]
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel
check "40 HCAs on the default switch" with_fabric more_hcas_than_libibumad_lists --hcas 40
check "kernel memory grows linearly" memory_is_linear
require "11,664 CAs come up, $attached attached, within 150 MiB" comes_up
check "the audit covers every pair" is_audited
check "traffic crosses five switches" carries_traffic
check "down" softib down
finish
