#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an administrator's tools, and ours, say of a fabric is what is so.
# options: timeout=300 cpus=1
. "$(dirname "$0")/../cli/lib.sh"

# The attached CAs are softib0 on port 1 and softib1 on port 2.
cat >"$TMPDIR/fabric" <<'EOF'
Switch	4 "S-0200aa0000000100"	# "leaf 1"
[1]	"H-0200aa0000000010"[1]	# "node1" 4xHDR
[2]	"H-0200aa0000000020"[1]	# "node2" 4xHDR
[3]	"H-0200aa0000000030"[1]	# "node3" 4xHDR

Ca	1 "H-0200aa0000000010"	# "node1"
[1]	"S-0200aa0000000100"[1]	# "leaf 1" 4xHDR

Ca	1 "H-0200aa0000000020"	# "node2"
[1]	"S-0200aa0000000100"[2]	# "leaf 1" 4xHDR

Ca	1 "H-0200aa0000000030"	# "node3"
[1]	"S-0200aa0000000100"[3]	# "leaf 1" 4xHDR
EOF

switch_lid() {
	shown '.nodes[0].ports[0].lid'
}

shows() {
	[[ $(softib show) =~ $1 ]]
}

adapters_are_described() {
	assert_eq "$(cat /sys/class/infiniband/softib1/{board_id,hca_type,hw_rev,fw_ver} | xargs)" \
		"softib softib0 0 1.0.0"
	assert_match "$(ibv_devinfo -d softib1)" 'fw_ver:\s*1\.0\.0'
	assert_match "$(ip netns exec softib1 ethtool -i ib1)" 'firmware-version: 1\.0\.0'
	test -c /dev/infiniband/rdma_cm
}

# The core and IPoIB ask the SA as soon as they know its LID, and the port is not yet Active then.
early_queries_are_no_errors() {
	ibqueryerrors
	ip netns exec softib1 ping -c 1 -w 30 10.0.0.1
	stop_our_opensm
	ibportstate -C softib0 "$(switch_lid)" 2 reset
	wait_for 60 grep -q INIT /sys/class/infiniband/softib1/ports/1/state
	assert_fails saquery -C softib1 -t 100 -N
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/counters/port_xmit_discards)" 0
	start_opensm
	wait_for 60 all_ports_active
}

stop_our_opensm() {
	kill -KILL "$(</run/softib/opensm.pid)"
	wait_for 60 process_gone "$(</run/softib/opensm.pid)"
}

errors_have_details() {
	local lid far

	lid=$(switch_lid)
	far=$(shown '.nodes[3].ports[0].lid')
	assert_fails perfquery -C softib0 -t 50 4000 1
	assert_match "$(perfquery -E "$lid" 1)" 'PortDLIDMappingErrors:\.*[1-9]'
	kill -STOP "$(</run/opensm/pid)"
	softib link node3:1 down
	assert_fails perfquery -C softib0 -t 50 "$far" 1
	assert_match "$(perfquery -D "$lid" 3)" 'PortInactiveDiscards:\.*[1-9]'
	softib link node3:1 up
	kill -CONT "$(</run/opensm/pid)"
	# It gives the details of discards the names of those of receive errors.
	assert_match "$(ibqueryerrors --details || true)" \
		'PortXmitDiscards == 1\] \[Port(InactiveDiscards|LocalPhysicalErrors) == 1'
	perfquery -D -R "$lid" 3
	assert_match "$(perfquery -D "$lid" 3)" 'PortInactiveDiscards:\.*0'
}

# retrain SETTING...
retrain() {
	ibportstate -C softib0 "$(switch_lid)" 3 "$@"
	ibportstate -C softib0 "$(switch_lid)" 3 reset
}

a_slow_link_is_shown() {
	shows 'S-0200aa0000000100 "leaf 1":3 - H-0200aa0000000030 "node3":1: 4xHDR, '
	kill -STOP "$(</run/opensm/pid)"
	retrain width 16
	shows '"node3":1: 2xHDR \(could be 4xHDR\)'
	retrain width 2 espeed 30 speed 1
	shows '"node3":1: 4xSDR \(could be 4xHDR\)'
	assert_eq "$(shown '.cables[2] | [.speed, .max_speed]')" '["SDR","HDR"]'
	kill -CONT "$(</run/opensm/pid)"
}

a_standby_is_told_apart() {
	mkdir "$TMPDIR/standby"
	OSM_TMP_DIR=$TMPDIR/standby OSM_CACHE_DIR=$TMPDIR/standby \
		opensm -g "$(port_guid softib1)" -f "$TMPDIR/standby/log" >/dev/null 7>&- &
	trap 'kill -KILL $!' EXIT
	wait_for 60 shows 'softib1, standby subnet manager'
	shows 'softib0, subnet manager'
}

commands_run_side_by_side() {
	local faults

	(for _ in {1..20}; do softib fault softib1:1 --clear; done) &
	faults=$!
	for _ in {1..20}; do
		softib link softib1:1 up
	done
	wait $faults
}

a_stalled_capture_ends() {
	local capture status=0 pipe

	mkfifo "$TMPDIR/pipe"
	exec {pipe}<>"$TMPDIR/pipe"
	softib capture softib1:1 -w "$TMPDIR/pipe" 2>"$TMPDIR/errors" &
	capture=$!
	wait_for 60 grep -q capturing "$TMPDIR/errors"
	ip netns exec softib0 ping -q -c 100 -i 0.01 -w 60 -s 2000 10.0.0.2
	kill $capture
	wait_for 60 process_gone $capture
	wait $capture || status=$?
	assert_eq $status 1
	grep 'nobody reads' "$TMPDIR/errors"
	exec {pipe}>&-
}

a_child_is_not_the_interface() {
	ip -n softib1 link add link ib1 name child type ipoib pkey 0x8010
	ip -n softib1 link set ib1 netns $$
	assert_eq "$(shown '[.nodes[].ports[].interface // empty]')" '["ib0","ib1"]'
}

a_new_name_works() {
	rdma dev set softib1 name mlx5_0
	softib link mlx5_0:1 up
	rdma dev set mlx5_0 name softib1
}

# With its links down, the core does not wait for the SA.
goes_down_without_a_manager() {
	local start=$SECONDS

	stop_opensm
	softib down
	note "down took $((SECONDS - start)) s"
	assert_fails module_loaded softib
}

a_full_run_is_named() {
	unshare -m bash -ec 'mount -t tmpfs -o size=16k tmpfs /run/softib; softib up' \
		2>"$TMPDIR/errors" && fail "up succeeded"
	grep -E 'is full|No space left' "$TMPDIR/errors"
}

require "up" softib up "$TMPDIR/fabric" --hcas 2 --netns
check "adapters have a board, a type and firmware, and there is rdma_cm" adapters_are_described
require "a port that is coming up counts no discards" early_queries_are_no_errors
check "perfquery and ibqueryerrors give the errors' details" errors_have_details
check "links train to 2x and to SDR, and show says so" a_slow_link_is_shown
check "show tells the master from a standby" a_standby_is_told_apart
check "two commands on one port do not disturb each other" commands_run_side_by_side
check "a capture that nobody reads ends at a signal" a_stalled_capture_ends
check "show does not take a P_Key child for the port's interface" a_child_is_not_the_interface
check "a renamed device goes by its new name" a_new_name_works
check "down, with no subnet manager" goes_down_without_a_manager
mkdir -p /run/softib
check "up says that /run is full" a_full_run_is_named
finish
