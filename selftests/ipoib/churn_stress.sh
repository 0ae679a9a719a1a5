#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Settings, children, connections and whole interfaces come and go under traffic.
# options: timeout=1500 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"
. "$(dirname "$0")/noise.sh"

set_up() {
	start_fabric 2
	write_partitions "red=0x10, ipoib: ALL=full;"
	start_sm
	start_hosts connected recv_queue_size=8
	add_child 1 10 mode connected
	reaches 0 1 $max_connected
}

random_command() {
	local modes=(datagram connected) mtus=(68 1280 2044 9000 65520) group=$((RANDOM % 8))

	case $((RANDOM % 12)) in
	0 | 1) echo "link set ib0 type ipoib mode ${modes[RANDOM % 2]}" ;;
	2) echo "link set ib0 mtu ${mtus[RANDOM % 5]}" ;;
	3) printf '%s\n' "link set ib0 down" "link set ib0 up" ;;
	4) printf '%s\n' "link add link ib0 name p10 up type ipoib pkey 0x10" \
		"addr add 10.10.0.1/24 dev p10" ;;
	5) echo "link del p10" ;;
	6 | 7) echo "addr add 239.1.1.$group/32 dev ib0 autojoin" ;;
	8) echo "addr del 239.1.1.$group/32 dev ib0" ;;
	9) echo "neigh flush dev ib0" ;;
	10) echo "link set ib0 type ipoib umcast $((RANDOM % 2))" ;;
	11) echo "link set p10 type ipoib mode ${modes[RANDOM % 2]}" ;;
	esac
}

# Short batches catch joins and connections half made. Some commands fail, as they should.
change_settings() {
	local round n

	start_noise
	for ((round = $(volume 100); round; round--)); do
		for ((n = RANDOM % 4; n >= 0; n--)); do
			random_command
		done >"$TMPDIR/batch"
		ip -n host0 -force -batch "$TMPDIR/batch" 2>/dev/null || true
		case $((RANDOM % 4)) in
		0) on 0 ethtool -L ib0 combined $((1 + RANDOM % $(nproc))) ;;
		1) on 0 ethtool -G ib0 rx $((2 + RANDOM % 64)) tx $((2 + RANDOM % 256)) ;;
		esac
		nap_between 0 50
	done
	stop_noise
	set_mode connected 0
	ip -n host0 link set ib0 mtu 65520
	ip -n host0 route flush cache
	reaches 0 1 $max_connected
	reaches 1 0 $max_connected
}

# sysfs_churn FILE VALUE FILE VALUE: until the interface is gone.
sysfs_churn() {
	while [ -e /sys/class/net/ib0 ]; do
		echo "$2" >"/sys/class/net/ib0/$1" || true
		echo "$4" >"/sys/class/net/ib0/$3" || true
	done 2>/dev/null
}

# Each change of mode closes the connection, and each ping needs a new one.
reconnects() {
	local round before

	before=$(kernel_memory)
	for ((round = $(volume 400); round; round--)); do
		ip -n host0 -batch - <<<"link set ib0 type ipoib mode datagram"
		wait_for 60 counter_is 0 tx_connections -eq 0
		set_mode connected 0
		pings 0 10.0.0.2 -W 60 -M "do" -s 30000
	done
	wait_for 60 counter_is 1 rx_connections -eq 1
	note "kernel memory grew by $(($(kernel_memory) - before)) KiB"
	on_debug_kernel || [ $(($(kernel_memory) - before)) -lt 8192 ]
}

# The ageing timers fire about when the next packet, or the interface's end, comes.
timers() {
	local round

	echo 1 | tee $parameters/{idle_timeout,path_lifetime}
	for ((round = $(volume 8); round; round--)); do
		reaches 0 1 $max_connected
		nap_between 950 1050
		((RANDOM % 4)) || bounce $((RANDOM % 2))
	done
}

unloads_under_traffic() {
	local round

	for ((round = $(volume 10); round; round--)); do
		start_noise
		ipoib_down
		stop_noise
		start_hosts connected recv_queue_size=8 "srq=$((round % 2))"
		reaches 0 1 $max_connected
	done
	ipoib_down
}

removal_under_sysfs_writers() {
	local round

	load_module softib_ipoib recv_queue_size=8
	for ((round = $(volume 10); round; round--)); do
		ip link set ib0 up
		sysfs_churn create_child 0x8010 delete_child 0x8010 &
		sysfs_churn mode connected mode datagram &
		nap_between 0 300
		echo >"$nodes/softib0/device"
		wait
		attach_hca softib0
	done
}

require "the interfaces come up" set_up
check "modes, MTUs, queues, groups and children change under traffic" change_settings
check "connections are made again and again, in flat memory" reconnects
check "timers fire as peers are used and interfaces go down" timers
check "the module unloads under traffic, with either kind of ring" unloads_under_traffic
check "an HCA is removed while its sysfs files are written" removal_under_sysfs_writers
check "everything unloads" fabric_down
check "the checkers are clean" assert_checkers_clean
finish
