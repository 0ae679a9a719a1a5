#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An HCA comes and goes while the core's MAD layer is answering queries for it.
# options: timeout=300 cpus=2 adapter=softib,connectx
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../fabric/configfs.sh"

attachment=$root/default/softib1/device

start() {
	load_softib
	load_module softib_umad
}

received_more_than() {
	[ "$(hca_counter softib1 port_rcv_packets)" -gt "$1" ]
}

cycles() {
	local flood round rounds=5

	! thorough || rounds=20
	# Beside the highest priority, the core's receive handler is often held up halfway.
	renice -n -20 -p $BASHPID >/dev/null
	smp_flood &
	flood=$!
	for ((round = 0; round < rounds; round++)); do
		wait_for 60 received_more_than $(($(hca_counter softib1 port_rcv_packets) + 200))
		echo >$attachment
		attach_hca softib1
	done
	kill $flood
	wait $flood || assert_eq $? 143
}

# The core says so when it has a response to send and has freed the means.
no_response_came_late() {
	dmesg >"$TMPDIR/log"
	assert_fails grep 'Unable to find port agent' "$TMPDIR/log"
}

# The device appears in sysfs before the core adds its clients, whose threads a dying task cannot
# start. The HCA must end up whole, or gone.
killed_while_attaching() {
	local writer round

	for ((round = 0; round < 5; round++)); do
		echo >$attachment
		echo softib1 >$attachment &
		writer=$!
		until [[ -e /sys/class/infiniband/softib1 || ! -e /proc/$writer ]]; do :; done
		kill -KILL $writer || true
		wait $writer || true
		[ -e /sys/class/infiniband/softib1 ] || echo softib1 >$attachment
		smpquery -C softib1 -t 20000 -D nodeinfo 0,1
	done
}

require "the modules load" start
check "the HCA is detached and attached under a flood of SMPs" cycles
# mlx5 lets the core respond before it has the means, and names its devices itself.
on_connectx || check "the core never answers without its agents" no_response_came_late
check "the HCA answers afterwards" smpquery -C softib0 -t 20000 -D nodeinfo 0,1,2
on_connectx || check "an attach that is killed leaves no half of an HCA" killed_while_attaching
check "unloads" fabric_down
finish
