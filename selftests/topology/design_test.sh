#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# OpenSM routes each generated design with the engine that was made for it, and the audit agrees.
# options: timeout=240 cpus=1
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"
. "$SELFTESTS/cli/lib.sh"

# The query to the last CA is routed by LID, there and back.
is_routed_by() {
	local last

	softib wait
	assert_eq "$(audited '[.engine, .pairs > 0, .unreachable_pairs, .credit_loops]')" \
		"[\"$1\",true,0,[]]"
	# Its cache has the old cabling, there is no QoS policy, and the trap that announces it
	# may arrive before it knows its own port.
	assert_silent sed -n '/ERR \(7518\|AC01\|7504\|3809\)/d; /ERR/p' /run/softib/opensm.log
	last=$(shown '.nodes[-1] | [.ports[0].lid, .description]')
	smpquery nodedesc "$(jq '.[0]' <<<"$last")" | grep -F "$(jq -r '.[1]' <<<"$last")"
}

comes_up() {
	softib generate fat-tree --radix 4 --levels 3 | softib up - --routing-engine ftree
	is_routed_by ftree
}

restarts_with() {
	softib sm restart --routing-engine "$1"
	is_routed_by "$1"
}

# becomes ENGINE DESIGN...
becomes() {
	softib sm stop
	softib generate "${@:2}" | softib apply - >/dev/null
	restarts_with "$1"
}

needs_new_sls() {
	softib link group02-sw01:1 down
	as_nobody softib wait
	fails_with 'dfsssp has given .* run "sudo softib wait"' as_nobody softib audit
	softib audit | grep -x 'no credit loops'
	assert_eq "$(audited .credit_loops)" '[]'
	softib link group02-sw01:1 up
	softib wait
	assert_eq "$(audited .credit_loops)" '[]'
}

# ibdmchk_agrees ENGINE HAS-LOOPS. ibdmchk crashes as it exits.
ibdmchk_agrees() {
	local report found=false status=0

	shown '.nodes[] | select(.id == "torus-0-0-0").guid' | xargs >"$TMPDIR/root"
	softib sm restart --routing-engine "$1" \
		--sm-config <(printf 'log_flags 0x43\nroot_guid_file %s\n' "$TMPDIR/root")
	wait_for 30 test -s /run/softib/opensm-subnet.lst
	report=$(stdbuf -oL ibdmchk -s /run/softib/opensm-subnet.lst -f /run/softib/opensm.fdbs \
		-m /run/softib/opensm.mcfdbs) || true
	assert_match "$report" 'no credit loops found|Found credit loop'
	[[ $report == *'no credit loops found'* ]] || found=true status=1
	assert_eq $found "$2"
	assert_eq "$(audited '[.engine, .credit_loops != []]' $status)" "[\"$1\",$2]"
	assert_match "$report" "Scanned:$(audited .pairs $status) CA to CA paths"
	softib sm restart --sm-config /dev/null
}

keeps_its_options() {
	softib sm restart --sm-config <(echo sm_priority 9) --partitions <(echo 'p=0x12: ALL=full;')
	restarts_with minhop
	assert_match "$(sminfo)" 'priority 9'
	grep -x 0x8012 /sys/class/infiniband/softib1/ports/1/pkeys/*
	softib sm restart --partitions /dev/null
	assert_fails grep -x 0x8012 /sys/class/infiniband/softib1/ports/1/pkeys/*
}

waits_for_a_manager() {
	softib sm stop
	assert_fails pgrep -x -r R,S,D opensm
	fails_with 'after 0 s, no subnet manager' softib wait --timeout 0
	softib sm restart
	kill -STOP "$(</run/softib/opensm.pid)"
	softib link softib1:1 down
	fails_with 'has not seen the last change' softib wait --timeout 0
	softib link softib1:1 up
	fails_with 'link in .* is not Active' softib wait --timeout 1
	kill -CONT "$(</run/softib/opensm.pid)"
	softib wait
	all_ports_active
}

require "ftree routes a fat tree of three levels" comes_up
if thorough; then
	for engine in minhop updn dfsssp; do
		check "so does $engine, after a restart" restarts_with $engine
	done
	check "ftree: three levels, partly filled" becomes ftree fat-tree --radix 4 --hosts 9
	check "ftree: oversubscribed" becomes ftree fat-tree --radix 6 --oversubscribe 2 --hosts 10
	check "torus-2QoS: 4x4" becomes torus-2QoS torus --size 4x4 --hosts 16
fi
check "dfsssp: a dragonfly" becomes dfsssp dragonfly --groups 4 --switches 2 --hosts 16
check "the audit needs root only for SLs that have changed" needs_new_sls
check "torus-2QoS: 5x3x2" becomes torus-2QoS torus --size 5x3x2 --hosts 30
if thorough; then
	for engine in lash nue; do
		check "$engine: the same torus" restarts_with $engine
	done
	check "ibdmchk agrees on a torus with credit loops" ibdmchk_agrees minhop true
	check "and on one without" ibdmchk_agrees updn false
fi
check "ftree: rails" becomes ftree rail --hosts 3 --rails 2
check "a restart keeps the options that it is not given" keeps_its_options
check "wait says what is missing" waits_for_a_manager
check "down" softib down
finish
