#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An HCA comes and goes while the core's MAD layer is answering queries for it.
# options: timeout=300 cpus=2
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../fabric/configfs.sh"

attachment=$root/default/softib1/device

start() {
	load_module softib
	load_module softib_umad
	# At the lowest priority, the core's receive handler is often held up halfway.
	echo 19 >/sys/bus/workqueue/devices/ib-comp-unb-wq/nice
}

received_more_than() {
	[ "$(hca_counter softib1 port_rcv_packets)" -gt "$1" ]
}

cycles() {
	local flood round

	smp_flood &
	flood=$!
	for ((round = 0; round < 20; round++)); do
		wait_for 60 received_more_than $(($(hca_counter softib1 port_rcv_packets) + 200))
		echo >$attachment
		echo softib1 >$attachment
	done
	kill $flood
	wait $flood || assert_eq $? 143
}

# The core says so when it has a response to send and has freed the means.
no_response_came_late() {
	assert_eq "$(dmesg | grep -c 'Unable to find port agent' || true)" 0
}

require "the modules load" start
check "the HCA is detached and attached under a flood of SMPs" cycles
check "the core never answers without its agents" no_response_came_late
check "the HCA answers afterwards" smpquery -C softib0 -t 20000 -D nodeinfo 0,1,2
check "unloads" fabric_down
finish
