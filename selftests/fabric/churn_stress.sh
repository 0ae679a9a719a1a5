#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Nodes, cables, faults, captures and sockets come and go under traffic and a sweeping manager.
# options: timeout=2400
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/configfs.sh"

# softib0 reaches softib1 only through what churn() builds.
start() {
	load_module softib
	load_module ib_umad
	ip link set lo up
	start_opensm
	wait_for 60 all_ports_active
	ipoib_up ib_ipoib connected
	echo 2 >$root/default/sw0/disconnect
	mkdir $root/churn
}

bridge() {
	add_node churn/near type=switch ports=4
	add_node churn/far type=switch ports=4
	echo "1 sw0:2" >$root/churn/near/connect
	echo "1 softib1:1" >$root/churn/far/connect
	if ((RANDOM % 2)); then
		echo "2 far:2" >$root/churn/near/connect
	else
		echo "2 udp 127.0.0.1:4792 127.0.0.1:4793" >$root/churn/near/connect
		echo "2 udp 127.0.0.1:4793 127.0.0.1:4792" >$root/churn/far/connect
	fi
}

# Whatever was on the cable is still running when its nodes go.
churn() {
	local round flood

	ip netns exec host0 ping -q -i 0.01 -s 9000 10.0.0.2 >/dev/null 2>&1 &
	flood=$!
	for ((round = 3 + $(volume 150); round > 0; round--)); do
		bridge
		# A manager that is trapped too often stops listening, so it is told.
		kill -HUP "$(</run/opensm/pid)"
		wait_for 60 can_ping 0 1
		exec 3<>/dev/softib_capture
		echo near:2 >&3
		set_cable churn/near/2 drop=$((RANDOM * 3)) corrupt=$((RANDOM * 3)) \
			duplicate=$((RANDOM * 9)) reorder=$((RANDOM * 9)) delay=$((RANDOM * 3))
		nap 0.$((RANDOM % 3))5
		((RANDOM % 2)) || exec 3>&-
		((RANDOM % 2)) || echo down >$root/churn/near/2/link
		rmdir $root/churn/{near/2,near,far}
		exec 3>&-
	done
	kill $flood
}

attach_under_sweeps() {
	local round

	for ((round = 1 + $(volume 100); round > 0; round--)); do
		add_node churn/hca ports=2
		echo "1 sw0:3" >$root/churn/hca/connect
		echo "2 sw0:4" >$root/churn/hca/connect
		echo extra >$root/churn/hca/device
		nap 0.$((RANDOM % 3))
		rmdir $root/churn/hca
	done
}

traffic_returns() {
	echo "2 softib1:1" >$root/default/sw0/connect
	wait_for 60 can_ping 0 1
}

unload() {
	rmdir $root/churn
	fabric_down
}

require "the fabric comes up" start
check "switches and cables go with faults, captures and packets on them" churn
check "HCAs are attached and removed while the manager works on them" attach_under_sweeps
check "traffic returns" traffic_returns
check "unloads" unload
check "checkers" assert_checkers_clean
finish
