#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An HCA moves to another network namespace. Its interface goes where ib_ipoib's goes.
# options: append="ib_core.netns_mode=0" adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

# Prints the numbers of IPoIB interfaces here and in the namespace.
interfaces() {
	echo "$(ip -o link show type ipoib | wc -l) $(ip -n away -o link show type ipoib | wc -l)"
}

all_are_back() {
	[ "$(ip -o link show type ipoib | wc -l)" = 2 ]
}

# moves MODULE
moves() {
	load_module "$1"
	ip netns add away
	rdma dev set softib1 netns away
	interfaces >"$TMPDIR/$1"
	ip netns delete away
	wait_for 60 rdma dev show softib1
	wait_for 60 all_are_back
	rmmod "$1"
}

goes_where_stock_goes() {
	note "interfaces here and there: $(<"$TMPDIR/softib_ipoib")"
	assert_match "$(<"$TMPDIR/ib_ipoib")" '^(2 0|1 1)$'
	assert_eq "$(<"$TMPDIR/softib_ipoib")" "$(<"$TMPDIR/ib_ipoib")"
}

require "two HCAs appear" load_softib
require "one leaves and returns under ib_ipoib" moves ib_ipoib
require "and under softib_ipoib" moves softib_ipoib
check "the interface was in the same place" goes_where_stock_goes
check "everything unloads" fabric_down
finish
