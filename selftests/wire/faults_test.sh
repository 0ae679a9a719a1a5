#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Faults and counters, exactly: once the fabric is up, nothing sends but the test.
# options: timeout=240
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../fabric/configfs.sh"

cable=default/softib1/1
switch_lid=3

# By hand, and with each HCA as its own manager, so that the IB core's SA queries stay off the wire.
quiet_fabric() {
	local port_info=0x15 state

	load_module softib
	load_module ib_umad
	fabric_smp set 0 $port_info 1 16=00010001
	fabric_smp set 0,1,2 $port_info 1 16=00020002
	fabric_smp set 0,1 $port_info 0 16=0003
	fabric_smp set 0,1 0x12 0 6=0003
	fabric_smp set 0,1 0x19 0 1=010200
	for state in 03 04; do
		fabric_smp set 0 $port_info 1 32=$state
		fabric_smp set 0,1 $port_info 1 32=$state
		fabric_smp set 0,1 $port_info 2 32=$state
		fabric_smp set 0,1,2 $port_info 1 32=$state
	done
	assert_eq "$(fabric_probe -n 3)" "0 1 2"
}

# probe SETTING... -- PROBE-ARGUMENT...: sets $got to the numbers that arrive under those faults.
probe() {
	mend_cable $cable
	while [ "$1" != -- ]; do
		set_cable $cable "$1"
		shift
	done
	got=$(fabric_probe "${@:2}")
	read -ra numbers <<<"$got"
}

seeded_loss() {
	local first

	probe drop=100000 seed=7 -- -n 400
	((${#numbers[@]} > 335 && ${#numbers[@]} < 385))
	first=$got
	probe drop=100000 seed=7 -- -n 400
	assert_eq "$got" "$first"
	probe drop=100000 seed=8 -- -n 400
	[ "$got" != "$first" ]
	probe drop=1000000 -- -n 10
	assert_eq "$got" ""
}

independent_hits() {
	local first

	probe drop=100000 seed=7 -- -n 400
	first=$got
	probe drop=100000 duplicate=300000 seed=7 -- -n 400
	[ "$got" != "$first" ]
	assert_eq "$(printf '%s\n' "${numbers[@]}" | uniq | xargs)" "$first"
}

# lost_of COUNT SETTING: how many of so many datagrams do not reach softib1's port whole.
lost_of() {
	local before

	mend_cable $cable
	set_cable $cable seed=1 "$2"
	before=$(hca_counter softib1 port_rcv_packets)
	fabric_probe -n "$1" -e 0 >/dev/null
	echo $(($1 - $(hca_counter softib1 port_rcv_packets) + before))
}

# The margins are four standard deviations. A datagram has 784 bits, so 7.5% have an error.
rates() {
	local lost

	lost=$(lost_of 20000 drop=10000)
	((lost > 144 && lost < 256)) || fail "$lost were dropped"
	lost=$(lost_of 20000 ber=100000000000000)
	set_cable $cable ber=0
	((lost > 1358 && lost < 1658)) || fail "$lost had bit errors"
}

both_directions() {
	mend_cable $cable
	set_cable default/softib0/1 drop=1000000
	assert_silent fabric_probe -n 10
	assert_fails smpquery -C softib0 -t 50 -D nodedesc 0,1
	mend_cable default/softib0/1
}

corruption() {
	local errors

	probe corrupt=250000 seed=1 -- -n 400 -s 1000
	errors=$(hca_counter softib1 port_rcv_errors)
	((errors > 60))
	assert_eq $((errors + ${#numbers[@]})) 400
	mend_cable $cable
	assert_eq "$(counter $switch_lid 2 PortRcvErrors)" 0
	assert_match "$(ibqueryerrors --skip-sl -C softib0 -t 20000 || true)" "PortRcvErrors == $errors"
	perfquery -C softib0 -t 20000 -R "$(port_lid softib1)" 1
	assert_eq "$(hca_counter softib1 port_rcv_errors)" 0
}

duplication() {
	probe duplicate=1000000 -- -n 3
	assert_eq "$got" "0 0 1 1 2 2"
}

# A packet that waits too long to be overtaken goes on in order, so only most pairs swap.
reordering() {
	probe reorder=1000000 -- -n 101 -e 101
	[ "$got" != "$(echo {0..100})" ]
	assert_eq "$(printf '%s\n' "${numbers[@]}" | sort -n | xargs)" "$(echo {0..100})"
}

delay() {
	local before

	probe delay=20000 -- -n 50 -e 50
	assert_eq "$got" "$(echo {0..49})"

	before=$(hca_counter softib1 port_rcv_packets)
	probe delay=60000000 -- -n 5
	assert_eq "$got" ""
	mend_cable $cable
	assert_eq $(($(hca_counter softib1 port_rcv_packets) - before)) 5
}

full_cable() {
	probe delay=60000000 -- -n 8200
	mend_cable $cable
	assert_eq "$(counter $switch_lid 2 PortXmitDiscards)" 8
}

# 20 writes of 16 packets. Each packet has 24 bytes around its 4096, and the first 16 more.
counts_writes() {
	local packets words server

	perfquery -C softib1 -t 20000 -R $switch_lid 1
	ib_write_bw -d softib1 -s 65536 -n 20 -m 4096 -u 24 -F >/dev/null &
	server=$!
	wait_for 60 port_listening 18515
	packets=$(hca_counter softib1 port_rcv_packets)
	words=$(hca_counter softib1 port_rcv_data)
	ib_write_bw -d softib0 -s 65536 -n 20 -m 4096 -u 24 -F 127.0.0.1 >/dev/null
	wait $server
	assert_eq $(($(hca_counter softib1 port_rcv_packets) - packets)) 320
	assert_eq $(($(hca_counter softib1 port_rcv_data) - words)) $((20 * (16 * 4120 + 16) / 4))
	assert_match "$(perfquery -C softib1 -t 20000 -x $switch_lid 1)" 'PortRcvPkts:\.+320'$'\n'
}

counts_on_packet_path() {
	set_cable $cable delay=1
	counts_writes
}

# 2,400 full packets are more than the ring holds.
slow_reader() {
	local before size dropped

	mend_cable $cable
	exec 3<>/dev/softib_capture
	echo sw0:2 >&3
	before=$(hca_counter softib1 port_rcv_packets)
	fabric_probe -n 2400 -s 4096 -e 0
	assert_eq $(($(hca_counter softib1 port_rcv_packets) - before)) 2400

	echo stop >&3
	size=$(wc -c <&3)
	dropped=$(<$root/$cable/capture_dropped)
	((dropped > 0))
	assert_eq "$size" $((24 + (2400 - dropped) * (32 + 4096 + 34)))
}

unload_in_flight() {
	probe delay=60000000 reorder=500000 -- -n 100
	rmdir $root/default/*/*/
	fabric_down
}

require "the fabric comes up" quiet_fabric
check "counters are exact on the direct path" counts_writes
check "and the same on the packet path" counts_on_packet_path
check "loss has its rate, and repeats by seed" seeded_loss
check "one setting does not change the victims of another" independent_hits
check "a fault hits management and data, leaving a port too" both_directions
check "corruption is never delivered, and counts where it is received" corruption
check "rare losses and bit errors have their rates" rates
check "duplication" duplication
check "reordering loses nothing" reordering
check "delay keeps order, and clearing it delivers what is in flight" delay
check "a full cable discards, and counts" full_cable
check "a capture's reader that stalls costs counted records, and no traffic" slow_reader
check "unloads with packets in flight" unload_in_flight
finish
