#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=240 cpus=1 adapter=softib,connectx
# OpenSM, osmtest and infiniband-diags on softib_umad.

# shellcheck source=selftests/mad/lib.sh
. "$(dirname "$0")/lib.sh"

hcas=4

# counts REGEX COUNT COMMAND...
counts() {
	local output

	output=$("${@:3}")
	[ "$(grep -c -- "$1" <<<"$output")" -eq "$2" ] || fail "not $2 of '$1' in: $output"
}

shows() {
	assert_match "$("${@:2}")" "$1"
}

switch_lid() {
	smpquery -D portinfo 0,1 0 | sed -n 's/^Lid:\.*//p'
}

sa_tables() {
	local nodes=$((hcas + 1)) far

	far=$(port_lid softib1)
	shows 'SA ClassPortInfo' saquery CPI
	counts 'NodeRecord dump' $nodes saquery NR
	counts 'PortInfoRecord dump' 1 saquery PIR "$far"
	counts 'PathRecord dump' $((nodes * nodes)) saquery PR
	counts 'LinkRecord dump' $((2 * hcas)) saquery LR
	counts 'SwitchInfoRecord dump' 1 saquery SWIR
	counts 'SMInfoRecord dump' 1 saquery SMIR
	counts 'PKeyTableRecord dump' 1 saquery --smkey 1 PKTR "$far/1/0"
	shows 'SL2VLTableRecord dump' saquery SL2VL "$far"
	shows 'VLArbTableRecord dump' saquery VLAR "$far"
	shows 'GUIDInfo Record dump' saquery GIR "$far"
	shows 'LFT Record dump' saquery LFTR
}

group_is_routed() {
	[[ $(saquery MFTR) == *"MFT Record dump"* ]]
}

sa_multicast_tables() {
	load_module ib_ipoib
	ip -batch - <<<$'link set ib0 up\nlink set ib1 up'
	wait_for 60 group_is_routed
	shows 'PortGid\.*fe80::' saquery --smkey 1 MCMR
	rmmod ib_ipoib
}

# Nothing has registered a service or subscribed to a trap: these tables arrive, and are empty.
sa_empty_tables() {
	counts dump 0 saquery SR
	counts dump 0 saquery IIR
}

osmtest_flow() {
	cd "$TMPDIR" || return
	osmtest -g "$(port_guid softib1)" -l "$OUT/osmtest.$1.log" -i inventory -f "$1" >output
	assert_match "$(<output)" 'TEST ".*" PASS'
}

osmtest_inventory() {
	osmtest_flow c
	counts '^DEFINE_NODE' $((hcas + 1)) cat inventory
}

smp_queries() {
	local far

	far=$(port_lid softib1)
	shows "PortGuid:\.*$(port_guid softib1)" smpquery nodeinfo "$far"
	shows "PortGuid:\.*$(port_guid softib1)" smpquery -D nodeinfo 0,1,2
	shows 'LinkState:\.*Active' smpquery portinfo "$far"
	shows 'LinearFdbCap' smpquery switchinfo "$(switch_lid)"
	shows '0xffff' smpquery pkeys "$far"
}

ping_replies() {
	ibping -c 3 -f -t 200 "$(port_lid softib1)" | grep ' 3 received' >/dev/null
}

pings() {
	local server

	ibping -S -C softib1 >/dev/null 7>&- &
	server=$!
	wait_for 60 ping_replies
	kill $server
	wait $server || true
}

routes() {
	shows "To ca .* lid $(port_lid softib2)-" ibtracert "$(port_lid softib1)" \
		"$(port_lid softib2)"
	shows "$((hcas + 1)) valid lids" ibroute "$(switch_lid)"
	counts 'Active/ *LinkUp' $((2 * hcas)) iblinkinfo
	counts '^Ca' $hcas ibnetdiscover
}

port_is_down() {
	[ "$(<"/sys/class/infiniband/$1/ports/1/state")" = "1: DOWN" ]
}

# Without -C, it may ask through the port that it disables.
toggle_port() {
	ibportstate -C softib0 "$(switch_lid)" 3 disable
	wait_for 60 port_is_down softib2
	ibportstate -C softib0 "$(switch_lid)" 3 enable
	wait_for 60 port_active softib2
}

# sm_is DEVICE STATE
sm_is() {
	[[ $(sminfo -C softib3 "$(port_lid "$1")" 2>&1) == *"$(port_guid "$1" |
		sed 's/0x0*/0x/')"*"SMINFO_$2"* ]]
}

start_standby() {
	mkdir "$TMPDIR/standby"
	printf '%s\n' "sminfo_polling_timeout 300" "polling_retry_number 3" >"$TMPDIR/standby/conf"
	OSM_TMP_DIR=$TMPDIR/standby OSM_CACHE_DIR=$TMPDIR/standby opensm -F "$TMPDIR/standby/conf" \
		-g "$(port_guid softib1)" -f "$OUT/standby.log" -d2 >/dev/null 2>&1 7>&- &
	echo $! >"$TMPDIR/standby/pid"
}

sm_lid_is() {
	[ $(($(<"/sys/class/infiniband/$1/ports/1/sm_lid"))) -eq "$2" ]
}

sa_lists_all() {
	[ "$(saquery -C softib3 NR | grep -c 'NodeRecord dump')" -eq $((hcas + 1)) ]
}

failover() {
	start_standby
	wait_for 60 sm_is softib1 STANDBY
	sm_is softib0 MASTER
	stop_opensm
	mv "$TMPDIR/standby/pid" /run/opensm/pid
	wait_for 60 sm_is softib1 MASTER
	wait_for 60 sm_lid_is softib3 "$(port_lid softib1)"
	wait_for 60 sa_lists_all
}

bring_up() {
	load_softib hcas=$hcas
	load_module softib_umad
	start_opensm --priority 5
	wait_for 60 all_ports_active
	wait_for 60 sa_lists_all
	assert_fails module_loaded ib_umad
}

require "OpenSM brings the fabric up" bring_up
check "saquery: node, port, path and switch records" sa_tables
check "saquery: multicast records" sa_multicast_tables
check "saquery: empty tables" sa_empty_tables
check "osmtest: inventory" osmtest_inventory
check "osmtest: validation" osmtest_flow v
check "smpquery" smp_queries
check "ibping" pings
check "ibtracert, ibroute, iblinkinfo and ibnetdiscover" routes
check "ibportstate" toggle_port
check "sminfo, and a standby that takes over" failover
check "everything unloads" fabric_down
finish
