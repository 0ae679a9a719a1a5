#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Routes on a fat tree: the audit beside other tools, the manual's examples, and OpenSM's options.
# options: timeout=400
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../cli/lib.sh"

# More than management traffic sends, in the counters' units of four bytes, and less than the test.
busy_words=1000000

# path FROM TO: each port that the traffic leaves through, as LID:PORT.
path() {
	ibtracert "$(port_lid "$1")" "$(port_lid "$2")" |
		sed -E 's/^(\[([0-9]+)\])?.* lid ([0-9]+)-.*/\3 \2/' |
		awk '$2 { print lid ":" $2 } { lid = $1 }' | sort
}

# Each switch's or attached port's transmit counter, as "LID:PORT COUNT".
transmitted() {
	local lid ports

	shown '.nodes[] | select(.type == "switch" or .device) | .ports[0].lid, .port_count' |
		while read -r lid && read -r ports; do
			perfquery -x "$lid" "$(seq -s, "$ports")"
		done | awk -F'[ .]+' '/^# Port/ { port = $6 ":" $8 }
				      /^PortXmitData/ { print port, $2 }' | sort
}

start_server() {
	ib_write_bw -F -d softib1 "$@" >"$TMPDIR/server" 2>&1 &
	server=$!
	wait_for 30 port_listening 18515
}

counters_follow_the_path() {
	path softib0 softib1 >"$TMPDIR/path"
	assert_eq "$(wc -l <"$TMPDIR/path")" 4
	transmitted >"$TMPDIR/before"
	assert_eq "$(wc -l <"$TMPDIR/before")" 26
	start_server -n 200
	ib_write_bw -F -d softib0 -n 200 localhost
	wait $server
	transmitted | join "$TMPDIR/before" - |
		awk -v busy=$busy_words '$3 - $2 > busy { print $1 }' | diff "$TMPDIR/path" -
}

# has_received WORDS: softib1 has, since its counter was $start.
has_received() {
	[ $(($(</sys/class/infiniband/softib1/ports/1/counters/port_rcv_data) - start)) -gt "$1" ]
}

spine_in_use() {
	ibtracert "$(port_lid softib0)" "$(port_lid softib1)" | grep -o 'spine[12]'
}

# The client runs until it is stopped, and exits by itself at any error.
transfer_survives() {
	local options=(--run_infinitely --qp-timeout 19) spine client start=0

	spine=$(spine_in_use)
	start=$(</sys/class/infiniband/softib1/ports/1/counters/port_rcv_data)
	start_server "${options[@]}"
	ib_write_bw -F -d softib0 "${options[@]}" localhost >"$TMPDIR/client" 2>&1 &
	client=$!
	wait_for 60 has_received $busy_words
	softib link "$spine:1" down
	start=$(</sys/class/infiniband/softib1/ports/1/counters/port_rcv_data)
	wait_for 60 has_received $((20 * busy_words))
	assert_match "$spine $(spine_in_use)" 'spine1 spine2|spine2 spine1'
	kill -KILL $client $server
	wait $client $server || true
	assert_fails grep -i -e error -e fail "$TMPDIR/client"
}

as_printed() {
	run_as_printed "$SOFTIB_TOP/Documentation/$1"
}

manual_audits() {
	assert_eq "$(as_printed routes.md | grep -E '^(routed|paths on|[0-9]+ pairs)' | xargs)" \
		"$(printf 'routed by %s 56 pairs of CA ports, 0 unreachable paths on a link between switches: %s ' \
			ftree '6 to 6, mean 6.0' ftree '12 to 12, mean 12.0' file '6 to 6, mean 6.0' | xargs)"
}

# The map names leaf2 and host3.
comes_up() {
	printf '0x1003 "rack7 edge"\n0x100a "localhost HCA-1"\n' >"$TMPDIR/map"
	softib up "$example" --attach host1,host8 --routing-engine ftree --guid-base 0x1000 \
		--node-name-map "$TMPDIR/map" \
		--partitions <(echo 'blue=0x12: ALL_CAS=limited, SELF=full;')
}

# The paths that ibtracert finds from each CA port whose LID is given, to all others, by port.
traced_paths() {
	local from to

	for from; do
		for to; do
			[ "$from" = "$to" ] || echo "$from $to"
		done
	done >"$TMPDIR/pairs"
	ibtracert --ports-file "$TMPDIR/pairs" |
		awk -F'"' '/^\[/ { print node, substr($1, 2) + 0 } { node = $2 }' | sort | uniq -c | xargs
}

agrees_with_ibtracert() {
	local lids

	mapfile -t lids < <(shown '.nodes[] | select(.type == "ca").ports[0].lid')
	assert_eq "$(audited '.links[] | select(.paths > 0) | "\(.node) \(.port) \(.paths)"' |
		tr -d '"' | sort | awk '{ print $3, $1, $2 }' | xargs)" "$(traced_paths "${lids[@]}")"
}

# OpenSM and IPoIB send now and then, so this may need a second try.
sends_nothing() {
	local counters=(/sys/class/infiniband/softib?/ports/1/counters/port_{xmit,rcv}_packets) before

	before=$(cat "${counters[@]}")
	softib audit >/dev/null || fail "the audit failed"
	[ "$(cat "${counters[@]}")" = "$before" ]
}

lists_partitions() {
	assert_eq "$(audited '.partitions | map([.pkey, (.full | map(.node)), (.limited | length)])')" \
		'[[18,["host1"],7],[32767,["host1"],7]]'
}

# The leaf is found by a part of its mapped name, and the CA by its LID.
shows_a_failure() {
	local text

	softib node "$(shown '.nodes[] | select(.id == "host5").ports[0].lid')" hang
	softib node rack7 off
	assert_eq "$(softib show --dot | grep -o 'label="[^"]*\(OFF\|HUNG\)' | xargs -d '\n')" \
		'label="rack7 edge\nOFF label="host5\nHUNG'
	softib node host5 on
	softib wait
	assert_eq "$(audited '[.pairs, .unreachable_pairs, (.unreachable | map(.sources) | max)]' 1)" \
		'[56,26,7]'
	text=$(softib audit) && fail "the status is 0"
	assert_match "$text" 'host3 "localhost HCA-1":1 is out of reach for 7'
	softib node rack7 on
	softib wait
}

# The leaf of host1 sends the packets for host8 to host2.
finds_a_wrong_entry() {
	dump_fts | sed "/^Unicast.*(leaf1)/,/dumped/s/^\(0x.... \)...\(.*host8\)/\1002\2/" >"$TMPDIR/fts"
	softib sm restart --routing-engine file --sm-config <(echo "lfts_file $TMPDIR/fts")
	assert_eq "$(audited '[.engine, .unreachable_pairs, .unreachable[].node]' 1)" '["file",2,"host8"]'
}

configured() {
	grep -x 0x8012 /sys/class/infiniband/softib1/ports/1/pkeys/*
	assert_match "$(sminfo)" 'priority 9'
	assert_match "$(<"$TMPDIR/up.stderr")" 'token: "no_such".*routed with minhop, not ftree'
}

takes_configuration() {
	printf 'sm_priority 9\nno_such 1\ndaemon TRUE\nguid 0x1234\n' >"$TMPDIR/sm.conf"
	with_fabric configured "$samples/mixed.topo" --sm-config "$TMPDIR/sm.conf" \
		--partitions <(echo 'blue=0x12: ALL=full;') --routing-engine ftree
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel
check "the manual's audit, as printed" manual_audits
if thorough; then
	check "the manual's failing spine, as printed" as_printed topologies.md
fi
check "OpenSM takes a configuration and partitions" takes_configuration
require "a fat tree comes up" comes_up
check "the audit counts the paths that ibtracert finds" agrees_with_ibtracert
check "it sends nothing" wait_for 30 sends_nothing
check "it lists the members of each partition" lists_partitions
check "it shows what a leaf's failure costs, and so does the picture" shows_a_failure
check "it finds one wrong entry in a site's tables" finds_a_wrong_entry
require "OpenSM routes again" softib sm restart --routing-engine ftree --partitions /dev/null
check "exactly the traced ports count a transfer" counters_follow_the_path
check "a transfer survives the loss of its spine's link" transfer_survives
check "down" softib down
finish
