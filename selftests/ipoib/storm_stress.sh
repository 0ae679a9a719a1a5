#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The subnet misbehaves under IPoIB traffic.
# options: timeout=2400 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"
. "$(dirname "$0")/noise.sh"

set_up() {
	start_fabric 2
	write_partitions "red=0x10, ipoib: ALL=full;"
	start_sm
	start_hosts connected recv_queue_size=32
	add_child 0 10
	add_child 1 10 mode connected
	recovers
}

recovers() {
	ip -n host0 neigh flush all
	reaches 0 1 $max_connected
	wait_for 60 pings 1 10.10.0.1
}

# storm COUNT COMMAND: most rounds cut into the recovery from the one before.
storm() {
	local round

	start_noise
	for ((round = $(volume "$1"); round; round--)); do
		"$2"
		nap_between 0 200
		((round % 5 != 1)) || recovers
	done
	stop_noise
	exchange 0 1 -n 10 100 $max_connected
}

# Starts no program, each of which takes most of a second in an emulated guest under traffic.
flap() {
	echo down >"$port/link"
	nap_between 0 50
	echo up >"$port/link"
}

flaps() {
	local port=$nodes/softib1/1

	mkdir "$port"
	storm 200 flap
	rmdir "$port"
}

restart_sm_with_new_lids() {
	local n

	stop_opensm
	for n in 0 1; do
		printf '%s 0x%04x 0x%04x\n\n' "$(port_guid softib$n)" \
			$((lid = 10 + n * 100 + RANDOM % 100)) "$lid"
	done >/run/opensm/guid2lid
	start_sm
}

# Leaves the partition in place, perhaps at another index.
shuffle_pkeys() {
	write_partitions "other=$((32 + RANDOM % 4)), ipoib: ALL=full;"
	reread_partitions
	nap_between 0 500
	write_partitions "other=$((32 + RANDOM % 4)): ALL=full;" "red=0x10, ipoib: ALL=full;"
	reread_partitions
}

lossy_cable() {
	local fault

	cable 1 seed $RANDOM
	for fault in drop corrupt duplicate reorder; do
		cable 1 $fault 1000
	done
	tcp_transfer 0 1 "$(volume 16384)K"
	for fault in drop corrupt duplicate reorder; do
		cable 1 $fault 0
	done
	recovers
}

require "the interfaces come up" set_up
check "links flap" flaps
check "the subnet manager restarts and changes every LID" storm 20 restart_sm_with_new_lids
check "the partition comes and goes" storm 30 shuffle_pkeys
check "TCP crosses a cable that loses, damages, repeats and reorders" lossy_cable
check "everything unloads" fabric_down
check "the checkers are clean" assert_checkers_clean
finish
