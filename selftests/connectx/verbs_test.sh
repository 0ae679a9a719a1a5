#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cases of verbs/ through mlx5 and libmlx5, ib_map_mr_sg()'s offsets among them, and isolation.
# What is left out is what that driver or library decides differently from softib's.
# options: timeout=400 adapter=connectx append="dma_debug=off"
. "$(dirname "$0")/../verbs/verbs.sh"

require "fabric comes up" verbs_up
require "the test module loads" load_module softib_test
for name in map_sg/{offset_read,chained_mrs} gaps/offset_and_gaps queue/byte_len_{rc,uc}{,_srq} \
	fast_reg/{unregistered,completion_opcodes,local_invalidate,send_with_{,wrong_}invalidate} \
	fast_reg/{remap_while_registered,register_twice,rights_come_from_the_request,other_pd} \
	fast_reg/{chosen_iova_as_lkey,dma_lkey_is_no_rkey}; do
	check "$name" kernel_case "$name"
done

chmod a+x /sys/kernel/debug
run_unprivileged verbs_isolation -t runs_without_privileges -t kernel_lkey -t privileged_qkey \
	-t read_only_memory_stays_so
chmod go-x /sys/kernel/debug
run_unprivileged connectx_isolation

if thorough; then
	run_cases data verbs_data
	run_cases errors verbs_errors -T longer_than_2_gib -T reading_needs_max_rd_atomic -V deregistered
	run_cases datagram verbs_datagram -T only_whole_ip_packets_get_checksums \
		-T address_handle_of_another_pd
	run_cases windows verbs_windows -T holds_its_region -T bad_binds
	run_cases loss verbs_loss -T direct -T packets -T switching_paths_at_random \
		-T switching_paths_within_a_message
fi
! on_debug_kernel || check "checkers" assert_checkers_clean
check "unloads" verbs_down
finish
