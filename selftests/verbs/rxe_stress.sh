#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each of rdma-core's tests that Soft-RoCE passes, softib passes too, unless it needs Ethernet.
# options: timeout=900 cpus=2 needs=stock userspace=own,debian

. "$(dirname "$0")/programs.sh"

# passed DEVICE: a test's name and its result may be on different lines.
passed() {
	awk '/^test_/ { name = $2 } / ok$|^ok$/ { print name }' "$OUT/pyverbs-$1.log" | sort -u
}

rxe_runs() {
	ip link add near up type veth peer far
	ip link set far up
	ip address add 198.51.100.1/24 dev near
	modprobe -a rdma_rxe rdma_ucm
	rdma link add rxe0 type rxe netdev near
	pyverbs rxe0 || note "rxe: $(tail -n 1 "$OUT/pyverbs-rxe0.log")"
	grep '^Ran ' "$OUT/pyverbs-rxe0.log"
	note "rxe passed $(passed rxe0 | wc -l)"
	rdma link delete rxe0
}

none_is_missing() {
	local name

	for name in $(comm -23 <(passed rxe0) <(passed softib0)); do
		note "only rxe passes $name"
		assert_match "$(grep -FA1 "$name" "$OUT/pyverbs-softib0.log")" "skipped.*(Ethernet|RoCE)"
	done
}

require "rxe runs the suite" rxe_runs
require "fabric comes up" verbs_up
require "IPoIB comes up" addresses_up
require "softib runs it" run_pyverbs 104
check "softib passes all that rxe does" none_is_missing
check "unloads" verbs_down
finish
