# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the ConnectX share.
. "${BASH_SOURCE[0]%/*}/../hosts/lib.sh"

devices=/sys/class/infiniband

# port_counter DEVICE FILE
port_counter() {
	# The core's copy of the counters lasts until the next tick.
	nap 0.02
	echo "$(<"$devices/$1/ports/1/$2")"
}

# receives DEVICE BYTES COMMAND...: it succeeds, and so many bytes come in by that port meanwhile.
receives() {
	local before moved

	before=$(port_counter "$1" counters/port_rcv_data)
	"${@:3}"
	moved=$((4 * ($(port_counter "$1" counters/port_rcv_data) - before)))
	((moved >= $2)) || fail "$1 received only $moved bytes, not $2"
}

# between CLIENT-DEVICE SERVER-DEVICE PROGRAM [ARGUMENT...]: a pingpong, or one of perftest.
between() {
	local server limit=(timeout $((60 * SOFTIB_SLOWDOWN)))

	"${limit[@]}" "${@:3}" -d "$2" >/dev/null &
	server=$!
	wait_for 60 port_listening 18515
	"${limit[@]}" "${@:3}" -d "$1" 127.0.0.1 || { kill $server && false; }
	wait $server
}

# pings NAMESPACE ADDRESS [OPTION...]: in the end.
pings() {
	wait_for 60 ip netns exec "$1" ping -q -c 1 -W 2 "${@:3}" "$2"
}

# rebind PCI-ADDRESS
rebind() {
	echo "$1" >/sys/bus/pci/drivers/mlx5_core/unbind
	echo "$1" >/sys/bus/pci/drivers/mlx5_core/bind
}
