#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --strict, --like and inject. strict_stress.sh runs other people's programs under --strict.
# options: timeout=300
# shellcheck disable=SC2317
. "$(dirname "$0")/verbs.sh"
. "$(dirname "$0")/../cli/lib.sh"

# is_caught CASE [WORDS]: by the case's own assertion. The kernel's log gives the rule in WORDS.
# Without them, the mistake is one that an adapter cannot see, and nothing may be logged.
is_caught() {
	local before logged

	before=$(dmesg | sed -n '/strict:/p')
	assert_match "$(verbs_wrong -r "wrong.$1" 2>&1 || echo "status $?")" "$1:Expected.*status 1"
	logged=$(dmesg | sed -n '/strict:/p')
	logged=${logged#"$before"}
	if [ -n "$2" ]; then
		assert_match "$logged" "$2"
	else
		assert_eq "$logged" ""
	fi
}

starts_strictly() {
	local output

	output=$(softib up --strict)
	assert_match "$output" "from seed $(shown .strict_seed)"
	softib down
	softib up --strict --seed "$SEED"
	assert_eq "$(shown .strict_seed)" "$SEED"
}

entries_are_merged() {
	load_module softib_test
	trap 'rmmod softib_test' EXIT
	assert_match "$(busybox cat $kernel_cases/dma/count_on_unmerged_entries)" "send_list.* 1"
}

refuses_what_it_cannot_inject() {
	fails_with 'no qp has the number 999' softib inject softib0 completion general_err --qp 999
	fails_with 'no srq of this number' softib inject softib0 event srq_err --srq 999
	fails_with 'concerns a cq' softib inject softib0 event cq_err --qp 5
	fails_with 'use client_reregister' softib inject softib0 event gid_change
	fails_with 'not attached' softib inject sw0 event device_fatal
}

limits_of() {
	grep -E '^\s*(max_(qp|qp_wr|sge|cqe|pd|mr_size|qp_rd_atom|msg_sz|mtu)):' "$1" |
		tr -s ' \t' ' '
}

describe_a_small_adapter() {
	local setting

	ibv_devinfo -v >"$TMPDIR/like"
	for setting in max_qp=40 max_qp_wr=600 max_sge=5 max_cqe=3000 max_pd=30 max_qp_rd_atom=8 \
		max_mr_size=0x100000 max_msg_sz=0x8000 'max_mtu=2048 (4)' max_cq=16777216; do
		sed -i "s/^\(\s*${setting%=*}:\s*\).*/\1${setting#*=}/" "$TMPDIR/like"
	done
	sed -i '1a max_inline_data: 188' "$TMPDIR/like"
}

refuses_wrong_descriptions() {
	fails_with 'ibv_devinfo -v' softib up --like <(grep -v max_ "$TMPDIR/like")
	fails_with 'cut short' softib up --like <(sed /max_cqe/q "$TMPDIR/like")
	fails_with ':[0-9]+: .*max_sge has no number' softib up --like <(sed 's/max_sge:.*/&x/' "$TMPDIR/like")
	fails_with 'max_qp must be at least 16' softib up --like <(sed 's/max_qp:.*/max_qp: 1/' "$TMPDIR/like")
	[ ! -e /sys/module/softib ]
}

# From a file as Windows would save it.
takes_its_limits() {
	local messages

	messages=$(sed 's/$/\r/' "$TMPDIR/like" | iconv -t UTF-16 | softib up --like - 2>&1)
	assert_eq "$(grep -c 'more than softib, which stays at max_cq 65536' <<<"$messages")" 1
	assert_same_output limits_of <(ibv_devinfo -v) -- limits_of "$TMPDIR/like"
}

require "a plain fabric comes up" softib up
run_cases plain verbs_wrong
run_cases inject verbs_inject
check "inject refuses what it cannot do" refuses_what_it_cannot_inject
describe_a_small_adapter
require "FUSE loads" modprobe fuse
run_cases "slow page" verbs_slow_page -t down_does_not_wait

require "a strict fabric comes up, and gives its seed" starts_strictly
# The debug kernel's DMA checker objects when the core maps a page for a second region.
omitted=()
! on_debug_kernel || omitted=(-T shares_an_atomic_between_qps)
run_cases strict verbs_wrong "${omitted[@]}" -f right
check "right programs are not accused" assert_fails grep strict: <(dmesg)
while read -r name words; do
	check "caught: $name" is_caught "$name" "$words"
done <<-END
	reuses_a_buffer			a send buffer was changed
	deregisters_early		has this key|key was invalidated
	polls_once
	watches_a_receive_buffer
	watches_relaxed_memory
	orders_relaxed_writes
	omits_a_fence			without a fence
	orders_two_qps
	overfills_a_queue
	reads_more_than_the_peer_takes	than max_dest_rd_atomic
	shares_an_atomic_with_the_cpu	the CPU wrote a word
END
check "caught: a driver that counts on unmerged entries" entries_are_merged
require "it goes down" softib down

check "--like refuses a wrong file" refuses_wrong_descriptions
require "--like gives the HCAs a file's limits" takes_its_limits
run_cases like verbs_limits
check "it goes down" softib down
finish
