# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the verbs and storage tests share.

. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"

config=/sys/kernel/config/softib
kernel_cases=/sys/kernel/debug/softib_test
address0=192.0.2.1
address1=192.0.2.2
softib_parameters=()
strict_seed=0

# counter DEVICE NAME: one of the device's hw_counters, or of its first port's.
counter() {
	local file=/sys/class/infiniband/$1/hw_counters/$2

	[ -e "$file" ] || file=/sys/class/infiniband/$1/ports/1/hw_counters/$2
	# The core's copy of the counters lasts until the next tick.
	nap 0.02
	echo "$(<"$file")"
}

# dma_counter DEVICE NAME
dma_counter() {
	echo "$(<"/sys/class/infiniband/$1/device/strict_dma/$2")"
}

# The default fabric, with a handle on softib1's cable.
verbs_up() {
	fabric_up
	mount_configfs
	mkdir $config/default/softib1/1
}

# lab_up PORTS STRICT [OPENSM-ARGUMENT...]
# Two HCAs with all their ports on one switch. Those that STRICT names have strict DMA, and
# with $strict_seed are strict in all else.
lab_up() {
	local hca port

	load_module softib hcas=0 "${softib_parameters[@]}"
	mount_configfs
	mkdir $config/lab $config/lab/{switch,softib0,softib1}
	echo switch >$config/lab/switch/type
	echo 8 >$config/lab/switch/ports
	echo 1 >$config/lab/switch/live
	for hca in 0 1; do
		echo "$1" >$config/lab/softib$hca/ports
		echo 0 >$config/strict
		if [[ $2 == *softib$hca* ]]; then
			echo 1 >$config/lab/softib$hca/strict_dma
			echo "$strict_seed" >$config/strict
		fi
		echo 1 >$config/lab/softib$hca/live
		for ((port = 1; port <= $1; port++)); do
			echo "$port switch:$((hca * 4 + port))" >$config/lab/softib$hca/connect
		done
		echo softib$hca >$config/lab/softib$hca/device
	done
	load_module softib_umad
	start_opensm "${@:3}"
	wait_for 60 port_active softib0 "$1"
	wait_for 60 port_active softib1 "$1"
	wait_for 60 all_ports_active
}

verbs_down() {
	ipoib_down
	stop_opensm
	unload_modules softib_test
	[ ! -d $config/default/softib1/1 ] || rmdir $config/default/softib1/1
	[ ! -d $config/lab ] || rmdir $config/lab/{softib0,softib1,switch} $config/lab
	fabric_down
}

# addresses_up [MODULE]: ib0 at $address0 and ib1 at $address1.
# The kernel's storage drivers know only the first network namespace, so both are there, and rules
# send what one says to the other over the fabric.
# shellcheck disable=SC2120
addresses_up() {
	local n addresses=("$address0" "$address1")

	need_throwaway_machine
	load_module "${1:-softib_ipoib}"
	modprobe rdma_ucm
	sysctl -q net.ipv4.conf.all.{arp_ignore=1,accept_local=1}
	if [ -z "$(ip rule show priority 100)" ]; then
		ip -batch - <<-END
			rule add priority 100 lookup local
			rule add priority 50 iif lo lookup 50
			rule delete priority 0
		END
	fi
	for n in 0 1; do
		wait_for 30 test -e /sys/class/net/ib$n
		ip -batch - <<-END
			address add ${addresses[n]}/24 dev ib$n
			link set ib$n up
			route add ${addresses[1 - n]} dev ib$n src ${addresses[n]} table 50
		END
	done
	wait_for 60 ping -q -c 1 -W 1 "$address1"
}

# bytes_received DEVICE: from the port's PortCountersExtended.
bytes_received() {
	echo $(($(<"/sys/class/infiniband/$1/ports/1/counters/port_rcv_data") * 4))
}

# crosses BYTES COMMAND...: it succeeds, and at least so many bytes pass between the two HCAs.
crosses() {
	local before=$(($(bytes_received softib0) + $(bytes_received softib1))) moved

	"${@:2}"
	moved=$(($(bytes_received softib0) + $(bytes_received softib1) - before))
	[ "$moved" -ge "$1" ] || fail "only $moved bytes crossed the fabric, not $1"
}

# serve COMMAND...: in the background, until `served` or the end of the case.
serve() {
	timeout $((60 * ${SOFTIB_SLOWDOWN:-1})) "$@" &
	server=$!
	trap 'kill $server 2>/dev/null || :' EXIT
}

served() {
	wait "$server"
	trap - EXIT
}

# cm_listening: whether some program waits for rdma_cm connections.
cm_listening() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}

# The numbers of verbs objects on both HCAs, but for AHs: MADs and IPoIB make those as they go.
object_counts() {
	grep -H . /sys/class/infiniband/softib[01]/hw_counters/{contexts,pds,cqs,qps,srqs,mrs,mws}
}

counts_are() {
	object_counts | diff <(echo "$1") -
}

# run_cases LABEL COMMAND...: reports each case of a kselftest_harness.h program as one of ours.
# shellcheck disable=SC2154
run_cases() {
	local line outcome log='' cases=0 planned=-1 status=0 failures=${KTAP_CNT_FAIL-0}

	while IFS= read -r line; do
		case $line in
		1..*) planned=${line#1..} ;;
		"ok "*)
			outcome=pass
			[[ $line != *"# SKIP"* ]] || outcome=skip
			ktap_result $outcome "$1: ${line#ok * }"
			;;&
		"not ok "*)
			check "$1: ${line#not ok * }" fail "$log"
			;;&
		"ok "* | "not ok "*) log='' cases=$((cases + 1)) ;;
		*) log+=$line$'\n' ;;
		esac
	done < <("${@:2}" 2>&1)
	wait $! || status=$?
	((cases && cases == planned && (!status || KTAP_CNT_FAIL > failures))) ||
		check "$1: ${*:2} runs to its end" fail "${log}status $status, $cases cases"
}

# kernel_case GROUP/CASE
kernel_case() {
	local output

	output=$(busybox cat "$kernel_cases/$1")
	[ "${output##*$'\n'}" = PASS ] || fail "$output"
	[ "$output" = PASS ] || note "${output%$'\n'*}"
}

# run_kernel_cases LABEL GROUP...
run_kernel_cases() {
	local group file

	for group in "${@:2}"; do
		for file in "$kernel_cases/$group"/*; do
			check "$1: $group/${file##*/}" kernel_case "$group/${file##*/}"
		done
	done
}

# with_packets COMMAND...: a capture, even one that nobody reads, selects the packet path.
with_packets() {
	local capture segments packets

	exec {capture}<>/dev/softib_capture
	echo softib1:1 >&$capture
	segments=$(counter softib1 direct_segments)
	packets=$(counter softib1 sent_packets)
	"$@"
	check "all of that went as packets" test "$(counter softib1 direct_segments)" -eq \
		"$segments" -a "$(counter softib1 sent_packets)" -gt "$packets"
	exec {capture}>&-
}

# kernel_memory_on DEVICE: assignments for env that say what the kernel's own QPs use.
kernel_memory_on() {
	local lkey address

	lkey=$(rdma resource show pd dev "$1" | grep -om1 'local_dma_lkey 0x[0-9a-f]*')
	address=$(grep -m1 ' _stext$' /proc/kallsyms)
	# A ConnectX takes physical addresses.
	! on_connectx || address=$(sed -n 's/^ *\([0-9a-f]*\)-.*: Kernel code$/\1/p' /proc/iomem)
	printf '%s\n' "KERNEL_LKEY=${lkey#* }" "KERNEL_ADDRESS=0x${address%% *}"
}

# run_unprivileged PROGRAM [ARGUMENT...]
run_unprivileged() {
	local kernel

	mapfile -t kernel < <(kernel_memory_on softib0)
	run_cases unprivileged as_nobody env "${kernel[@]}" "$@"
}

replug_over_udp() {
	ip link set lo up
	echo 2 >$config/default/sw0/disconnect
	echo "2 udp 127.0.0.1:4792 127.0.0.1:4793" >$config/default/sw0/connect
	echo "1 udp 127.0.0.1:4793 127.0.0.1:4792" >$config/default/softib1/connect
	wait_for 60 all_ports_active
	wait_for 60 smpquery nodeinfo "$(port_lid softib1)"
}

# Leaves softib1 on a UDP cable.
run_forged() {
	local kernel

	require "softib1 moves to a UDP cable" replug_over_udp
	mapfile -t kernel < <(kernel_memory_on softib1)
	run_cases forged env "${kernel[@]}" verbs_forged
}
