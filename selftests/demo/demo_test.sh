#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=360 main userspace=own,debian,conda
# The main job, end to end on all four modules: runs the demo and checks what the tools printed.
. "$(dirname "$0")/../lib/lib.sh"

transcript=$TMPDIR/transcript

# Debian 13's perftest is linked to a provider that conda-forge lacks, so it cannot use that library.
keep_perftest_on_its_own_library() {
	mkdir "$TMPDIR/bin"
	printf '#!/bin/sh\nLD_LIBRARY_PATH= exec /usr/bin/ib_write_bw "$@"\n' >"$TMPDIR/bin/ib_write_bw"
	chmod +x "$TMPDIR/bin/ib_write_bw"
	PATH=$TMPDIR/bin:$PATH
	note "perftest runs on this machine's libibverbs"
}

run_demo() {
	[[ $SOFTIB_USERSPACE != conda || $(ldd /usr/bin/ib_write_bw 2>&1) != *libhns* ]] ||
		keep_perftest_on_its_own_library
	bash "$SOFTIB_TOP/demo/demo.sh" 2>&1 | tee "$transcript"
	sed -i -e "/^== .*ConnectX/,\$ { w $transcript.connectx" -e 'd }' "$transcript"
}

# What the demo's commands that contain $1 printed.
output_of() {
	awk -v command="$1" '/^(#|==) / { on = index($0, command); next } on' "$transcript"
}

# printed COMMAND COUNT PATTERN
printed() {
	output_of "$1"
	assert_eq "$(output_of "$1" | grep -cE "$3")" "$2"
}

only_our_modules() {
	assert_eq "$(output_of "lsmod | grep -E" | awk 'NF { print $1 }' | sort | xargs)" \
		"softib softib_ipoib softib_mad softib_umad"
}

ports_are_active() {
	printed ibstat 2 'State: Active'
	printed ibstat 2 'Link layer: InfiniBand'
	assert_eq "$(output_of ibstat | grep 'Base lid: [1-9]' | sort -u | wc -l)" 2
}

fabric_is_discovered() {
	printed ibnetdiscover 1 '^Switch.*"sw0"'
	printed ibnetdiscover 2 '^Ca'
}

# Three 112-byte records do not fit in the 200 bytes of one segment.
every_node_is_listed() {
	printed saquery 3 'NodeRecord'
	printed saquery 2 'node_type\.*Channel Adapter'
	printed saquery 1 'node_type\.*Switch'
}

connected_mode() {
	printed "link show ib0" 1 '> mtu 65520'
	printed "link show ib0" 1 'mode +connected'
	printed "ping -c 3" 3 '^65500 bytes from 10.0.0.2'
}

pingpong_completes() {
	printed "$1 -c -e -d softib0" 1 '^1000 iters'
}

down_and_up() {
	printed "lsmod | grep softib" 1 '^no softib module is loaded'
	printed "ssh node003" 2 '^(node003|softib2)$'
	printed "node003-ib" 1 ' 1 received'
	assert_fails grep softib /proc/modules
	assert_fails pgrep -x opensm
}

on_a_connectx() {
	local transcript=$transcript.connectx

	! grep 'has no mlx5_ib' "$transcript" || skip "this kernel has no mlx5_ib"
	printed ibstat 2 'CA type: MT4119'
	printed ibstat 2 'State: Active'
	printed saquery 3 'NodeRecord'
	connected_mode
	printed "-n 100 -d mlx5_0" 2 '^100 iters|^ 1048576 +100 '
}

require "the demo runs to its end" run_demo
check "our four modules are loaded, and neither stock one" only_our_modules
check "ibstat: both ports are Active, with LIDs" ports_are_active
check "ibnetdiscover: the switch and both HCAs" fabric_is_discovered
check "saquery: every node, in more than one RMPP segment" every_node_is_listed
check "ping: 65492 bytes, unfragmented, in connected mode" connected_mode
check "iperf3 moves data" printed "iperf3 -c" 1 ' [1-9][0-9.]* [MG]Bytes.*receiver'
check "ibv_rc_pingpong" pingpong_completes ibv_rc_pingpong
check "ibv_ud_pingpong" pingpong_completes ibv_ud_pingpong
check "ib_write_bw" printed "-d softib0 localhost" 1 '^ 1048576 +500 '
check "the SG-offset read returns the right bytes" printed offset_read 2 \
	'iova = entry \+ 6144, length 2048, bytes match|^PASS'
check "down unloads everything, and hosts then outlive a pulled cable" down_and_up
check "the main job on a ConnectX" on_a_connectx
finish
