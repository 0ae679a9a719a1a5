#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# OpenSM logs without pause once its HCA has left its namespace, and its log is in memory.
# options: timeout=400 needs=stock once append="ib_core.netns_mode=0"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

largest=0

log_started_afresh() {
	local size

	size=$(stat -c %s /run/softib/opensm.log)
	((size <= 9 << 20)) || fail "the log has $size bytes"
	((size < largest)) || ! largest=$size
}

log_is_bounded() {
	ip netns add away
	rdma dev set softib0 netns away
	wait_for 300 log_started_afresh
	note "it had $((largest >> 10)) KiB when last seen before"
	ip netns delete away
}

require "up" softib up
check "the log starts afresh at its limit" log_is_bounded
check "down" softib down
finish
