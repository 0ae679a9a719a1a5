#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Switches and agents, under OpenSM and the stock ib_umad, and then under a manager that errs.
# options: timeout=300
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/configfs.sh"

#   softib0 -1 [ left ] 2===2 [ right ] 1- softib1        ports 2 and 3 in parallel
#   LID 1       LID 10  4     4  LID 20  5   LID 2
#                        dual          router             LIDs 30 and 31; LID 40
left=0,1
right=0,1,2
log=/run/opensm/log
port_info=0x15
pkey_table=0x16
sl_to_vl=0x17
linear_table=0x19
multicast_table=0x1b

build() {
	load_module softib hcas=0
	load_module ib_umad
	add_node t/left type=switch ports=7 device_id=0xc738 "address=0 0 10"
	add_node t/right type=switch ports=5 enhanced_port0=1 "address=0 0 20"
	add_node t/a "address=1 0 1"
	add_node t/b "address=1 0 2"
	add_node t/dual ports=2 "address=1 0 30" "address=2 0 31"
	add_node t/router type=router "address=1 0 40"
	for cable in "1 a:1" "2 right:2" "3 right:3" "4 dual:1 2xHDR" "6 left:7 4xFDR10"; do
		echo "$cable" >$root/t/left/connect
	done
	for cable in "1 b:1" "4 dual:2 12xDDR" "5 router:1 4xNDR"; do
		echo "$cable" >$root/t/right/connect
	done
	echo softib0 >$root/t/a/device
	echo softib1 >$root/t/b/device
}

# OpenSM has read port 4 as Down when it first sends through port 5, where that packet is held up.
# With no periodic sweeps, only a trap can tell it of the link.
link_trains_during_the_first_sweep() {
	add_node t/slow
	echo "5 slow:1" >$root/t/left/connect
	set_cable t/left/4 link=down
	set_cable t/left/5 delay=60000000
	exec 3<>/dev/softib_capture
	echo left:5 >&3
	start_opensm -s 0 -t 20000 3>&-
	head -c 100 <&3 >/dev/null
	exec 3>&-
	set_cable t/left/4 link=up
	mend_cable t/left/5
	wait_for 30 all_cables_active
	contains $log "num:128"
	stop_opensm
	rmdir $root/t/{slow,left/5}
	rm $log
}

# With the default one, the partitions fill a port's table.
manager_starts() {
	local pkey

	for pkey in {1..127}; do
		echo "p$pkey=$pkey: ALL_CAS=full;"
	done >"$TMPDIR/partitions"
	start_opensm -P "$TMPDIR/partitions"
	wait_for 60 contains $log "SUBNET UP"
	assert_eq "$(cat /sys/class/infiniband/softib1/ports/1/pkeys/* | sort -u | grep -vc 0x0000)" 128
	stop_opensm
	rm $log
	start_opensm
	wait_for 60 contains $log "SUBNET UP"
	all_cables_active
}

ask() {
	smpquery -C softib0 -t 20000 "$@"
}

delivers() {
	[ "$(fabric_probe -w 1 -e 1)" = 0 ]
}

discovery() {
	local found

	found=$(ibnetdiscover -C softib0 -t 20000)
	assert_match "$found" '"right" enhanced port 0 lid 20'
	assert_match "$found" '"dual" lid 30 2xHDR'
	assert_match "$found" '"dual" lid 31 12xDDR'
	assert_match "$found" '"router" lid 40 4xNDR'
	assert_match "$found" '"left" lid 10 4xFDR10'
	has "port right:0" state=active
	assert_eq "$(grep -c ERR $log)" 0
}

routes_of_every_kind() {
	assert_match "$(ask nodeinfo 31)" 'LocalPort:\.+2'
	assert_match "$(ask -D nodedesc $right,5)" router
	assert_match "$(ask -c nodedesc 20 0,4)" dual
	assert_match "$(ask -c nodedesc 10 0,3,1)" '\.b$'
	assert_fails smpquery -C softib0 -t 50 -D nodedesc $left,4,2
	(($(counter 30 1 VL15Dropped) > 0))
	(($(counter 40 1 PortRcvPkts -x) > 0))
}

rerouting() {
	local port

	for port in 2 3; do
		set_cable t/left/$port link=down
		wait_for 60 delivers
		set_cable t/left/$port link=up
		wait_for 60 all_cables_active
	done
	contains $log "num:128"
	assert_eq "$(counter 20 2 LinkDownedCounter)" 1
}

port_events() {
	local events=$TMPDIR/events watcher

	ibv_asyncwatch -d softib1 >"$events" &
	watcher=$!
	wait_for 60 contains "$events" "async event FD"
	ibportstate -C softib0 -t 20000 20 1 disable
	wait_for 60 contains "$events" IBV_EVENT_PORT_ERR
	assert_match "$(ask portinfo 20 1)" 'PhysLinkState:\.+Disabled'
	ibportstate -C softib0 -t 20000 20 1 enable
	wait_for 60 contains "$events" IBV_EVENT_PORT_ACTIVE
	kill $watcher
}

description_trap() {
	echo -n "a new name" >/sys/class/infiniband/softib1/node_desc
	wait_for 60 contains $log "num:144"
	wait_for 60 sa_knows_new_name
}

sa_knows_new_name() {
	[ "$(saquery -C softib0 -t 20000 -O 2)" = "a new name" ]
}

mkey() {
	fabric_smp set $right,5 $port_info 0 0=0000000000000077 34=80
	assert_fails smpquery -C softib0 -t 50 -D nodeinfo $right,5
	assert_match "$(ask -y 0x77 -D portinfo $right,5)" 'MkeyViolations:\.+[1-9]'
	MKEY=0x77 fabric_smp set $right,5 $port_info 0 0=0000000000000000 34=00
	wait_for 60 contains $log "num:256"
}

trap_repression() {
	local listener

	fabric_smp trap 128 >"$TMPDIR/trap" &
	listener=$!
	wait_for 60 contains "$TMPDIR/trap" listening
	set_cable t/left/6 link=down
	wait $listener
	contains "$TMPDIR/trap" "from LID 10"
}

# lost LID PORT COUNTER REASON PROBE-ARGUMENT...: three datagrams go missing, there and for that.
lost() {
	local before

	before=$(counter "$1" "$2" "$3")
	echo >/sys/kernel/tracing/trace
	fabric_probe -n 3 -e 0 "${@:5}"
	assert_eq "$(($(counter "$1" "$2" "$3") - before))" 3
	assert_eq "$(grep -c "port $2: .*$4" /sys/kernel/tracing/trace)" 3
}

# Everything goes by port 2 from here on.
take_over() {
	wait_for 60 delivers
	stop_opensm
	fabric_smp set $left $linear_table 0 2=02 20=02
	fabric_smp set $right $linear_table 0 1=02 10=02
	[ -e /sys/kernel/tracing/trace ] || mount -t tracefs none /sys/kernel/tracing
	echo 1 >/sys/kernel/tracing/events/softib/softib_drop/enable
	assert_eq "$(fabric_probe -n 3 -e 3)" "0 1 2"
}

wrong_tables() {
	lost 10 1 PortRcvSwitchRelayErrors "no route" -l 5
	lost 10 1 PortRcvSwitchRelayErrors "no route" -l 0xbfff
	fabric_smp set $left $linear_table 0 5=04 6=05
	lost 30 1 PortRcvErrors "not this port's" -l 5
	lost 10 5 PortXmitDiscards "not Active" -l 6
}

loops() {
	fabric_smp set $left $linear_table 0 7=02
	fabric_smp set $right $linear_table 0 7=03
	lost 10 3 PortRcvSwitchRelayErrors loop -l 7

	# Each turn now doubles the packets.
	set_cable t/left/3 duplicate=1000000
	fabric_probe -e 0 -l 7
	mend_cable t/left/3
	contains /sys/kernel/tracing/trace "too many copies"
	echo >/sys/kernel/tracing/trace
	fabric_smp set $left $multicast_table 0 2=000c
	fabric_smp set $right $multicast_table 0 2=000c
	fabric_probe -e 0 -l 0xc001
	assert_eq "$(grep -c "to 49153: forwarding loop" /sys/kernel/tracing/trace)" 2
}

multicast() {
	fabric_probe -e 0 -l 0xc022
	fabric_smp set $left $multicast_table 1 4=0016
	fabric_smp set $right $multicast_table 1 4=0006
	assert_eq "$(fabric_probe -n 2 -e 2 -l 0xc022)" "0 1"
	assert_eq "$(hca_counter softib1 multicast_rcv_packets)" 2
	assert_eq "$(counter 30 1 PortMulticastRcvPkts -x)" 2
}

lanes_and_mtu() {
	fabric_smp set $left $sl_to_vl 0x102 0=07f0
	assert_eq "$(fabric_probe -e 1 -S 1)" 0
	lost 10 2 PortXmitDiscards "no operational VL" -S 2
	fabric_smp set $left $port_info 2 36=30
	assert_eq "$(fabric_probe -e 1 -s 1024)" 0
	lost 10 2 PortXmitDiscards MTU -s 1028
}

partition_enforcement() {
	fabric_smp set $right $pkey_table 0x10000 0=8001
	lost 20 1 PortXmitConstraintErrors P_Key
	fabric_smp set $right $pkey_table 0x10000 0=7fff
	assert_eq "$(fabric_probe -e 1)" 0

	# The query has to pass the same port, so it comes after the repair.
	fabric_smp set $left $pkey_table 0x10000 0=7fff
	fabric_probe -n 3 -e 0
	fabric_smp set $left $pkey_table 0x10000 0=ffff
	assert_eq "$(counter 10 1 PortRcvConstraintErrors)" 3
}

slower_link() {
	fabric_smp set $right $port_info 1 29=01 35=02 63=1e
	fabric_smp set $right 0xff90 1 11=00
	fabric_smp set $right $port_info 1 33=20
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/rate)" "5 Gb/sec (1X DDR)"
}

back_to_back() {
	echo 1 >$root/t/a/disconnect
	echo 1 >$root/t/b/disconnect
	echo "1 b:1" >$root/t/a/connect
	start_opensm
	wait_for 60 all_ports_active
	wait_for 60 delivers
}

tear_down() {
	remove_group t
	fabric_down
}

require "switches, a two-port CA and a router are built" build
require "a link that trains during the first sweep becomes Active" link_trains_during_the_first_sweep
require "OpenSM brings them up, with 128 P_Keys or with one" manager_starts
check "ibnetdiscover sees their LIDs and rates" discovery
check "agents answer by LID, directed and combined routes" routes_of_every_kind
check "a link that goes down is trapped and routed around" rerouting
check "disabling a port gives its peer's client events" port_events
check "a new description is trapped, and reaches the SA" description_trap
check "a wrong M_Key is refused, counted and trapped" mkey
require "traffic flows with the manager gone" take_over
check "a trap repeats until it is repressed" trap_repression
check "wrong tables lose packets, counted and explained" wrong_tables
check "forwarding loops end" loops
check "multicast follows its table" multicast
check "SL-to-VL maps and MTUs apply" lanes_and_mtu
check "switch ports enforce partitions" partition_enforcement
check "a link retrains to what is enabled" slower_link
check "two CAs work back to back" back_to_back
check "unloads" tear_down
finish
