#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Changes a fabric by editing its file, while two hosts on its first leaf talk.
# options: timeout=240
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"
. "$SELFTESTS/cli/lib.sh"

file=$TMPDIR/fabric
hosts='node001 HCA-1,node002 HCA-1,node003 HCA-1'

reaches() {
	ip netns exec softib0 ping -q -c 1 -w 30 "$1"
}

# applies CHANGES: how many of each kind it prints.
applies() {
	softib apply "$file" >"$TMPDIR/applied"
	assert_eq "$(cut -d' ' -f1 "$TMPDIR/applied" | uniq -c | xargs)" "$1"
	assert_applied
}

assert_applied() {
	softib wait
	ibnetdiscover >"$TMPDIR/seen"
	assert_same_output shape softib check "$TMPDIR/seen" -- shape softib check "$file"
	assert_match "$(softib apply "$file" 2>&1)" '^softib: the fabric is already as'
}

# edit SED-SCRIPT...
edit() {
	softib save | sed "$@" >"$file"
}

comes_up() {
	softib generate fat-tree --radix 4 --hosts 4 | softib up - --attach "$hosts" --netns
	reaches 10.0.0.2
}

# A dry run prints the same, and leaves all of it to be done.
adds_a_rack() {
	local plan

	softib generate fat-tree --radix 4 --hosts 6 >"$file"
	plan=$(as_nobody softib apply - --dry-run <"$file")
	applies '3 add 4 plug'
	assert_eq "$(<"$TMPDIR/applied")" "$plan"
}

removes_a_spine() {
	softib save | awk -v RS= -v ORS='\n\n' '!/Switch\t4 "spine02"/' | grep -v '"spine02"' >"$file"
	applies '3 unplug 1 remove'
	reaches 10.0.0.3
}

moves_a_cable() {
	edit -e '/^Switch.*"leaf02"/,/^$/s/^\[1\]/[4]/' -e 's/"leaf02"\[1\]/"leaf02"[4]/'
	applies '1 unplug 1 plug'
	reaches 10.0.0.3
}

replaces_an_adapter() {
	edit -e 's/6000100000301/6000100009901/g' -e 's/"node003 HCA-1"\(\[\|\t\)/"spare"\1/'
	applies '1 unplug 1 remove 1 add 1 plug 1 attach'
	assert_eq "$(port_guid softib2)" 0x0600010000990101
	ip -n softib0 neighbour flush all
	reaches 10.0.0.3
}

describes() {
	edit 's/# "\(leaf02\|node002 HCA-1\)"/# "new \1"/'
	applies '2 describe'
	assert_eq "$(</sys/class/infiniband/softib1/node_desc)" 'new node002 HCA-1'
}

refuses() {
	local before

	softib cable leaf03:4 --local 127.0.0.1:4792 --remote 127.0.0.1:4793
	before=$(shape softib show | md5sum)
	softib generate fat-tree --radix 4 --hosts 8 >"$file"
	fails_with 'leaf03:4 leads to another machine' softib apply "$file"
	softib cable leaf03:4 --clear
	mkdir -p /sys/kernel/config/softib/mine/stranger
	echo 1 >/sys/kernel/config/softib/mine/stranger/live
	fails_with 'stranger was made by hand' softib apply "$file"
	rmdir /sys/kernel/config/softib/mine{/stranger,}
	head -n 100 "$file" | fails_with 'cut off' softib apply -
	softib cable leaf03:4 --local 127.0.0.1:4792 --remote 127.0.0.1:4793
	assert_eq "$(shape softib show | md5sum)" "$before"
	softib cable leaf03:4 --clear
}

nothing_was_lost() {
	kill -INT "$ping"
	wait_for 30 grep 'packets transmitted' "$TMPDIR/ping"
	# The last request may be on its way.
	awk '/transmitted/ { exit !($1 > 20 && $4 >= $1 - 1) }' "$TMPDIR/ping"
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/counters/link_downed)" 0
}

# kill_apply_after LINES
kill_apply_after() {
	local apply line

	mkfifo "$TMPDIR/changes"
	softib apply "$file" >"$TMPDIR/changes" &
	apply=$!
	{
		for ((line = 0; line < $1; line++)); do
			read -r
		done
		kill -KILL $apply
	} <"$TMPDIR/changes"
	assert_fails wait $apply
	rm "$TMPDIR/changes"
}

# interrupted LINES GUID-DIGITS: replaces OpenSM's adapter, and is killed after that many changes.
interrupted() {
	edit "s/$(port_guid softib0 | cut -c4-16)/6000100$2/g"
	kill_apply_after "$1"
	softib apply "$file"
	assert_applied
	assert_eq "$(port_guid softib0)" "0x06000100${2}01"
	reaches 10.0.0.2
}

goes_down() {
	softib generate fat-tree --radix 16 >"$file"
	softib sm stop
	kill_apply_after 60
	softib down
	assert_state_unchanged
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel
remember_state
require "up" comes_up
ip netns exec softib0 ping -q -i 0.2 10.0.0.2 >"$TMPDIR/ping" &
ping=$!
check "add a rack" adds_a_rack
check "remove a spine" removes_a_spine
check "move a cable" moves_a_cable
check "replace an adapter, which keeps its number and address" replaces_an_adapter
check "change descriptions" describes
check "one refused change prevents all" refuses
check "the two hosts lost no packet" nothing_was_lost
check "an apply that is killed can be finished" interrupted 3 ff0001
check "down removes what a killed apply left" goes_down
finish
