#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation of each configfs operation fails in turn.
# options: cpus=1 needs=debug timeout=120
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/configfs.sh"

group=$root/a_name_too_long_for_an_item
name=another_name_that_is_too_long
node=$group/$name

start() {
	load_module softib hcas=0
	ip link set lo up
	enable_fault_injection
}

build() {
	fail_each "rmdir $group" "$group"
	fail_each "rmdir $node" "$node"
	echo 3 >"$node/ports"
	fail_each "echo 3 >$node/ports" "$node/address" "1 5"
	fail_each "echo 0 >$node/live" "$node/live" 1
	fail_each "echo 1 >$node/disconnect" "$node/connect" "1 $name:2"
	fail_each "echo 3 >$node/disconnect" "$node/connect" "3 udp [::1]:4792 [::1]:4793"
	fail_each "rmdir $node/1" "$node/1"
	fail_each "echo 1 >$node/disconnect && echo 1 $name:2 >$node/connect" "$node/1/drop" 5
	fail_each true /dev/softib_capture "$name:1"
	has cable drop=5
	has udp "local=[::1]:4792"
}

attach() {
	mkdir "$group/hca"
	echo 1 >"$group/hca/live"
	filter_faults_by_module 7 require softib
	fail_each "echo >$group/hca/device" "$group/hca/device" softib0
	echo >"$group/hca/device"
}

# Without the thousand buffers that the core maps, each of which takes allocations of ours.
attach_with_strict_dma() {
	echo 1 >"$group/hca/strict_dma"
	filter_faults_by_module 16 reject ib_core
	fail_each "echo >$group/hca/device" "$group/hca/device" softib0
	assert_eq "$(</sys/class/infiniband/softib0/device/strict_dma/violations)" 0
}

unload() {
	remove_group "${group##*/}"
	rmmod softib
}

require "loads" start
check "a failed operation changes nothing, and can be repeated" build
check "so does a failed attachment" attach
check "and one with strict DMA" attach_with_strict_dma
check "unloads" unload
check "checkers" assert_checkers_clean
finish
