#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# OpenSM does what it was told, or the command says otherwise; and it comes back.
# options: timeout=200 cpus=1
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

cd "$TMPDIR" || exit
# The ports' GUIDs follow from --guid-base.
red='red=0x10, ipoib : 0x1002=full, 0x1004=full'
printf '%s\n' 'Default=0x7fff, ipoib : ALL=limited, SELF=full;' 'red=0x10 : host1=full;' >typo
echo 'sweep_interval 1' >quick

# pkeys_of DEVICE
pkeys_of() {
	grep -hv 0x0000 "/sys/class/infiniband/$1"/ports/1/pkeys/* | sort | xargs
}

manager() {
	shown '[.nodes[] | select(.ports[0].subnet_manager).device] | join(" ")' | xargs
}

# warns PATTERN COMMAND...: it succeeds, too.
warns() {
	local errors

	errors=$("${@:2}" 2>&1 >/dev/null) || fail "$errors"
	assert_match "$errors" "$1"
}

warns_not() {
	"$@" 2>errors
	assert_fails grep warning errors
}

up_refuses() {
	fails_with '^typo:2: "host1" is not' softib up --partitions typo
	fails_with '/typo:2: ' softib up --sm-config <(echo "partition_config_file $PWD/typo")
	fails_with 'attached CA' softib up --sm sw0
	assert_fails test -e /run/softib -o -e /sys/module/softib
}

# OpenSM itself would drop this file for each of: the line ends, the mark, and the lone semicolon.
comes_up() {
	printf '\xef\xbb\xbfDefault=0x7fff, ipoib : ALL=limited, SELF=full;\r\n%s\r\n;\r\n' "$red" >good
	softib up --hcas 3 --guid-base 0x1000 --sm softib1 --partitions good --sm-config quick
	assert_eq "$(manager)" softib1
	assert_eq "$(pkeys_of softib0), $(pkeys_of softib1), $(pkeys_of softib2)" \
		"0x7fff 0x8010, 0x8010 0xffff, 0x7fff"
}

restart_refuses() {
	local pid

	pid=$(</run/softib/opensm.pid)
	printf 'p=%d : ALL;\n' {1..128} >many
	fails_with '^typo:2: ' softib sm restart --partitions typo
	fails_with '^many:128: .* more than its 128 P_Keys' softib sm restart --partitions many
	softib link softib2:1 down
	fails_with 'softib2 has no link' softib sm restart --sm softib2
	softib link softib2:1 up
	assert_eq "$(</run/softib/opensm.pid)" "$pid"
	assert_fails process_gone "$pid"
}

restart_goes_back() {
	mkdir bin
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' 'grep -q "^sm_priority 7" "$2" || exec /usr/sbin/opensm "$@"' \
		'echo not today >opensm.log' >bin/opensm
	chmod +x bin/opensm
	PATH=$PWD/bin:$PATH fails_with 'OpenSM has exited.*runs again, with its earlier options' \
		softib sm restart --sm softib0 --partitions /dev/null --sm-config <(echo sm_priority 7)
	assert_eq "$(</run/softib/opensm.log.failed)" 'not today'
	assert_eq "$(manager), $(pkeys_of softib2)" "softib1, 0x7fff"
}

fills_a_table() {
	head -n 127 many >most
	softib sm restart --partitions most
	assert_eq "$(pkeys_of softib2 | wc -w)" 128
}

fallbacks_are_named() {
	warns 'routed with minhop, not ar_updn' \
		softib sm restart --partitions /dev/null --sm-config <(printf 'routing_engine ar_updn\r\n')
	printf '%s\n' 'routing_engine updn # or ftree' 'root_guid_file /nonexistent' \
		'qos_policy_file /etc/opensm/qos-policy.conf' 'sweep_interval 1' >roots
	warns '^roots:2: warning: OpenSM does without its root_guid_file: /nonexistent: [^:]*: warning: OpenSM: cannot parse' \
		softib sm restart --sm-config roots
	warns_not softib sm restart --sm-config quick
}

cutting_it_off_warns() {
	local cut='subnet manager on softib1 is cut off from 2 CA ports.*--sm NODE'

	warns_not softib link softib0:1 down
	softib link softib0:1 up
	warns 'cuts off the subnet manager on softib1' softib fault sw0:2 --drop 100
	softib fault sw0:2 --clear
	warns "$cut" softib link sw0:2 down
	softib sm restart --sm softib2
	assert_eq "$(manager)" softib2
	softib link sw0:2 up
	softib wait
	warns "${cut/softib1/softib2}" softib node softib2 off
}

# The manager's HCA returns before its switch, and another HCA after that.
survives_a_power_cut() {
	local node

	for node in sw0 softib0 softib1; do
		softib node $node off
	done
	for node in softib2 sw0 softib0 softib1; do
		softib node $node on
	done
	softib wait
	all_ports_active
	assert_eq "$(manager)" softib2
}

check "up refuses a typo in the partitions, and changes nothing" up_refuses
require "--sm, and partitions as an editor may save them" comes_up
check "sm restart refuses what cannot work, and OpenSM runs on" restart_refuses
check "sm restart goes back if the new OpenSM fails" restart_goes_back
check "partitions may fill a port's table" fills_a_table
check "a routing engine or a file that OpenSM does without is named" fallbacks_are_named
require "cutting off the manager warns, and it can move" cutting_it_off_warns
check "OpenSM comes back after a power cut" survives_a_power_cut
check "down" softib down
finish
