#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: main adapter=softib,connectx
# The umad ABI against the stock module, floods, and removal.

# shellcheck source=selftests/mad/lib.sh
. "$(dirname "$0")/lib.sh"

class=/sys/class/infiniband_mad
tracing=/sys/kernel/tracing

describe_nodes() {
	local node

	cat $class/abi_version
	stat -c '%n %A %U %t:%T' /dev/infiniband/{umad,issm}* $class/abi_version
	for node in "$class"/{umad,issm}*; do
		readlink -f "$node" "$node/device"
		stat -c '%n %A' "$node"/*
		cat "$node"/{ibdev,port,dev,uevent}
	done
	umad_chardev 1 1 umad
	umad_chardev 1 2 umad
	as_nobody cat /dev/infiniband/umad0 2>&1 || true
}

# The fields of the trace events, and the first event of each kind, less its transaction ID.
describe_events() {
	local event

	sed -n 's/.*field:[^;]* \([a-z_]*\)[[;].*size:\([0-9]*\).*/\1 \2/p' \
		$tracing/events/ib_umad/ib_umad_write/format | sort
	for event in ib_umad_{write,read_recv,read_send}; do
		grep -m 1 -o "$event: .*" $tracing/trace | sed 's/tid 0x[0-9a-f]*//'
	done
}

transcribe() {
	use_umad "$1"
	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	echo >$tracing/trace
	echo 1 >$tracing/events/ib_umad/enable
	{
		describe_nodes
		umad_abi
		describe_events
	} >"$OUT/$1.txt"
	echo 0 >$tracing/events/ib_umad/enable
}

same_transcripts() {
	diff -u "$OUT/ib_umad.txt" "$OUT/softib_umad.txt"
	assert_match "$(<"$OUT/softib_umad.txt")" 'IsSM when closed: 0.*ib_umad_read_send'
	note "$(wc -l <"$OUT/softib_umad.txt") results compared"
}

netlink_names_issm() {
	local index

	index=$(rdma dev show softib1)
	assert_eq "$(umad_chardev "${index%%:*}" 1 issm | sort | xargs)" "abi=5 dev=231:65 name=issm1"
}

refuses_to_load_beside_stock() {
	assert_match "$(load_module softib_umad 2>&1 || true)" "Device or resource busy"
	assert_match "$(dmesg)" "unload ib_umad first"
}

parameters_are_checked() {
	assert_fails mad_parameter max_message_kib 0
	assert_fails mad_parameter port_memory_kib 1048577
	assert_fails mad_parameter total_timeout_ms -1
	[ "$(</sys/module/softib_mad/parameters/max_message_kib)" -ge 65536 ]
}

removal() {
	local ms

	ms=$(remove_under_users softib1 softib0)
	note "removal took $ms ms"
	assert_eq "$(<$class/umad1/ibdev)" softib1
}

require "the fabric comes up" quiet_fabric_up
check "the ABI program runs on the stock module" transcribe ib_umad
check "ours does not load beside it" refuses_to_load_beside_stock
require "the ABI program runs on ours" transcribe softib_umad
check "both give the same results" same_transcripts
check "netlink names issm" netlink_names_issm
check "parameters are checked" parameters_are_checked
STRESS_PERCENT=20 check "floods" run_harness umad_load -T unread_failures_are_bounded
check "removal fails every user" removal
check "everything unloads" fabric_down
finish
