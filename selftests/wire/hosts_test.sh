#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Two guests and a UDP cable over 1500-byte Ethernet: our umad and IPoIB here, the stock ones there.
# options: guests=2 timeout=500
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../fabric/configfs.sh"

# prepare UMAD IPOIB ADDRESS, on either guest
prepare() {
	mount_configfs
	load_module softib hcas=1
	load_module "$1"
	load_module "$2"
	load_module rdma_ucm
	echo connected >/sys/class/net/ib0/mode
	ip -batch - <<-EOF
		addr add $3/24 dev ib0
		link set ib0 mtu 65520 up
	EOF
}

plug() {
	softib cable sw0:2 --local "$1:4792" --remote "$2:4792"
}

big_ping() {
	ping -q -c 1 -W 2 -Mdo -s 65492 "$1" >/dev/null
}

join() {
	peer prepare ib_umad ib_ipoib 10.0.0.2 &
	prepare softib_umad softib_ipoib 10.0.0.1
	wait $!
	plug "$LOCAL_ADDR" "$PEER_ADDR"
	peer plug "$PEER_ADDR" "$LOCAL_ADDR"
}

pings() {
	wait_for 120 big_ping 10.0.0.2
	peer wait_for 60 big_ping 10.0.0.1
}

sa_lists_all() {
	[ "$(saquery -t 5000 -N | grep -c NodeRecord)" = 4 ]
}

in_background() {
	"$@" </dev/null >/dev/null 2>&1 &
}

rping_once() {
	timeout 60 rping -c -a 10.0.0.2 -C 5 -S 20000 -V
}

traffic() {
	pings
	wait_for 60 sa_lists_all
	peer wait_for 60 sa_lists_all
	peer in_background rping -s -a 10.0.0.2 -C 5 -S 20000 -V
	wait_for 60 rping_once
	peer in_background ib_write_bw -s 65536 -n 50 -u 20 -F
	peer wait_for 60 port_listening 18515
	assert_match "$(ib_write_bw -s 65536 -n 50 -u 20 -F "$PEER_ADDR")" '65536 +50 '
}

manager_here() {
	start_opensm
	traffic
}

pull_and_replace() {
	ip link set eth0 down
	wait_for 60 udp_cable_is sw0:2 down
	peer wait_for 60 udp_cable_is sw0:2 down
	assert_fails big_ping 10.0.0.2
	ip link set eth0 up
	pings
}

# The fabric is down when this manager starts, so all that follows is its work.
manager_there() {
	stop_opensm
	softib cable sw0:2 --clear
	peer wait_for 60 udp_cable_is sw0:2 down
	plug "$LOCAL_ADDR" "$PEER_ADDR"
	peer start_opensm
	traffic
}

unload() {
	peer fabric_down
	wait_for 60 udp_cable_is sw0:2 down
	fabric_down
}

require "both guests plug in a cable" join
check "with OpenSM here: ping at 65492 bytes, saquery, rping and ib_write_bw" manager_here
check "the link goes down when the network does, and traffic returns with it" pull_and_replace
if thorough; then
	check "the same traffic after replugging, with OpenSM there" manager_there
fi
check "both unload" unload
finish
