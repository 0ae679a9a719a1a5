#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Verbs clients, objects and HCAs that go away under traffic, and rdma_rxe as a neighbour.
# options: timeout=900

. "$(dirname "$0")/programs.sh"

connect_cycles() {
	local left batch

	for ((left = $(volume 2000); left > 0; left -= batch)); do
		batch=$((left < 100 ? left : 100))
		run_ucmatose $batch
	done
}

removal_under_a_live_client() {
	local node=$config/default/softib0 client start milliseconds

	stop_opensm
	verbs_churn outlive >"$TMPDIR/client" &
	client=$!
	wait_for 60 grep -q running "$TMPDIR/client"
	start=${EPOCHREALTIME/./}
	echo >"$node/device"
	milliseconds=$(((${EPOCHREALTIME/./} - start) / 1000))
	wait $client
	note "removal under a live client took $milliseconds ms"
	assert_prompt_removal $milliseconds

	echo softib0 >"$node/device"
	start_opensm
	wait_for 60 all_ports_active
	verbs_churn mix 1
}

add_rxe() {
	modprobe -a rdma_rxe dummy
	ip link add rxe_base up type dummy
	ip address add 198.51.100.1/24 dev rxe_base
	rdma link add rxe0 type rxe netdev rxe_base
}

both_work() {
	verbs_churn mix 1
	serve ibv_rc_pingpong -d rxe0 -g 1 -e -n 10
	wait_for 30 port_listening 18515
	timeout 60 ibv_rc_pingpong -d rxe0 -g 1 -e -n 10 127.0.0.1
	served
}

# Its unloading would take every device with its driver id, so it is refused while we have any.
rxe_beside_us() {
	both_work
	rdma link delete rxe0
	ip link delete rxe_base
	assert_fails rmmod rdma_rxe
	verbs_churn mix 1
	verbs_down
	rmmod rdma_rxe
}

rxe_loaded_second() {
	add_rxe
	rxe_beside_us
}

rxe_loaded_first() {
	add_rxe
	verbs_up
	rxe_beside_us
}

require "fabric comes up" verbs_up
require "IPoIB comes up" addresses_up
check "$(volume 2000) connections made and ended" connect_cycles
require "IPoIB unloads" unload_modules softib_ipoib
baseline=$(object_counts)
run_cases teardown verbs_teardown
check "no object is left" wait_for 30 counts_are "$baseline"
check "an HCA is removed under a live client" removal_under_a_live_client
require "rdma_rxe loaded after us" rxe_loaded_second
check "rdma_rxe loaded before us" rxe_loaded_first
check "checkers" assert_checkers_clean
finish
