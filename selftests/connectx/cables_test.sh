#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A ConnectX on a paced fabric, and across a UDP cable to a machine with the stock modules.
# options: guests=2 timeout=400 thorough
. "$(dirname "$0")/lib.sh"

# At this pace the link carries 10 Mbit/s, so 20 messages of 64 KiB cannot take under a second.
is_paced() {
	local mbps

	softib up --adapter connectx --pace 10000
	mbps=$(receives mlx5_1 $((20 << 16)) between mlx5_0 mlx5_1 ib_write_bw -F -s 65536 -n 20 -N |
		awk '$1 == 65536 { print $4 * 8.4 }')
	note "$mbps Mbit/s on a link of 10"
	awk "BEGIN { exit !($mbps > 0 && $mbps < 11) }"
	softib down
}

# plug_in LOCAL REMOTE IPOIB-ADDRESS UP-OPTION...
plug_in() {
	softib up --adapter connectx --hcas 1 "${@:4}"
	softib cable sw0:36 --local "$1:4792" --remote "$2:4792"
	ip link set ib0 type ipoib mode connected
	ip link set ib0 mtu 65520 up
	ip address add "$3/24" dev ib0
}

join() {
	peer plug_in "$PEER_ADDR" "$LOCAL_ADDR" 10.0.0.2 --no-sm --ulp stock
	plug_in "$LOCAL_ADDR" "$PEER_ADDR" 10.0.0.1
	peer wait_for 60 port_active mlx5_0
}

serve() {
	"$@" >/dev/null 2>&1 &
	wait_for 60 port_listening 18515
}

# across PROGRAM
across() {
	peer serve "$1" -F -s 65536 -n 20
	timeout $((60 * SOFTIB_SLOWDOWN)) "$1" -F -s 65536 -n 20 "$PEER_ADDR"
}

check "a paced link holds it back" is_paced
require "two machines join" join
check "IPoIB" receives mlx5_0 65492 wait_for 120 ping -q -c 1 -W 2 -Mdo -s 65492 10.0.0.2
check "RDMA READ" receives mlx5_0 $((20 << 16)) across ib_read_bw
check "the peer goes down" peer softib down
check "down" softib down
finish
