#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each command on a running fabric, and the manual's first page as it is printed.
# options: timeout=300 cpus=1
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

can_reach() {
	ip netns exec softib0 ping -q -c 1 -W 1 "$1" >/dev/null
}

getting_started() {
	run_as_printed "$SOFTIB_TOP/Documentation/getting-started.md"
	assert_state_unchanged
}

comes_up() {
	softib up --hcas 3 --netns --guid-base 0x1000
	assert_eq "$(neighbour_limits)" "31 35"
	all_ports_active
	assert_eq "$(saquery -N | grep -c NodeRecord)" 4
	assert_eq "$(ip -n softib2 -br -4 address show ib2 | xargs)" "ib2 UP 10.0.0.3/24"
	wait_for 30 can_reach 10.0.0.3
	assert_fails module_loaded ib_umad
	assert_fails module_loaded ib_ipoib
	assert_eq "$(stat -c %a /run/softib/opensm.conf)" 600
}

shows() {
	assert_eq "$(shown '[.counts[], .nodes[0].port_count, .nodes[0].guid]')" \
		'[1,3,0,3,36,"0x0000000000001000"]'
	assert_eq "$(shown '.nodes[2].ports[0] | map(tostring) | join(" ")' | xargs)" \
		"1 $(port_guid softib1) $(port_lid softib1) 0 active false ib1 softib1 10.0.0.2/24 false"
	assert_match "$(softib show)" "port 1: active, LID $(port_lid softib0),.* subnet manager"
	assert_match "$(softib show --dot)" 'n0 -- n3'
}

# An HTML entity, and both ways to start a terminal's control sequence.
descriptions_stay_text() {
	printf 'a&lt;\e[2J\xc2\x9b2J' >/sys/class/infiniband/softib2/node_desc
	softib show | grep -F 'a&lt;?[2J??2J'
	softib show --dot | grep -F 'a&amp;lt;?[2J??2J'
}

a_saved_description_applies() {
	echo 'with a newline' >/sys/class/infiniband/softib1/node_desc
	softib save >"$TMPDIR/saved"
	assert_match "$(softib apply "$TMPDIR/saved" 2>&1)" '^softib: the fabric is already as'
	assert_match "$(sed 's/a newline/another/' "$TMPDIR/saved" | softib apply -)" another
}

completes_ports() {
	COMP_LINE='softib link sw0:' COMP_POINT=16
	# shellcheck source=/dev/null
	. "$SOFTIB_TOP/packaging/softib.bash"
	_softib
	assert_eq "${COMPREPLY[*]}" "1 2 3"
}

takes_links_down() {
	softib link softib2:1 down
	assert_fails port_active softib2
	assert_eq "$(shown '.cables[2] | [.link, .state]')" '["down","down"]'
	softib link sw0:3 up
	wait_for 60 port_active softib2
}

sets_faults() {
	softib fault softib1:1 --drop 100 --seed 7
	assert_fails can_reach 10.0.0.2
	softib fault "$(port_guid softib1):1" --corrupt 0.25 --duplicate 2% --reorder 3 --delay 1.5
	assert_eq "$(shown '.cables[1].faults')" \
		'{"drop":100,"corrupt":0.25,"duplicate":2,"reorder":3,"delay":1.5,"seed":7}'
	softib fault sw0:2 --clear
	assert_eq "$(shown '[.cables[1].faults[]] | add')" 0
	wait_for 60 can_reach 10.0.0.2
}

captures() {
	local file=$TMPDIR/cable.pcap capture

	softib capture softib1:1 -w "$file" &
	capture=$!
	wait_for 30 test -s "$file"
	fails_with 'already being captured' softib capture sw0:2 -w "$TMPDIR/second.pcap"
	ip netns exec softib0 ping -q -c 1 -w 30 -p 736f66746962 10.0.0.2
	kill -INT $capture
	wait $capture
	assert_eq "$(od -An -j20 -N4 -tu4 "$file" | xargs)" 197
	grep -ac softibsoftib "$file"
}

is_trained() {
	[ "$(shown '[.cables[3, 4].state]')" = '["active","active"]' ]
}

plugs_cables() {
	softib cable sw0:35 --local '[::1]:4792' --remote '[::1]:4793'
	fails_with 'in use' softib cable sw0:36 --local '[::1]:4792' --remote '[::1]:4793'
	softib cable sw0:36 --local '[::1]:4793' --remote '[::1]:4792'
	wait_for 60 is_trained
	assert_eq "$(shown '.cables[3].remote')" '"[::1]:4793"'
	softib cable sw0:35 --clear
	assert_eq "$(shown .counts.cables)" 4
}

refuses_wrong_targets() {
	fails_with 'no node "sw1"' softib link sw1:1 down
	fails_with 'ports are 1 to 36' softib link sw0:37 down
	fails_with 'has no cable' softib fault sw0:9 --drop 1
	fails_with 'already has a cable' softib cable sw0:1 --local 127.0.0.1:1 --remote 127.0.0.1:2
	fails_with 'already up.*softib down' softib up
	all_ports_active
}

others_may_only_look() {
	local command

	for command in up down 'link sw0:1 down' 'fault sw0:1 --drop 1' \
		'capture sw0:1 -w /dev/null' 'cable sw0:1 --clear'; do
		# shellcheck disable=SC2086
		fails_with 'only root.*sudo' as_nobody softib $command
	done
	assert_fails as_nobody mkdir /sys/kernel/config/softib/mine
	assert_fails as_nobody tee /sys/kernel/config/softib/up0/sw0/disconnect <<<1
	assert_fails as_nobody cat /dev/softib_capture
	assert_match "$(as_nobody softib show)" '1 switch, 3 CAs'
}

others_may_run_verbs() {
	local run=(as_nobody prlimit --memlock=1048576 ibv_rc_pingpong -e -n 10) server

	# What udev does on a real system.
	chmod 666 /dev/infiniband/uverbs*
	"${run[@]}" -d softib0 &
	server=$!
	wait_for 30 port_listening 18515
	"${run[@]}" -d softib1 localhost
	wait $server
	fails_with 'register MR' "${run[@]}" -d softib0 -s 2000000
}

goes_down() {
	softib down
	assert_state_unchanged
	assert_eq "$(neighbour_limits)" "4 8"
	softib down
	fails_with 'no fabric is up' softib show
}

stock_modules_without_sm() {
	softib up --ulp stock --no-sm --hcas 4 --strict-dma
	module_loaded ib_umad
	assert_fails module_loaded softib_umad
	assert_fails pgrep -x -r R,S,D opensm
	assert_eq "$(shown '[.nodes[0].port_count, (.nodes[4].ports[0] | .interface, .state)]')" \
		'[36,"ib3","init"]'
	assert_eq "$(</sys/class/net/ib3/operstate)" down
	assert_eq "$(</sys/kernel/config/softib/up0/softib3/strict_dma)" 1
	softib down
	assert_state_unchanged
}

modprobe tcp_diag
remember_state
check "getting started, as printed" getting_started
shrink_neighbour_table
require "up" comes_up
check "show" shows
check "a description stays text on a terminal and in a graph" descriptions_stay_text
check "save and apply agree on what no file can hold" a_saved_description_applies
check "completion of ports" completes_ports
check "link" takes_links_down
check "capture" captures
check "fault" sets_faults
check "cable" plugs_cables
check "wrong targets, and a second up" refuses_wrong_targets
check "an unprivileged user cannot change the fabric" others_may_only_look
check "an unprivileged user runs verbs within the memlock limit" others_may_run_verbs
check "down" goes_down
check "the stock modules, strict DMA and no OpenSM" stock_modules_without_sm
finish
