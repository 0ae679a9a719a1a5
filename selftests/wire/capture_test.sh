#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Captures of real traffic, as tshark reads them.
# options: timeout=400
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../fabric/configfs.sh"

pcap=$TMPDIR/all.pcap
table=$TMPDIR/table

start() {
	load_module softib
	load_module ib_umad
	load_module rdma_ucm
	mkdir $root/default/softib1/1
}

record_traffic() {
	local capturer server

	softib capture softib1:1 -w "$pcap" &
	capturer=$!
	wait_for 60 has "cable softib1:1" capture=1
	start_opensm
	wait_for 60 all_ports_active
	saquery -C softib1 -t 20000 -N >/dev/null
	ipoib_up ib_ipoib connected
	wait_for 60 can_ping 0 1 -s 9000

	ib_read_bw -d softib1 -s 10000 -n 5 -m 4096 -u 24 -F >/dev/null &
	server=$!
	wait_for 60 port_listening 18515
	ib_read_bw -d softib0 -s 10000 -n 5 -m 4096 -u 24 -F 127.0.0.1 >"$TMPDIR/read"
	wait $server

	assert_eq "$(($(ps -o ni= $capturer)))" -20
	kill -TERM $capturer
	wait $capturer
	has "cable softib1:1" capture=0
	assert_eq "$(<$root/default/softib1/1/capture_dropped)" 0
}

# One run of tshark serves every case: it is slow to start.
decode() {
	tshark -r "$pcap" -T fields -E separator='|' -e frame.protocols -e _ws.col.Info \
		-e erf.flags.cap -e infiniband.lrh.slid -e infiniband.lrh.dlid \
		-e infiniband.nodeinfo.portguid -e infiniband.rmpp.segmentnumber \
		-e infiniband.reth.r_key -e infiniband.reth.dmalen -e _ws.malformed >"$table"
	note "$(wc -l <"$table") frames"
	[ -s "$table" ]
	assert_silent sed '/^erf:infiniband.*|$/d' "$table"
}

# seen EXTENDED-REGEX
seen() {
	grep -Eq "$1" "$table" || fail "no frame matches $1 in: $(uniq "$table" | tail -n 55)"
}

management() {
	seen "SubnGetResp\(NodeInfo\)\|0\|65535\|65535\|$(port_guid softib1)\|"
	seen "SubnSet\(PortInfo\)\|1\|"
	seen "GetTableResp.*\|1\|$(port_lid softib0)\|$(port_lid softib1)\|[^|]*\|0x0*2\|"
	seen "MCMemberRecord"
	seen "CM: ConnectRequest"
	seen "CM: ConnectReply"
	seen "CM: ReadyToUse"
}

data() {
	seen "^erf:infiniband:.*arp"
	seen "^erf:infiniband:.*icmp.*Echo \(ping\)"
	assert_match "$(grep remote "$TMPDIR/read")" 'RKey 0x0*([0-9a-f]+)'
	assert_eq "$(grep -Ec "Read Request.*\|1\|.*\|0x0*${BASH_REMATCH[1]}\|10000\|" "$table")" 5
	assert_eq "$(grep -c "Read Response Middle" "$table")" 5
}

refusals_and_unplugging() {
	local reader

	ipoib_down
	stop_opensm
	exec 3<>/dev/softib_capture 4<>/dev/softib_capture
	assert_fails cat <&3
	assert_fails echo nobody:1 >&3
	assert_fails echo sw0:3 >&3
	echo sw0:2 >&3
	assert_fails echo softib1:1 >&4
	contains $root/error "already being captured"

	wc -c <&3 >"$TMPDIR/size" &
	reader=$!
	echo 2 >$root/default/sw0/disconnect
	wait $reader
	(($(<"$TMPDIR/size") >= 24))
}

unload() {
	rmdir $root/default/softib1/1
	fabric_down
}

require "loads" start
require "a fabric comes up and carries traffic under a capture" record_traffic
check "tshark takes every frame for InfiniBand, and none for malformed" decode
check "it decodes SMPs, RMPP and CM, with our LIDs and GUIDs" management
check "it decodes IPoIB and RC, with the application's keys and lengths" data
check "bad requests are refused, and unplugging ends the stream" refusals_and_unplugging
check "unloads" unload
finish
