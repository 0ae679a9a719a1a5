#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernel verbs: map_mr_sg, fast registration, contexts, and the mistakes that strict DMA catches.
# Slow pages are here too, since they depend most on the kernel's version.
# options: timeout=300 main

. "$(dirname "$0")/verbs.sh"

kinds=(unmapped_access double_unmap wrong_address wrong_size wrong_direction)

# dma_counts [COUNTER]: softib0's violations by kind, with one added to COUNTER.
dma_counts() {
	local kind count

	for kind in "${kinds[@]}"; do
		count=$(dma_counter softib0 "$kind")
		[ "$kind" != "${1-}" ] || count=$((count + 1))
		echo "$kind=$count"
	done
}

# caught CASE [COUNTER]: that counter, and no other, goes up by one.
caught() {
	local expected

	expected=$(dma_counts "${2-}")
	kernel_case "dma/$1"
	assert_eq "$(dma_counts)" "$expected"
}

no_violations() {
	assert_eq "$(dma_counter softib0 violations) $(dma_counter softib1 violations)" "0 0"
}

# Fragmented datagrams, then whole packets of the largest connected-mode size.
stock_ipoib_pings() {
	addresses_up ib_ipoib
	crosses 20000 ping -q -c 1 -W 20 -s 10000 "$address1"
	echo connected | tee /sys/class/net/ib[01]/mode
	ip -batch - <<-END
		link set ib0 mtu 65520
		link set ib1 mtu 65520
		neighbour flush all
	END
	crosses 130000 wait_for 30 ping -q -c 1 -W 2 -M "do" -s 65492 "$address1"
	ipoib_down
}

reports_name_the_mapper() {
	assert_match "$(dmesg)" "strict DMA: address 0x[0-9a-f]+: unmapped as 5999 bytes
[^
]*6000 bytes at 0x[0-9a-f]+ were mapped DMA_TO_DEVICE by:.*buffer_create"
}

broken_rules_are_named() {
	assert_match "$(dmesg)" "a send is refused: a datagram QP takes only sends"
	assert_match "$(dmesg)" "a send is refused: IB_SEND_IP_CSUM needs .*IB_QP_CREATE_IPOIB_UD_LSO"
}

every_third_mapping_fails() {
	local knob=/sys/class/infiniband/softib0/device/strict_dma/fail_every

	assert_fails eval "echo -1 >$knob"
	echo 3 >$knob
	kernel_case dma/every_third_fails
	echo 0 >$knob
	[ "$(dma_counter softib0 failed)" -ge 90 ]
	kernel_case dma/no_mistake
}

left_at_removal() {
	kernel_case dma/never_unmap
	verbs_down
	assert_eq "$(dmesg | grep -o 'mappings left at removal.*')" "mappings left at removal: 1"
}

! on_debug_kernel || enable_fault_injection
require "fabric comes up" verbs_up
require "the test module loads" load_module softib_test
run_kernel_cases direct map_sg fast_reg queue lso
check "offsets were counted" test "$(counter softib1 sg_offset_maps)" -gt 0
check "the log names the rules that were broken" broken_rules_are_named
with_packets run_kernel_cases packets fast_reg queue lso
require "FUSE loads" modprobe fuse
run_cases "slow page" verbs_slow_page -T down_does_not_wait
require "unloads" verbs_down

require "fabric comes up under strict DMA" lab_up 1 softib0,softib1
require "the test module loads" load_module softib_test
run_kernel_cases strict map_sg fast_reg queue lso
# The debug kernel's DMA checker objects when the core maps a page for a second region.
omitted=(-F connected)
! on_debug_kernel || omitted+=(-T region_with_its_own_iova)
run_cases "strict, user memory" verbs_data "${omitted[@]}"
check "stock ib_ipoib works in both modes" stock_ipoib_pings
check "sound clients cause no violation" no_violations

# The debug kernel has its own DMA checker, which would rightly fail the run.
if on_debug_kernel; then
	check "checkers" assert_checkers_clean
	check "unloads" verbs_down
	finish
fi

while read -r name kind; do
	check "caught: $name${kind:+ as $kind}" caught "$name" "$kind"
done <<-END
	unmap_wrong_size	wrong_size
	no_mistake
	count_on_unmerged_entries
	read_without_sync
	write_without_sync
	send_after_unmap	unmapped_access
	receive_after_unmap	unmapped_access
	send_virtual_address	unmapped_access
	send_past_the_end	unmapped_access
	unmap_under_an_mr	unmapped_access
	receive_into_to_device	wrong_direction
	send_from_from_device	wrong_direction
	unmap_twice		double_unmap
	unmap_in_the_middle	wrong_address
	unmap_wrong_direction	wrong_direction
	sync_after_unmap	wrong_address
	sync_past_the_end	wrong_size
	sync_wrong_direction	wrong_direction
END
check "a report names who made the mapping" reports_name_the_mapper
check "every third mapping can be made to fail" every_third_mapping_fails
check "a mapping left at removal is reported" left_at_removal
finish
