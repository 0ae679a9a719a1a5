#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=1800
# Links flap and OpenSM restarts under verbs, IPoIB and RMPP traffic at once.
. "$(dirname "$0")/traffic.sh"

switch=/sys/kernel/config/softib/default/sw0

# Most flaps cut into the recovery from the one before.
flap_links() {
	local left port

	mount_configfs
	mkdir "$switch"/{1,2}
	for ((left = $1; left > 0; left--)); do
		port=$((RANDOM % 2 + 1))
		echo down >"$switch/$port/link"
		nap_between 1 100
		echo up >"$switch/$port/link"
		nap_between 1 500
		((left % 20 != 1)) || recovers
	done
	rmdir "$switch"/{1,2}
}

recovers() {
	wait_for 120 all_ports_active
	traffic_flows
}

subnet_is_up() {
	grep -qs 'SUBNET UP' /run/opensm/log
}

restart_opensm() {
	local left

	for ((left = $1; left > 0; left--)); do
		stop_opensm
		rm -f /run/opensm/log
		start_opensm
		nap_between 1 999
		((left % 2 == 0)) || wait_for 120 subnet_is_up
		((left % 4 != 1)) || recovers
	done
}

flaps=$(volume 200)
restarts=$(volume 20)
require "traffic flows" system_up
require "$flaps link flaps" flap_links "$flaps"
require "$restarts OpenSM restarts" restart_opensm "$restarts"
check "no byte was wrong, and everything unloads" system_down
check "the checkers are clean" assert_checkers_clean
finish
