#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each incident, as unmodified tools see it. softib0 is on leaf01 and softib1 on leaf02.
# options: timeout=240
# shellcheck disable=SC2317
. "$(dirname "$0")/../cli/lib.sh"

# lid_of ID
lid_of() {
	shown ".nodes[] | select(.id == \"$1\") | .ports[0].lid"
}

# counter NAME PERFQUERY-ARGUMENT...
counter() {
	perfquery "${@:2}" | sed -n "s/^$1:\.*//p"
}

# As NAME=VALUE. libibmad reads QP1Dropped from the place of VL15Dropped.
port_counters() {
	perfquery "$@" | sed -n '/^#\|Select\|QP1/!s/:\.*/=/p'
}

has_counted() {
	[ "$(counter "$@")" -gt 0 ]
}

reaches() {
	ip netns exec softib0 ping -q -c 1 -w 30 10.0.0.2
}

# The ports that ibqueryerrors finds, as "GUID PORT".
bad_ports() {
	ibqueryerrors >"$TMPDIR/errors" || true
	grep -q 'ports have errors' "$TMPDIR/errors"
	sed -n 's/^ *GUID \(0x[0-9a-f]*\) port \([0-9]\+\):.*/\1 \2/p' "$TMPDIR/errors"
}

comes_up() {
	softib generate fat-tree --radix 4 --hosts 4 |
		softib up - --attach 'node001 HCA-1,node003 HCA-1' --netns
	reaches
	assert_silent bad_ports
}

sets_counters() {
	local leaf name number=0 all=()

	leaf=$(lid_of leaf01)
	for name in $(port_counters "$leaf" 2 | cut -d= -f1); do
		all+=("$name=$((++number % 15 + 1))")
	done
	softib counter spine01:4 "${all[@],,}"
	assert_eq "$(port_counters "$(lid_of spine01)" 4 | xargs)" "${all[*]}"
	perfquery -R "$(lid_of spine01)" 4
	assert_eq "$(port_counters "$(lid_of spine01)" 4 | cut -d= -f2 | uniq)" 0

	softib counter leaf01:2 LinkDownedCounter=250 LinkDownedCounter+=10 PortXmitWait=4000000000 \
		PortXmitWait+=4000000000 PortRcvData=18446744073709551615 PortInactiveDiscards+=3
	perfquery "$(lid_of 'node002 HCA-1')"
	assert_eq "$(counter LinkDownedCounter "$leaf" 2)" 255
	assert_eq "$(counter PortXmitWait "$leaf" 2)" 4294967295
	assert_eq "$(counter PortRcvData -x "$leaf" 2)" 18446744073709551615
	assert_eq "$(counter PortInactiveDiscards -D "$leaf" 2)" 3
	softib counter softib1:1 SymbolErrorCounter=9
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/counters/symbol_error)" 9
	ibqueryerrors -k -K || true
	assert_silent bad_ports
}

bit_errors() {
	local spine

	spine=$(lid_of spine02)
	softib fault spine02:2 --ber 1e-10
	wait_for 30 has_counted SymbolErrorCounter "$spine" 2
	assert_eq $(($(counter SymbolErrorCounter "$spine" 2) % 10)) 0
	assert_eq "$(counter LinkErrorRecoveryCounter "$spine" 2)" 0
	assert_eq "$(bad_ports)" "0x600030000000200 2"

	softib fault spine02:2 --ber 1e-6
	for name in PortRcvErrors LinkErrorRecoveryCounter LocalLinkIntegrityErrors; do
		wait_for 30 has_counted $name "$spine" 2
	done
	wait_for 30 grep "num:129 .*from LID:$spine Port 2" /run/softib/opensm.log
	assert_eq "$(bad_ports)" "0x600030000000200 2"
	assert_match "$(softib show)" 'ber 1e-06 at spine02:2'
	softib fault leaf02:4 --clear
	assert_eq "$(shown '[.cables[].ends[].ber | values]')" '[]'
	ibqueryerrors -k || true
}

# A tenth of the 2 KB packets, and hardly any of the small ones.
bit_errors_hit_packets() {
	local lost

	softib fault softib1:1 --ber 6.25e-6
	lost=$(ip netns exec softib0 ping -q -c 300 -i 0.005 -W 2 -s 1900 10.0.0.2 |
		awk '/transmitted/ { print $1 - $4 }')
	softib fault softib1:1 --clear
	((lost >= 10 && lost <= 60)) || fail "$lost of 300 were lost"
	ibqueryerrors -k || true
}

degrades() {
	softib link softib1:1 --rate 1xQDR
	softib wait
	assert_match "$(ibstat softib1)" 'Active.*Rate: 10'$'\n'
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/rate)" '10 Gb/sec (1X QDR)'
	assert_eq "$(iblinkinfo | grep -c '1X *10.0 Gbps.*Could be 4X Could be 25.78125 Gbps')" 2
	assert_match "$(softib show)" '1xQDR \(could be 4xEDR\)'
	fails_with 'ports of 4xEDR do not support 4xHDR' softib link softib1:1 --rate 4xHDR
	softib link leaf02:1 --rate 4xEDR
	softib wait
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/rate)" '100 Gb/sec (4X EDR)'
	reaches
}

switch_loses_all() {
	local leaf

	leaf=$(lid_of leaf02)
	softib counter leaf02:3 SymbolErrorCounter=5
	softib node leaf02 off
	softib wait
	assert_match "$(ibstat softib1)" 'State: Down'
	assert_eq "$(ibswitches | wc -l)" 3
	assert_eq "$(shown '[.counts.cables, (.nodes[1] | .power, .ports[0].lid)]')" '[8,"off",0]'

	kill -STOP "$(</run/softib/opensm.pid)"
	softib node leaf02 on
	assert_match "$(smpquery -D switchinfo 0,1,3,2)" 'LinearFdbTop:\.*0'$'\n'
	assert_eq "$(smpdump -D 0,1,3,2 0x19 0 | head -n 4 | tr -d ' \n' | tr -s f)" f
	kill -CONT "$(</run/softib/opensm.pid)"
	softib wait
	assert_eq "$(lid_of leaf02)" "$leaf"
	assert_eq "$(counter SymbolErrorCounter "$leaf" 3)" 0
	reaches
}

# adapter_cycles DEVICE
adapter_cycles() {
	stdbuf -oL ibv_asyncwatch -d "$1" >"$TMPDIR/events" 2>&1 &
	wait_for 30 grep 'async event FD' "$TMPDIR/events"
	softib node "$1" off
	wait_for 30 grep IBV_EVENT_DEVICE_FATAL "$TMPDIR/events"
	assert_fails test -e "/sys/class/infiniband/$1"
	assert_match "$(softib show)" 'HCA-1 is off'
	softib node "$1" on
	softib wait
	all_ports_active
	ip -n softib0 neighbour flush all
	reaches
}

hangs() {
	local leaf

	leaf=$(lid_of leaf02)
	softib sm stop
	softib node leaf02 hang
	softib node softib1 hang
	assert_fails smpquery -t 100 nodeinfo "$leaf"
	assert_fails perfquery -t 100 "$leaf" 1
	assert_fails smpquery -t 100 nodeinfo "$(port_lid softib1)"
	all_ports_active
	reaches
	softib node leaf02 on
	softib node softib1 on
	smpquery nodeinfo "$leaf"
	softib sm restart
}

manual_as_printed() {
	softib down
	run_as_printed "$SOFTIB_TOP/Documentation/incidents.md"
}

require "up" comes_up
check "counter sets and raises each counter, up to its limit" sets_counters
check "bit errors show on an idle link, at that port alone" bit_errors
check "bit errors hit packets by their length" bit_errors_hit_packets
check "a cable trains to a lower rate, and is repaired" degrades
check "a switch loses its tables, LID and counters with its power" switch_loses_all
check "an attached HCA fails, and returns with its interface" adapter_cycles softib1
check "so does OpenSM's, and OpenSM with it" adapter_cycles softib0
check "a node that hangs still carries data" hangs
check "the manual's page, as printed" manual_as_printed
finish
