#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same calls of ip, ethtool and sysfs under ib_ipoib and softib_ipoib give the same results.
# options: timeout=240 cpus=1 needs=stock adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

net=/sys/class/net

set_up() {
	start_fabric 2
	write_partitions "red=0x10, ipoib: ALL=full;" "big=0x20, ipoib, mtu=5: ALL=full;"
	start_sm
	modprobe bonding max_bonds=0
}

# show INTERFACE FILE...
show() {
	local file text

	for file in "${@:2}"; do
		read -r text 2>/dev/null <"$net/$1/$file" || text=unreadable
		echo "call: $1/$file is $text"
	done
}

# store INTERFACE FILE VALUE
store() {
	local result=works

	echo "$3" 2>/dev/null >"$net/$1/$2" || result=fails
	echo "call: $3 to $1/$2 $result"
}

# try COMMAND...
try() {
	local result=works

	"$@" >/dev/null 2>&1 || result=fails
	echo "call: $* $result"
}

# links INTERFACE REQUEST...: each "ip link" request, whether it fails, and the settings after it.
# ib_ipoib drops the RTNL while it changes mode, and fails if another task takes it. None can run
# meanwhile on one CPU, beside a real-time priority.
links() {
	local request

	for request in "${@:2}"; do
		echo "call: link $request" >&3
		printf 'link %s\nlink show %s\n' "$request" "$1"
	done 3>&1 >"$TMPDIR/batch"
	{ chrt -f 1 ip -d -o -force -batch "$TMPDIR/batch" 2>"$TMPDIR/errors" || true; } |
		sed -E 's/.*<(NO-CARRIER,)?([^>]*)>.* (mtu [0-9]+) .* (maxmtu.* umcast [0-9]+).*/\2 \3 \4/
			s/,LOWER_UP//'
	sed -n 's/^Command failed.*:/fails: line /p' "$TMPDIR/errors"
}

joined() {
	[ "$(<"$net/$1/operstate")" = up ]
}

# Every order of mode and MTU, through netlink.
modes_and_mtus() {
	local mode mtu requests=()

	for mode in datagram connected datagram; do
		requests+=("set $1 type ipoib mode $mode")
		for mtu in 72 1500 2044 2045 4092 4093 9000 65520 65521 1500; do
			requests+=("set $1 mtu $mtu")
		done
	done
	links "$1" "${requests[@]}" "set $1 mtu 9000 type ipoib mode connected" \
		"set $1 type ipoib umcast 1" "set $1 mtu 4092 type ipoib mode datagram umcast 0"
}

# The same through sysfs, which children made by netlink have only under our module.
files() {
	local value

	for value in connected connected fast datagram; do
		store "$1" mode $value
		show "$1" mode mtu
	done
	for value in 1500 4092 4093; do
		store "$1" mtu $value
		show "$1" mtu
	done
	for value in 1 2 0; do
		store "$1" umcast $value
		show "$1" umcast
	done
	show "$1" type addr_len broadcast flags pkey parent
}

tool_settings() {
	ethtool -i "$1" | grep -E '^(driver|firmware-version)'
	ethtool "$1" | grep -E 'Speed|Duplex|Port|Link detected'
	ethtool -S "$1" | sed -n '1,9s/:.*//p'
	try ethtool -C "$1" rx-usecs 50 rx-frames 16
	try ethtool -C "$1" rx-usecs 65536
	try ethtool -C "$1" tx-usecs 1
	ethtool -c "$1" | grep -v n/a
	try ethtool -K "$1" tso off rx off
	ethtool -k "$1" | grep -E '^(rx-checksumming|tcp-segmentation-offload|scatter-gather)'
	try ethtool -K "$1" tso on rx on
}

children() {
	local value

	for value in 0x8010 0x0010 0x8020 0xffff 0x8000 0 0x10000 red; do
		store ib0 create_child $value
	done
	links c "add link ib0 name c type ipoib pkey 0x10" "del c" \
		"add link ib0 name c type ipoib pkey 0" "add link lo name c type ipoib" \
		"add name c type ipoib" "add link ib0.8010 name c type ipoib" \
		"add link ib0 name c type ipoib pkey 0x10 mode connected umcast 1" \
		"set c type ipoib mode datagram"
	try ip link add link ib0 name kid mtu 9000 type ipoib
	try ip link del kid
	ls $net/ib0{,.8010}/ /sys/class/infiniband/softib0/device/net
	cut -d: -f1,5- $net/ib0{,.8010}/address
	show ib0 dev_id dev_port
}

bonds() {
	try ip link add bond0 type bond mode active-backup
	store ib1 mode connected
	try ip link set ib1 master bond0
	show bond0 type addr_len mtu bonding/slaves bonding/fail_over_mac
	store bond0 mtu 9000
	show ib1 mtu
	try ip link del bond0
	try ip link add bond1 type bond mode balance-rr
	try ip link set ib1 master bond1
	try ip link del bond1
}

# transcribe MODULE
transcribe() {
	local interface

	load_module "$1" send_queue_size=170 recv_queue_size=1 max_nonsrq_conn_qp=8 debug_level=0
	[ "$1" = softib_ipoib ] || assert_refused "Device or resource busy" load_module softib_ipoib
	{
		cat /sys/module/"$1"/parameters/{send_queue_size,recv_queue_size,max_nonsrq_conn_qp}
		children
		for interface in ib0 ib0.8010 c; do
			modes_and_mtus $interface
		done
		files ib0
		files ib0.8010

		ip link set ib0 up
		for interface in ib0 ib0.8010 ib0.8020 c; do
			wait_for 60 joined $interface
			show $interface mtu
			modes_and_mtus $interface
		done
		for interface in ib0 ib0.8020; do
			files $interface
			tool_settings $interface
		done
		ip -0 maddr show dev ib0 | grep -i ff:12:40:1b
		links ib0 "set ib0 vf 0 state enable" "set ib0 txqueuelen 5" "del ib0" "set ib0 down"
		show ib0.8010 flags
		modes_and_mtus ib0
		for interface in 0x8010 0x8030 0x8000; do
			store ib0 delete_child $interface
		done
		bonds
	} >"$OUT/$1.txt"
	ipoib_down
}

same_transcripts() {
	local calls

	diff -u "$OUT/ib_ipoib.txt" "$OUT/softib_ipoib.txt"
	calls=$(grep -c '^call: ' "$OUT/softib_ipoib.txt")
	((calls > 300))
	note "$calls calls compared"
}

require "the fabric comes up" set_up
require "the calls run on ib_ipoib, and ours does not load beside it" transcribe ib_ipoib
require "the calls run on softib_ipoib" transcribe softib_ipoib
check "both give the same results" same_transcripts
check "everything unloads" fabric_down
finish
