#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every verb and error through libibverbs, on the direct path and the packet path.
# options: timeout=400 userspace=own,debian,conda

. "$(dirname "$0")/verbs.sh"

transport_cases() {
	local program

	for program in data errors datagram paging; do
		run_cases "$1" "verbs_$program"
	done
}

swap_on() {
	need_throwaway_machine
	modprobe brd rd_nr=1 rd_size=8192
	busybox mkswap /dev/ram0
	busybox swapon /dev/ram0
}

memory_was_swapped() {
	need_throwaway_machine
	grep "^pswpout [1-9]" /proc/vmstat
}

# Not the whole log, where a busy host causes remarks about timers.
rdma_log_lines() {
	dmesg | grep -ciE 'softib|infiniband|verbs'
}

reasons_are_given_in_words() {
	local tracing=/sys/kernel/tracing words="the address range leaves the key's memory"

	mountpoint -q $tracing || mount -t tracefs none $tracing
	echo 1 >$tracing/events/softib/softib_error/enable
	echo 'module softib +p' >/proc/dynamic_debug/control
	verbs_errors -r key.past_end.remote
	echo 'module softib -p' >/proc/dynamic_debug/control
	echo 0 >$tracing/events/softib/softib_error/enable
	assert_match "$(<$tracing/trace)" "softib1.*$words"
	assert_match "$(dmesg)" "softib1.*$words"
}

refused_verbs_are_explained() {
	local tracing=/sys/kernel/tracing

	echo 1 >$tracing/events/softib/softib_refused/enable
	verbs_errors -r key.past_end.remote
	verbs_states
	echo 0 >$tracing/events/softib/softib_refused/enable
	assert_match "$(<$tracing/trace)" "key_range: [0-9]+ bytes at 0x[0-9a-f]+ .*, of [0-9]+ at 0x"
	assert_match "$(<$tracing/trace)" "from INIT to RTR: QP_DEST_QPN is missing"
}

rdma_tool_shows_objects_and_counters() {
	serve ibv_rc_pingpong -d softib0 -e -n 10
	wait_for 30 port_listening 18515
	assert_match "$(rdma resource show qp link softib0/1)" "type RC state INIT.*ibv_rc_pingpong"
	assert_match "$(rdma resource show mr dev softib0)" "mrlen 4096.*ibv_rc_pingpong"
	assert_match "$(rdma resource show cq dev softib0)" ibv_rc_pingpong
	timeout 60 ibv_rc_pingpong -d softib1 -e -n 10 127.0.0.1
	served
	assert_match "$(rdma statistic show link softib1/1)" "key_range [1-9]"
}

# Another user space must bring its own library.
names_the_library() {
	local library

	library=$(LD_TRACE_LOADED_OBJECTS=1 verbs_data | awk '$1 ~ /^libibverbs/ { print $3 }')
	library=$(readlink -e "$library")
	note "${library##*/}"
	[[ $SOFTIB_USERSPACE != conda || $library == "$CONDA_PREFIX"/* ]]
}

check "the programs use the intended libibverbs" names_the_library
require "there is swap" swap_on
require "fabric comes up" verbs_up
baseline=$(object_counts)

transport_cases direct
with_packets transport_cases packets
on_debug_kernel || check "on-demand memory was swapped out" memory_was_swapped
for program in states queues windows extended geometry loss; do
	run_cases "$program" "verbs_$program"
done
kill -STOP "$(</run/opensm/pid)"
run_cases lists verbs_lists
kill -CONT "$(</run/opensm/pid)"

log_lines=$(rdma_log_lines)
run_unprivileged verbs_isolation
check "an unprivileged user wrote nothing to the log" assert_eq "$(rdma_log_lines)" "$log_lines"

on_debug_kernel || check "a tracepoint and a message give the reason" reasons_are_given_in_words
on_debug_kernel || check "a refused verb names what is at fault" refused_verbs_are_explained
check "rdma shows objects and counters" rdma_tool_shows_objects_and_counters
run_forged
check "no object is left" wait_for 30 counts_are "$baseline"
require "unloads" verbs_down

partitions() {
	echo 'Default=0x7fff: ALL=full;'
	echo 'a=0x10: ALL=limited, SELF=full;'
	echo 'b=0x20: ALL=limited;'
	echo 'c=0x30: ALL=full;'
}
partitions >/run/partitions.conf
# The switch would otherwise drop what the HCAs are meant to refuse.
require "two-port HCAs with LMC 2 and partitions come up" \
	lab_up 2 "" -l 2 -Z off -P /run/partitions.conf
run_cases direct verbs_addressing
with_packets run_cases packets verbs_addressing -f service
run_cases migration verbs_migration
check "unloads" verbs_down
finish
