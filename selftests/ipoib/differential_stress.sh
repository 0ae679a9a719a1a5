#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each disturbance, on ib_ipoib and on softib_ipoib, in both modes. Pings stop no longer on ours.
# options: timeout=1500 needs=stock once adapter=softib,connectx
# shellcheck disable=SC2317
. "$(dirname "$0")/ipoib.sh"

# Seconds. A module that has not recovered within the first has an outage of that length.
patience=20
tolerance=2
# After so long, a neighbour probe makes either module look the path up again.
path_age=6

probe_again() {
	nap $path_age
	ip -n host1 neigh flush dev ib1
	nap 2
}

flap() {
	cable 2 link down
	wait_for 60 has_no_carrier 2
	cable 2 link up
}

# The pings go to a healthy peer meanwhile.
dead_peer() {
	reaches 1 3
	cable 3 link down
	on 1 bash -c 'for _ in {1..300}; do echo >/dev/udp/10.0.0.4/9; read -rt 0.01 <>/dev/ptmx; done' ||
		true
}

dead_sm() {
	stop_opensm
	probe_again
}

restarted_sm() {
	stop_opensm
	start_sm
	probe_again
}

busy_sm() {
	stop_opensm
	busy_sa >"$TMPDIR/requests" 7>&- &
	echo $! >/run/opensm/pid
	wait_for 60 grep -q ready "$TMPDIR/requests"
	probe_again
}

new_lid() {
	local lid=$(($(port_lid softib2) + 10))

	stop_opensm
	printf '%s %#06x %#06x\n' "$(port_guid softib2)" $lid $lid >/run/opensm/guid2lid
	start_sm
	wait_for 60 lid_is softib2 $lid
}

pkey_is() {
	[ "$(<"/sys/class/infiniband/softib2/ports/1/pkeys/0")" = "$1" ]
}

# The peer is a limited member for a while.
new_pkey() {
	echo "Default=0x7fff, ipoib: ALL=full, $(port_guid softib2)=limited;" >"$partitions"
	reread_partitions
	wait_for 60 pkey_is 0x7fff
	write_partitions
	reread_partitions
	wait_for 60 pkey_is 0xffff
}

answered_since() {
	awk -F '[][]' -v since="$1" '/bytes from/ && $2 > since { found = 1 } END { exit !found }' \
		"$TMPDIR/pings"
}

# outage MODULE MODE DISTURBANCE: the longest time without an answer, in milliseconds.
outage() {
	local pinger

	ipoib_up "$1" "$2"
	reaches 1 2
	nsenter --net=/run/netns/host1 ping -D -i 0.1 10.0.0.3 >"$TMPDIR/pings" 2>&1 &
	pinger=$!
	wait_for 60 answered_since 0
	"$3" >&2
	# What the disturbance causes may come a moment later.
	nap 1
	wait_for $patience answered_since "$EPOCHREALTIME" || true
	kill $pinger
	awk -F '[][]' -v end="$EPOCHREALTIME" '
		function until(time) { if (last && time - last > most) most = time - last; last = time }
		/bytes from/ { until($2) }
		END { until(end); print int(most * 1000) }' "$TMPDIR/pings"

	cable 3 link up
	[[ $3 != dead_sm && $3 != busy_sm ]] || { stop_opensm && start_opensm -P "$partitions"; }
	wait_for 60 all_ports_active
	wait_for 60 saquery -N >/dev/null
	ipoib_down
}

# compare MODE DISTURBANCE
compare() {
	local ours stock

	stock=$(outage ib_ipoib "$@")
	ours=$(outage softib_ipoib "$@")
	note "$1, $2: $ours ms; ib_ipoib $stock ms"
	((ours < patience * 1000 && ours <= stock + tolerance * 1000 * ${SOFTIB_SLOWDOWN:-1}))
}

require "the fabric comes up" start_fabric 4
require "OpenSM starts" start_sm
for disturbance in flap dead_peer dead_sm restarted_sm busy_sm new_lid new_pkey; do
	for mode in datagram connected; do
		check "$mode mode: ${disturbance/_/ }" compare $mode $disturbance
	done
done
check "everything unloads" fabric_down
finish
