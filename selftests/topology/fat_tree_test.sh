#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Routing on fat trees: the manual's worked example, and OpenSM's configuration.
# options: timeout=400
# shellcheck disable=SC2317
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

worked_example() {
	counters_follow_the_path
	transfer_survives
}

as_printed() {
	run_as_printed "$SOFTIB_TOP/Documentation/topologies.md"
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
check "the manual's example, as printed" as_printed
check "exactly the traced ports count a transfer, which survives its spine's link" \
	with_fabric worked_example "$example" --attach host1,host8 --routing-engine ftree
check "OpenSM takes a configuration and partitions" takes_configuration
finish
