#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A paced fabric under real programs. scheduler_unit.c has the shares, and the benchmark the rates.
# options: timeout=400 cpus=1 once
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/../cli/lib.sh"
. "$(dirname "$0")/lib.sh"

divisor=$((10000 * SOFTIB_SLOWDOWN))
forever=(ib_send_bw -e -s 32768 -n 1000000)

resent() {
	sed '/^0$/d' /sys/class/infiniband/*/ports/1/hw_counters/{retransmit,ack_timeout}
}

comes_up() {
	# ss loads modules that stay, and that must not count as left behind.
	port_listening 1 || true
	remember_state
	paced_up $divisor "$examples/victim.topo" --netns
	assert_eq "$(shown .pace.divisor)" $divisor
}

incast_stalls_upstream_and_loses_nothing() {
	flow far hot ib_write_bw -s 65536 -n 25
	flow near1 hot ib_send_bw -e -s 65536 -n 25
	flow hot near2 ib_read_bw -e -s 65536 -n 25
	await_flows
	has_counted PortXmitWait near1 1
	has_counted PortXmitWait left 8
	assert_eq "$(port_counter PortXmitWait right 2) $(port_counter PortXmitWait victim 1)" "0 0"
	assert_eq "$(port_counter PortXmitDiscards right 255)" 0
	assert_silent resent
	[ "$(port_counter XmtDataSL0 far 1 -X)" -gt $((25 * 65536 / 4)) ]
	[ "$(port_counter RcvDataSL0 hot 1 -S)" -gt $((50 * 65536 / 4)) ]
	assert_eq "$(port_counter XmtDataSL1 far 1 -X)" 0
}

names_the_links() {
	assert_match "$(softib show)" "busiest links.*right:2 -> hot:1.*most stalled links.*far:1 -> left:2"
}

shows_the_load() {
	trap stop_flows EXIT
	flow far hot "${forever[@]}"
	flow near1 hot "${forever[@]}"
	wait_for 30 eval '(names_the_links)'
	assert_eq "$(shown '[.cables[].ends[] | select(.stalled > 0) | .node] | sort')" \
		'["far","left","near1"]'
	softib show --dot | dot -Tsvg | grep 'stalled [1-9]'
}

# 2.5 Gb/s carries 2 of data. A slow machine cannot fail this.
obeys_a_static_rate() {
	local start=${EPOCHREALTIME/.}

	flow victim cold ib_write_bw -s 8192 -n 6 --rate_limit=2.5 --rate_limit_type=HW
	await_flows
	[ $((${EPOCHREALTIME/.} - start)) -gt $((11 * 4096 * 8 * divisor / 2000)) ]
}

has_rounds() {
	[ "$(wc -c <"$TMPDIR/rounds")" -ge "$1" ]
}

# survives COMMAND...: transfers from victim to cold, whose data is checked, go on after it.
survives() {
	rc_traffic 1000000 >"$TMPDIR/rounds" &
	# shellcheck disable=SC2064
	trap "kill $!" EXIT
	wait_for 60 has_rounds 2
	"$@"
	wait_for 60 has_rounds $(($(wc -c <"$TMPDIR/rounds") + 5))
}

bad_cable() {
	softib fault left:8 --drop 2 --corrupt 2 --duplicate 2 --reorder 2 --delay 3
	wait_for 60 has_counted PortRcvErrors right 8
	softib fault left:8 --clear
}

pulled_cable() {
	softib link left:8 down
	softib link left:8 up
	softib wait
}

moved_cable() {
	sed 's/^\[8\] "right"\[8\]/[7] "right"[7]/' "$examples/victim.topo" | softib apply -
	softib wait
	softib apply "$examples/victim.topo"
	softib wait
}

lost_switch() {
	softib node right off
	softib node right on
	softib wait
}

udp_cable() {
	echo 8 >"$(echo /sys/kernel/config/softib/*/left)/disconnect"
	softib cable left:8 --local 127.0.0.1:4792 --remote 127.0.0.1:4793
	softib cable right:8 --local 127.0.0.1:4793 --remote 127.0.0.1:4792
	wait_for 60 softib wait
}

ipoib_works() {
	ip -n softib0 link set ib0 type ipoib mode connected
	ip -n softib1 link set ib1 type ipoib mode connected
	wait_for 30 ip netns exec softib0 \
		ping -q -c 3 -i 0.2 -w $((5 * SOFTIB_SLOWDOWN)) -s 60000 10.0.0.2
}

# cc OPERATION NODE [ARGUMENT...]
cc() {
	ibccquery "$1" "$(lid_of "$2")" "${@:3}" | sed 's/:\.*/=/' | xargs
}

opensm_sets_congestion_control() {
	softib sm restart --sm-config "$examples/congestion-control.conf"
	assert_match "$(cc CI far)" "ControlTableCap=2"
	assert_match "$(cc SS right)" "Threshold=0x0*d .*Marking_Rate=1"
	assert_match "$(cc SP right 2)" "Valid=1 .*Threshold=0x0*d"
	assert_match "$(cc CS far)" "SL=0 CCTI_Timer=10 CCTI_Increase=1 "
	assert_match "$(cc CT far)" "CCTI_Limit=15 .*Entry=15 CCT_Shift=2 CCT_Multiplier=15"
}

ibccconfig_sets_it_under_a_key() {
	local lid

	lid=$(lid_of near1)
	ibccconfig CK "$lid" 0x77 1 0 0
	assert_fails ibccconfig -t 50 CS "$lid" 0 1 10 1 2 0
	assert_fails ibccquery -t 50 CI "$lid"
	ibccconfig -c 0x77 CS "$lid" 0 1 10 1 2 0
	ibccconfig -c 0x77 CK "$lid" 0 0 0 1
	assert_match "$(cc CK near1)" "CC_KeyViolations=[1-9]"
	assert_match "$(cc CS near1)" "SL=0 CCTI_Timer=10 CCTI_Increase=1 Trigger_Threshold=2"
	assert_fails ibccconfig SS "$lid" 0 0 0 0 0 0 0:0 0
}

# The fifth byte of the BTH, after an LRH of eight
marks() {
	tshark -r "$TMPDIR/pcap" -Y "infiniband.bth[4] == $1" -T fields -e infiniband.bth.opcode \
		-e infiniband.lrh.dlid | sort -u
}

switches_mark_and_senders_hear() {
	local capture

	softib capture hot:1 -w "$TMPDIR/pcap" &
	capture=$!
	flow far hot ib_send_bw -e -s 65536 -n 15 -c UC
	flow near1 hot ib_write_bw -s 65536 -n 15
	flow near2 hot ib_write_bw -s 65536 -n 15
	await_flows
	kill $capture
	wait $capture
	assert_match "$(cc CL right)" "LogEventsCounter=[1-9].*DLID=$(lid_of hot) "
	assert_match "$(cc CL near1)" "ThresholdEventCounter=[1-9].*Remote_LID_CN_Entry=$(lid_of hot) "
	assert_match "$(marks 0x80)" "7	$(lid_of hot)"
	assert_match "$(marks 0x40)" "128	$(lid_of near1)"
}

the_example_runs() {
	assert_match "$(run_as_printed Documentation/congestion.md)" "BW average.* 16384 "
}

is_stuck() {
	assert_eq "$(shown '[.cables[].ends[] | select(.stalled > 90 and .busy == 0)] | length')" 14
}

# Management works throughout: SMPs, the SA and the counters.
a_ring_deadlocks_and_still_goes_down() {
	local start

	ring_topology >"$TMPDIR/ring"
	echo 'head_of_queue_lifetime 31' >"$TMPDIR/for-ever"
	paced_up $divisor "$TMPDIR/ring" --sm-config "$TMPDIR/for-ever"
	trap stop_flows EXIT
	ring_flows ib_send_bw -e -s 32768 -n 1000000 -u 30
	wait_for 30 eval '(is_stuck)'
	assert_eq "$(ibnetdiscover | grep -c '^Switch') $(saquery -N | grep -c 'Channel Adapter')" "7 7"
	assert_eq "$(ring_discards)" 0
	echo 'head_of_queue_lifetime 4' >"$TMPDIR/short"
	softib sm restart --sm-config "$TMPDIR/short"
	wait_for 60 eval '[ "$(ring_discards)" -gt 0 ]'
	softib sm restart --sm-config "$TMPDIR/for-ever"
	start=${EPOCHREALTIME/.}
	softib down || note "down left the module to the programs that still have it open"
	note "down took $(((${EPOCHREALTIME/.} - start) / 1000)) ms"
	stop_flows
	softib down
	assert_state_unchanged
	assert_checkers_clean
}

require "a paced fabric comes up" comes_up
find_devices
check "an incast stalls what is upstream, and loses nothing" incast_stalls_upstream_and_loses_nothing
check "show names the busy and the stalled links" shows_the_load
check "a static rate is obeyed" obeys_a_static_rate
check "IPoIB works" ipoib_works
check "OpenSM sets congestion control, and ibccquery reads it" opensm_sets_congestion_control
check "so does ibccconfig, under a key" ibccconfig_sets_it_under_a_key
check "switches mark packets, and their senders hear of it" switches_mark_and_senders_hear
echo $((divisor / 10)) >/sys/kernel/config/softib/pace
incidents=(bad_cable pulled_cable lost_switch udp_cable)
if thorough; then
	incidents=(moved_cable "${incidents[@]}")
fi
for incident in "${incidents[@]}"; do
	check "data survives a ${incident/_/ }" survives "$incident"
done
require "it goes down" softib down
# Its rates and durations are fixed, and too high for the debug kernel.
if thorough && [ "$SOFTIB_KERNEL" != debug ]; then
	check "the manual's example runs as printed" the_example_runs
fi
check "a ring deadlocks, and still goes down" a_ring_deadlocks_and_still_goes_down
finish
