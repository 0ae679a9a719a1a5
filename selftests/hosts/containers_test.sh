#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What container runtimes need: exclusive mode.
# options: timeout=240 append="ib_core.netns_mode=0"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

in_netns() {
	ip netns exec "softib$1" "${@:2}"
}

namespaces_get_their_hcas() {
	softib up --netns
	assert_silent ls /sys/class/infiniband
	assert_eq "$(in_netns 1 ibstat -l)" softib1
	in_netns 1 saquery -N
	in_netns 0 ping -q -c 1 -w 30 10.0.0.2
	in_netns 1 rping -s -a 10.0.0.2 -C 3 &
	wait_for 30 in_netns 0 rping -c -a 10.0.0.2 -C 3
	assert_match "$(in_netns 0 cat /dev/infiniband/umad1 2>&1 || true)" 'not permitted'
}

has_interface() {
	ip "${@:2}" link show "$1" >/dev/null 2>&1
}

# The core's MAD handler is busy with queries as the device leaves and arrives.
moves_under_traffic() {
	local lid round rounds=1

	! thorough || rounds=5
	lid=$(shown '.nodes[2].ports[0].lid')
	in_netns 0 ping -q -i 0.005 10.0.0.2 >/dev/null 7>&- &
	in_netns 0 bash -c "while :; do ibnetdiscover; perfquery -t 20 $lid; done" &>/dev/null 7>&- &
	ip netns attach home $$
	for ((round = 0; round < rounds; round++)); do
		in_netns 1 rdma dev set softib1 netns home
		wait_for 30 has_interface ib1
		rdma dev set softib1 netns softib1
	done
	pkill -KILL --ns "$(</run/softib/opensm.pid)" --nslist net -x 'ping|bash'
	ip netns delete softib1
	wait_for 30 test -e /sys/class/infiniband/softib1
	wait_for 30 has_interface ib1
	softib wait
	saquery -N
	ip addr add 10.0.0.2/24 dev ib1
	ip link set ib1 up
	ping -q -c 1 -w 30 10.0.0.1
	softib down
}

require "up --netns gives each namespace its HCA" namespaces_get_their_hcas
check "an HCA moves there and back under traffic, and outlives its namespace" moves_under_traffic
finish
