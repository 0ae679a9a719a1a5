#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The time and the kernel memory of many HCAs, each in a network namespace of its own.
# options: timeout=900 memory=2048 needs=stock once append="slub_debug=- page_poison=0"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

# measure OPTION HCAS COMMAND...: sets cost[HCAS]. The command checks the fabric.
measure() {
	local before start up

	before=$(kernel_memory)
	start=$SECONDS
	softib up "$1" --hcas "$2" >/dev/null
	up=$((SECONDS - start))
	cost[$2]=$(($(kernel_memory) - before))
	"${@:3}"
	start=$SECONDS
	softib down
	note "$1, $2 HCAs: up $up s, $((cost[$2] / 1024)) MiB, down $((SECONDS - start)) s"
}

hosts_talk() {
	on "host$1" saquery -N >/dev/null
	on host0 ping -q -c 1 -w 30 "host$1-ib"
}

# 36 hosts need more neighbours than the kernel's table holds by default.
all_talk() {
	local host

	softib up --hosts --hcas 36 >/dev/null
	for host in host{0..35}; do
		# shellcheck disable=SC2016
		on "$host" bash -ec 'for to in 10.{255,0}.0.{1..36}; do echo >/dev/udp/$to/9; done'
	done
	assert_fails grep 'table overflow' <(dmesg)
	(($(awk 'NR == 2 { print "0x" $1 }' /proc/net/stat/arp_cache) > 1024))
	softib down
	assert_eq "$(</proc/sys/net/ipv4/neigh/default/gc_thresh3)" 1024
}

hosts_are_linear() {
	local hcas cost=()

	for hcas in 16 32 64; do
		measure --hosts $hcas hosts_talk $((hcas - 1))
	done
	((cost[64] <= 5 * cost[16]))
}

each_namespace_has() {
	assert_eq "$(ip netns exec softib1 ls /sys/class/infiniband | wc -l)" "$1"
	ip netns exec softib0 ping -q -c 1 -w 30 10.0.0.2
}

shared_mode_copies_devices() {
	local cost=()

	measure --netns 8 each_namespace_has 8
	measure --netns 32 each_namespace_has 32
}

exclusive_mode_is_linear() {
	local cost=()

	wait_for 60 rdma system set netns exclusive
	measure --netns 8 each_namespace_has 1
	measure --netns 128 each_namespace_has 1
	((cost[128] <= 20 * cost[8]))
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel veth bridge
check "36 hosts all talk" all_talk
check "memory grows linearly with the number of hosts" hosts_are_linear
check "in shared mode, the core copies each HCA into each namespace" shared_mode_copies_devices
check "in exclusive mode, --netns is linear too" exclusive_mode_is_linear
finish
