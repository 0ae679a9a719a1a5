#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Host 0 spreads four peers over four CPUs, and its queues can be changed under traffic.
# options: timeout=300 cpus=4 adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

tracing=/sys/kernel/tracing
peers=(1 2 3 4)
packets=20

# on_one_cpu COMMAND...: QEMU can crash a kernel that patches its code while other CPUs run it.
on_one_cpu() {
	echo 0 | tee /sys/devices/system/cpu/cpu[1-9]*/online >/dev/null
	"$@"
	echo 1 | tee /sys/devices/system/cpu/cpu[1-9]*/online >/dev/null
}

set_events() {
	echo "$@" >$tracing/set_event
}

set_up() {
	(($(nproc) >= 4)) || skip "it needs four CPUs"
	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	echo 0 >$tracing/tracing_on
	on_one_cpu set_events net:napi_gro_receive_entry net:net_dev_start_xmit
	start_fabric 5
	start_sm
	start_hosts connected recv_queue_size=32
	on 0 ethtool -L ib0 combined 4
}

# current -l|-g FIELD
current() {
	on 0 ethtool "$1" ib0 | awk -v field="$2:" '$1 == field { value = $2 } END { print value }'
}

shared_rings() {
	rdma resource show srq dev softib0 | awk '/softib_ipoib/ { n++ } END { print n + 0 }'
}

rings_come_with_peers() {
	local n

	assert_eq "$(shared_rings)" 0
	for n in "${peers[@]}"; do
		reaches "$n" 0 9000
		assert_eq "$(shared_rings)" "$n"
	done
}

# Packets go both ways with each peer in turn, into $TMPDIR/traceN.
trace_peers() {
	local n

	for n in "${peers[@]}"; do
		reaches "$n" 0 9000
		echo >$tracing/trace
		echo 1 >$tracing/tracing_on
		on "$n" ping -q -A -c $packets -W 60 -s 9000 10.0.0.1 >/dev/null
		echo 0 >$tracing/tracing_on
		cat $tracing/trace >"$TMPDIR/trace$n"
	done
}

# Prints, for each peer, the CPUs that received its packets and the queues that sent the answers.
places() {
	trace_peers
	awk '/dev=ib0 .* len=90/ {
		if (/napi_gro/) match($0, /\[[0-9]+\]/); else match($0, /queue_mapping=[0-9]+/)
		print substr($0, RSTART, RLENGTH), FILENAME }' "$TMPDIR"/trace? | sort -u
}

# assert_spread COUNT: each peer has one CPU and one queue, and there are COUNT of each.
assert_spread() {
	local places

	places=$(places)
	echo "$places"
	assert_eq "$(wc -l <<<"$places")" 8
	assert_eq "$(grep '^\[' <<<"$places" | cut -d' ' -f1 | uniq | wc -l)" "$1"
	assert_eq "$(grep ^queue <<<"$places" | cut -d' ' -f1 | uniq | wc -l)" "$1"
}

# Records the locks that IPoIB and the HCA's driver take.
probe_locks() {
	local function name size address ours='' hca=softib

	! on_connectx || hca=mlx5_ib
	[[ $(uname -m) = x86_64 && -e $tracing/kprobe_events ]] || skip "it needs kprobes on x86-64"
	for function in _raw_spin_lock{,_bh,_irq,_irqsave} mutex_lock; do
		echo "p:locks/$function $function lock=\$arg1 caller=\$stack0"
	done >$tracing/kprobe_events
	while read -r name size _ _ _ address _; do
		[[ $name != "$hca" && $name != softib_ipoib ]] ||
			printf -v ours '%s(caller >= %s && caller < %#x)' "${ours:+$ours || }" \
				"$address" $((address + size))
	done </proc/modules
	echo "$ours" >$tracing/events/locks/filter
}

# Prints how many locks were taken for each packet of every peer.
common_locks() {
	trace_peers
	awk -v packets=$packets '/ lock=/ && ++taken[FILENAME, $(NF - 1)] == packets &&
		++peers[$(NF - 1)] == 4 { common++ } END { print common + 0 }' "$TMPDIR"/trace?
}

# With one channel, the peers share its CQ and its ring, which shows that the probes work.
no_common_lock() {
	on 0 ethtool -L ib0 combined 4
	probe_locks
	on_one_cpu set_events 'locks:*'
	assert_eq "$(common_locks)" 0
	on 0 ethtool -L ib0 combined 1
	(($(common_locks) > 0))
	on_one_cpu set_events
	echo >$tracing/kprobe_events
}

two_channels() {
	on 0 ethtool -L ib0 combined 2
	assert_eq "$(current -l Combined)" 2
	assert_spread 2
	assert_eq "$(shared_rings)" 2
}

wrong_sizes() {
	local setting

	for setting in "-L ib0 combined "{0,17} "-L ib0 other 0" "-G ib0 "{rx,tx}" "{1,8193}; do
		# shellcheck disable=SC2086
		assert_fails on 0 ethtool $setting
	done
	assert_eq "$(current -l Combined) $(current -g RX) $(current -g TX)" "2 32 128"
}

# flow FROM TO: datagrams that may be lost, but not damaged or reordered, until the file is gone.
flow() {
	while [ -e "$TMPDIR/flowing" ]; do
		exchange "$1" "$2" -l -b -w 200 -n 100 100 9000 >/dev/null
	done
}

changes_under_traffic() {
	local setting pid flows=() flaps

	stop_opensm
	flaps=$(attribute 0 carrier_changes)
	: >"$TMPDIR/flowing"
	flow 0 1 &
	flows+=($!)
	flow 2 0 &
	flows+=($!)
	for setting in "-L ib0 combined 3" "-G ib0 rx 512 tx 2" "-G ib0 rx 8 tx 512"; do
		stream_arrives 0 3 &
		# shellcheck disable=SC2086
		on 0 ethtool $setting
		wait $!
	done
	rm "$TMPDIR/flowing"
	for pid in "${flows[@]}"; do
		wait "$pid"
	done
	assert_eq "$(current -l Combined) $(current -g RX) $(current -g TX)" "3 8 512"
	assert_eq "$(attribute 0 carrier_changes)" "$flaps"
	counter_is 0 link_resets -eq 0
	reaches 4 0 $max_connected
}

changes_while_down() {
	start_sm
	ip -n host0 link set ib0 down
	on 0 ethtool -L ib0 combined 1
	on 0 ethtool -G ib0 rx 32
	ip -n host0 link set ib0 up
	reaches 1 0 9000
	reaches 2 0 9000
	assert_eq "$(shared_rings)" 1
}

require "the interfaces come up" set_up
check "a channel gets its ring with its first peer" rings_come_with_peers
check "four peers are received on four CPUs, and sent to through four queues" assert_spread 4
check "ethtool -L deals the peers out again" two_channels
check "wrong sizes are refused and change nothing" wrong_sizes
check "ethtool -L and -G keep the order and the carrier, and need no SA" changes_under_traffic
check "they also work while the interface is down" changes_while_down
check "there is no lock that all four take for each packet" no_common_lock
check "everything unloads" fabric_down
finish
