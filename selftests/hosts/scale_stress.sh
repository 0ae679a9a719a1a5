#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The time and the kernel memory of 16, 32 and 64 hosts.
# options: timeout=900 memory=2048 needs=stock once append="slub_debug=- page_poison=0"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

memory_is_linear() {
	local hosts before start up cost=()

	for hosts in 16 32 64; do
		before=$(kernel_memory)
		start=$SECONDS
		softib up --hosts --hcas $hosts >/dev/null
		up=$((SECONDS - start))
		cost[hosts]=$(($(kernel_memory) - before))
		on host$((hosts - 1)) saquery -N >/dev/null
		on host0 ping -q -c 1 -w 30 host$((hosts - 1))-ib
		start=$SECONDS
		softib down
		note "$hosts hosts: up $up s, $((cost[hosts] / 1024)) MiB, down $((SECONDS - start)) s"
	done
	((cost[64] <= 5 * cost[16]))
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel veth bridge
check "memory grows linearly with the number of hosts" memory_is_linear
finish
