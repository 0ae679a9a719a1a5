#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our driver here and the stock ib_ipoib in another guest, with a cable between them.
# options: guests=2 timeout=240 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

# start_side IPOIB-MODULE N: one HCA, cabled to the other guest, as host N.
start_side() {
	load_softib hcas=1
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
	echo "8 udp $LOCAL_ADDR:4792 $PEER_ADDR:4792" >/sys/kernel/config/softib/default/sw0/connect
	load_module "$1" recv_queue_size=64
	ip link set ib0 name "ib$2"
	move_to_host "ib$2" "$2"
	ip -n "host$2" addr add "fd00::$(($2 + 1))/64" dev "ib$2" nodad
}

set_up() {
	local other

	peer start_side ib_ipoib 1 &
	other=$!
	start_side softib_ipoib 0
	load_module softib_umad
	wait $other
	start_opensm
	reaches 0 1
}

serve_tcp() {
	on 1 iperf3 -s -D
	wait_for 60 port_listening 5201 host1
}

# interoperate OUR-MODE STOCK-MODE
interoperate() {
	local sent received size=$max_datagram

	set_mode "$1" 0
	peer set_attribute 1 mode "$2"
	[ "$1$2" != connectedconnected ] || size=$max_connected
	reaches 0 1
	sent=$(counter 0 tx_connected)
	received=$(counter 0 rx_connected)

	reaches 0 1 $size
	peer reaches 1 0 $size
	wait_for 60 pings 0 10.0.0.2 -s 60000
	wait_for 60 pings 0 fd00::2 -s 60000
	[ "$1" != "$2" ] || on 0 iperf3 -c 10.0.0.2 -n 1M --bidir

	# Each side's mode decides how it sends.
	counter_is 0 tx_connected "$([ "$1" = connected ] && echo -gt || echo -eq)" "$sent"
	counter_is 0 rx_connected "$([ "$2" = connected ] && echo -gt || echo -eq)" "$received"
	counter_is 0 rx_errors -eq 0
}

stock_restarts() {
	peer bounce 1
	reaches 0 1 $max_connected
}

ours_restarts() {
	bounce 0
	peer reaches 1 0 $max_connected
}

ours_resizes() {
	on 0 ethtool -G ib0 rx 128 tx 64
	peer reaches 1 0 $max_connected
}

both_down() {
	peer fabric_down
	fabric_down
}

require "the two drivers find each other" set_up
require "the other guest serves TCP" peer serve_tcp
for ours in datagram connected; do
	for stock in datagram connected; do
		if [ $ours = $stock ] || thorough; then
			check "ours in $ours mode, ib_ipoib in $stock mode" interoperate $ours $stock
		fi
	done
done
check "we reconnect after ib_ipoib restarts" stock_restarts
check "ib_ipoib reconnects after we restart" ours_restarts
check "ib_ipoib reconnects after we replace our rings" ours_resizes
check "everything unloads" both_down
finish
