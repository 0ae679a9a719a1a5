#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: guests=2 timeout=240 adapter=softib,connectx
# RMPP between our modules here and the stock ib_umad in a second guest, over a UDP cable.

# shellcheck source=selftests/mad/lib.sh
. "$(dirname "$0")/lib.sh"

cable_port=4792

# plug_in UMAD-MODULE LOCAL-ADDRESS REMOTE-ADDRESS
plug_in() {
	load_softib hcas=1
	load_module "$1"
	mount_configfs
	echo "8 udp $2:$cable_port $3:$cable_port" >/sys/kernel/config/softib/default/sw0/connect
}

join_fabrics() {
	plug_in softib_umad "$LOCAL_ADDR" "$PEER_ADDR"
	peer eval "cable_port=$cable_port; plug_in ib_umad $PEER_ADDR $LOCAL_ADDR"
	peer assert_fails module_loaded softib_mad
	start_opensm
	wait_for 60 port_active softib0
	peer wait_for 60 port_active softib0
}

stock_reads_our_table() {
	assert_eq "$(peer saquery -N | grep -c 'NodeRecord dump')" 4
}

start_servers() {
	stop_opensm
	start_echo softib0
	peer start_echo softib0
}

we_ask() {
	rmpp_echo "$1" softib0 "$(peer port_lid softib0)" "${@:2}"
}

stock_asks() {
	peer rmpp_echo "$1" softib0 "$(port_lid softib0)" "${@:2}"
}

# A stock asker gives the whole reply a single timeout, so it cannot use the short one of "lossy".
bad_cable() {
	softib fault sw0:8 --duplicate 10 --reorder 10 --seed "${SEED:-1}"
	assert_eq "$(we_ask lossy 4 50000 500)" "4 0"
	stock_asks size 50000
	softib fault sw0:8 --clear
}

part_fabrics() {
	stop_echo softib0
	peer stop_echo softib0
	fabric_down
	peer fabric_down
}

require "the fabrics join" join_fabrics
check "stock saquery reads a table that we send" stock_reads_our_table
require "the echo servers start" start_servers
check "we ask, around each boundary" we_ask edges
check "stock asks, around each boundary" stock_asks edges
if thorough && ! on_debug_kernel; then
	check "16 MiB each way" we_ask size $((16 << 20))
fi
check "duplication and reordering" bad_cable
check "everything unloads" part_fabrics
finish
