#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ibdiagnet, OpenSM's performance manager and each command of infiniband-diags, on a generated tree.
# options: timeout=200 cpus=1 needs=debian once
# shellcheck disable=SC2317
. "$(dirname "$0")/../cli/lib.sh"

comes_up() {
	printf '%s\n' 'perfmgr TRUE' 'perfmgr_sweep_time_s 1' >"$TMPDIR/sm.conf"
	softib generate fat-tree --radix 4 --hosts 4 |
		softib up - --attach 'node001 HCA-1,node003 HCA-1' --sm-config "$TMPDIR/sm.conf"
}

# Each port of the 8 cables gets a number of its own, which OpenSM's log must repeat.
performance_manager_collects() {
	local node port number=0

	shown '.cables[].ends[]' | jq -r '"\(.port) \(.node)"' >"$TMPDIR/ports"
	while read -r port node; do
		softib counter "$node:$port" SymbolErrorCounter=$((++number))
	done <"$TMPDIR/ports"
	assert_eq $number 16
	number=0
	while read -r port node; do
		wait_for 20 grep "SymbolErrorCounter : $((++number)) : node \"$node\".* port $port" \
			/run/softib/opensm.log
		softib counter "$node:$port" SymbolErrorCounter=0
	done <"$TMPDIR/ports"
	# ibdiagnet advises a broadcast group as fast as its members: 40 Gb/s, for all it knows.
	echo 'Default=0x7fff, ipoib, rate=7 : ALL=full;' >"$TMPDIR/partitions"
	softib sm restart --sm-config /dev/null --partitions "$TMPDIR/partitions"
}

diagnose() {
	ibdiagnet -i 1 -p 1 -o "$TMPDIR" -lw 4x -P all=1 2>&1 | tee "$TMPDIR/report"
	grep -q 'Done. Run time' "$TMPDIR/report"
}

healthy_report() {
	diagnose
	assert_match "$(<"$TMPDIR/report")" '8 nodes \(4 Switches & 4 CA-s\) discovered'
	assert_fails grep -e '^-E-' -e '^-W-' <(grep -v 'Topology file is not' "$TMPDIR/report")
}

report_names_the_faults() {
	softib link leaf02:3 --rate 1xEDR
	softib wait
	ibqueryerrors -k || true
	softib counter leaf01:2 SymbolErrorCounter=40
	diagnose
	grep -A 2 'link with PHY=1x' "$TMPDIR/report"
	grep -B 3 'symbol_error_counter *: 0x28' "$TMPDIR/report" | grep 'guid=0x0600020000000100.* Port=2'
	softib link leaf02:3 --rate 4xEDR
	softib wait
}

# prints PATTERN COMMAND...
prints() {
	local output

	echo "$2" >>"$TMPDIR/tried"
	output=$("${@:2}" 2>&1) || fail "$2 failed: $output"
	assert_match "$output" "$1"
}

# serves COMMAND PATTERN ARGUMENT...: its server runs on softib1.
serves() {
	"$1" -S -C softib1 &
	wait_for 30 "$1" -t 200 "${@:3}" "$(port_lid softib1)"
	prints "$2" "$1" "${@:3}" "$(port_lid softib1)"
	kill $!
}

finds_a_router_and_a_double_lid() {
	local router=/sys/kernel/config/softib/up0/gateway

	mkdir $router
	echo router >$router/type
	echo 1 >$router/live
	echo 1 spine01:4 >$router/connect
	softib wait
	prints '^Rt.*"gateway"' ibrouters
	prints '^$' ibidsverify -R
	softib sm stop
	ibportstate -C softib1 -D 0 1 lid "$(port_lid softib0)"
	assert_match "$(ibidsverify -R)" "LID $(port_lid softib0) already defined"
}

every_command_works() {
	local leaf far command

	leaf=$(shown '.nodes[0].ports[0].lid')
	far=$(port_lid softib1)
	prints 'valid lids dumped' dump_fts
	prints 'valid lids dumped' dump_lfts
	prints 'Multicast mlids' dump_mfts
	prints "LID start 0x$(printf %x "$far")" ibaddr "$far"
	ibnetdiscover --cache "$TMPDIR/cache" >/dev/null
	dump_lfts >"$TMPDIR/lfts"
	prints 'Switch Port Usage: leaf01' check_lft_balance -v -l "$TMPDIR/lfts" -i "$TMPDIR/cache"
	prints '^$' ibcacheedit "$TMPDIR"/cache{,2} --switchguid 0x600020000000100:0x1234
	prints 'S-0000000000001234' ibnetdiscover --load-cache "$TMPDIR/cache2"
	prints 'node002' ibfindnodesusing 0x0600020000000100 2
	prints 'node004 HCA-1' ibhosts
	prints 'Active/  LinkUp' iblinkinfo
	prints 'node004.*spine01' ibnodes
	prints 'LinkWidthActive:\.*4X' ibportstate "$leaf" 1 query
	prints '0 bad nodes' ibqueryerrors -s LinkDownedCounter,SymbolErrorCounter,PortXmitDiscards
	prints '8 valid lids' ibroute "$leaf"
	prints 'Rate: 100' ibstat
	prints '4X EDR' ibstatus
	prints 'spine02' ibswitches
	prints 'To ca .*node003' ibtracert 1 "$far"
	prints 'PortXmitWait' perfquery "$leaf" 1
	prints 'dlid\.*'"$far" saquery --src-to-dst "1:$far"
	prints 'SMINFO_MASTER' sminfo
	prints 'leaf01' smpdump -s "$leaf" 0x10
	prints 'NumPorts:\.*4' smpquery nodeinfo "$leaf"
	prints '^$' ibccconfig CK "$leaf" 0 0 5 0
	prints 'CC_KeyLeasePeriod:\.*5' ibccquery CK "$leaf"
	serves ibping '1 received' -c 1
	serves ibsysstat 'ping succeeded'
	finds_a_router_and_a_double_lid
	for command in $(dpkg -L infiniband-diags | sed -n 's|.*bin/||p'); do
		grep -qx "$command" "$TMPDIR/tried" ||
			grep "^| .*\`$command\`" "$SOFTIB_TOP/Documentation/incidents.md"
	done
}

require "up" comes_up
check "OpenSM's performance manager collects from every port" performance_manager_collects
if thorough; then
	check "ibdiagnet finds nothing wrong with a healthy fabric" healthy_report
	check "ibdiagnet names a degraded link and a bad counter" report_names_the_faults
fi
check "each command of infiniband-diags works, or the manual says why not" every_command_works
check "down" softib down
finish
