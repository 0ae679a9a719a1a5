# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# What a fabric costs while it does nothing.

context_switches() {
	awk '$1 == "ctxt" { print $2 }' /proc/stat
}

idle_switch_rate() {
	local before

	before=$(context_switches)
	sleep 2
	calculate "($(context_switches) - $before) / 2"
}

# Without OpenSM, whose timers and sweeps are its own.
measure_idle() {
	need_fabric
	ipoib_up softib_ipoib connected
	stop_opensm
	sleep 3
	for _ in "${rounds[@]}"; do
		sample idle softib idle_switch_rate
	done
	need_no_fabric
	sleep 1
	for _ in "${rounds[@]}"; do
		sample idle unloaded idle_switch_rate
	done
}

# memory_of_each COUNT COMMAND...
memory_of_each() {
	local before

	before=$(kernel_memory)
	"${@:2}" >/dev/null
	calculate "($(kernel_memory) - $before) / $1"
}

attach_hcas() {
	local node

	for node in $(seq -f "/sys/kernel/config/softib/bench/h%g" "$1"); do
		mkdir -p "$node"
		echo 1 >"$node/live"
		echo softib%d >"$node/device"
	done
}

hold_qps() {
	local ready

	exec {ready}< <(hold_qps_bench softib0 "$1" 128)
	echo $! >"$TMPDIR/holder"
	read -r _ <&"$ready"
}

# ping_pairs FIRST LAST COUNT: from each of the hosts FIRST to LAST to every later one.
ping_pairs() {
	local from to

	for ((from = $1; from <= $2; from++)); do
		for ((to = from + 1; to < $3; to++)); do
			wait_for 60 can_ping $from $to -s 60000 -M "do"
		done
	done
}

measure_memory() {
	local hcas=6

	need_no_fabric
	fabric_up softib_umad hcas=$hcas
	sample memory.qp softib memory_of_each 1000 hold_qps 1000
	kill "$(<"$TMPDIR/holder")"
	wait_for 60 process_gone "$(<"$TMPDIR/holder")"

	mount_configfs
	sample memory.hca softib memory_of_each 16 attach_hcas 16
	rmdir /sys/kernel/config/softib/bench/{h*,}

	# An interface fills its shared receive ring for its first peer; ipoib_up has filled two.
	# A connection carries traffic one way, so each further pair of interfaces makes two.
	ipoib_up softib_ipoib connected
	sample memory.ring softib memory_of_each $((hcas - 2)) ping_pairs 0 0 $hcas
	sample memory.connection softib memory_of_each $(((hcas - 1) * (hcas - 2))) \
		ping_pairs 1 $hcas $hcas
	need_no_fabric
}
