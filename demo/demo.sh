#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What `make demo` runs in its guest. selftests/demo/demo_test.sh checks the output.
set -e -o pipefail
# shellcheck source=selftests/lib/lib.sh
. "${SELFTESTS:-$(dirname "$0")/../selftests}/lib/lib.sh"

section() {
	printf '\n== %s ==\n' "$1"
}

show() {
	printf '\n# %s\n' "$1"
	eval "$1"
}

# serve PORT NAMESPACE COMMAND: in the background, until the client has finished.
serve() {
	printf '\n# %s &' "$3"
	eval "$3" >/dev/null &
	wait_for 60 port_listening "$1" "$2"
}

# between_hcas COMMAND [DEVICE-PREFIX]
between_hcas() {
	serve 18515 "" "$1 -d ${2:-softib}1"
	show "$1 -d ${2:-softib}0 localhost"
	wait $!
}

connected_mode() {
	local n

	for n in 0 1; do
		show "ip -n softib$n link set ib$n type ipoib mode connected"
		show "ip -n softib$n link set ib$n mtu 65520"
	done
	show "ip -n softib0 -d link show ib0"
	wait_for 60 ip netns exec softib0 ping -c 1 -W 1 -Mdo -s 65492 10.0.0.2 >/dev/null
	show "ip netns exec softib0 ping -c 3 -i 0.2 -Mdo -s 65492 10.0.0.2"
}

section "A fabric on Linux $(uname -r), with no hardware"
show "softib up --netns"
show "lsmod | grep -E '^(softib|ib_umad|ib_ipoib)'"

section "OpenSM has discovered it and assigned LIDs"
show "ibstat | grep -E '^CA|State|Base lid|SM lid|Link layer'"
show "ibnetdiscover | grep -E '^(Switch|Ca|\[)'"

section "The node table arrives from the SA by RMPP"
show "saquery -N | grep -E 'NodeRecord|\.lid|\blid|node_type|NodeDescription'"

section "IP over InfiniBand, in connected mode"
connected_mode
serve 5201 softib1 "ip netns exec softib1 iperf3 -s -1"
show "ip netns exec softib0 iperf3 -c 10.0.0.2 -t 1"
wait $!

section "Verbs programs, between the two HCAs"
between_hcas "ibv_rc_pingpong -c -e"
between_hcas "ibv_ud_pingpong -c -e"
between_hcas "ib_write_bw -F -s 1048576 -n 500"

section "A kernel MR that starts 6 KiB into an 8 KiB scatterlist entry, read from the other HCA"
load_module softib_test
show "cat /sys/kernel/debug/softib_test/map_sg/offset_read"
rmmod softib_test

section "Down"
show "softib down"
show "lsmod | grep softib || echo 'no softib module is loaded'"

section "Four hosts of a fat tree, and a pulled cable"
show "softib generate fat-tree --radix 4 --hosts 4 | softib up - --hosts --hcas 4"
show "softib exec node001 -- ssh node003 'uname -n; ibstat -l'"
show "softib link leaf01:3 down && softib wait"
show "softib exec node001 -- ping -c 1 -w 30 node003-ib"
show "softib down"

if ! modinfo mlx5_ib &>/dev/null; then
	section "This kernel has no mlx5_ib, and so no ConnectX"
	exit
fi
section "The same on two ConnectX-5, which the stock mlx5 driver and libmlx5 serve"
show "softib up --adapter connectx --netns"
show "ibstat | grep -E '^CA|CA type|State|Base lid'"
show "saquery -N | grep -E 'NodeRecord|NodeDescription'"
connected_mode
between_hcas "ibv_rc_pingpong -c -e -n 100" mlx5_
between_hcas "ib_write_bw -F -s 1048576 -n 100" mlx5_
show "softib down"
