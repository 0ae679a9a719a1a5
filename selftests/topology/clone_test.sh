#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What goes in through "softib up FILE" comes out of ibnetdiscover.
# options: timeout=400 cpus=1
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

# Each cable end, by the descriptions of its nodes, which the short form takes from the ids.
short_cables() {
	awk -F'"' '/^(Switch|Hca|Ca)/ { node = $(NF > 3 ? 4 : 2) }
		   /^\[/ { print node, substr($1, 2) + 0, $(NF > 3 ? 4 : 2), substr($3, 2) + 0 }' |
		sort
}

same_cables() {
	ibnetdiscover | short_cables >"$TMPDIR/seen"
	[ -s "$TMPDIR/seen" ]
	short_cables <"$file" | diff - "$TMPDIR/seen"
}

# What "show" reads back from the kernel is what "check" read from the file.
show_agrees_with_check() {
	local shape='[.counts, (.nodes[] | del(.ports, .power, .adapter, .subnet),
		(.ports[] | select(.lid > 0) | [.port, .guid, .lid, .lmc])),
		(.cables[] | [.ends, .width, .speed])]'

	softib check "$file" --json >"$TMPDIR/checked"
	softib show --json >"$TMPDIR/shown"
	assert_same_output jq "$shape" "$TMPDIR/checked" -- jq "$shape" "$TMPDIR/shown"
}

# reads_back COMMAND...: what it prints is a file of the same fabric.
reads_back() {
	"$@" >"$TMPDIR/report"
	[ "${file_shape-}" ] || file_shape=$(shape softib check "$file")
	assert_eq "$(shape softib check "$TMPDIR/report")" "$file_shape"
}

reads_reports() {
	reads_back ibnetdiscover -p
	reads_back iblinkinfo
	reads_back iblinkinfo -l
	reads_back grep ^SW <(ibnetdiscover -p)
	reads_back cat /run/softib/opensm-subnet.lst
}

obeys_commands() {
	local switch

	softib wait
	assert_eq "$(softib show --json | jq -c '[.cables[] | .link, .faults.drop]')" \
		'["up",0,"up",5,"down",0]'
	switch=$(softib show --json | jq '.nodes[0].ports[0].lid')
	perfquery -C softib0 "$switch" 1 | grep -x 'SymbolErrorCounter:\.*7'
	perfquery -C softib0 -x "$switch" 4 | grep -x 'PortXmitData:\.*4294967296'
}

mixed_fabric() {
	same_text_and_traffic
	show_agrees_with_check
	if thorough; then
		reads_back ibnetdiscover -p
		reads_back iblinkinfo
	fi
	softib show --dot | grep -F 'label="edge \"B\" #2 \\n [3] lid 9 1xSDR"'
	softib show --dot | gc -n -e | grep -E '^ *10 +12 '
	softib link 'old <switch> & 100%:2' down
	assert_match "$(softib show)" 'H-0200aa0000003000 "twin":2: 1xSDR, link down'
}

# "up" makes up the hosts' names. The SLs come from an OpenSM in a host.
unnamed_hosts() {
	assert_eq "$(softib show --json | jq -c '[.hosts[].name]')" '["host0","host1"]'
	assert_eq "$(audited '[.engine, .pairs]')" '["dfsssp",2]'
	softib link host1:1 down
	softib wait
	assert_eq "$(audited .unreachable_pairs 1)" 2
}

two_subnets() {
	local interfaces='[.nodes[] | select(.device) | .ports[] | .interface, .state] | join(" ")'

	assert_eq "$(softib show --json | jq -r "$interfaces")" \
		"ib0 active ib0p2 active ib1 active ib1p2 active ib2p1 down ib2 active"
	assert_match "$(softib audit)" '8 pairs of CA ports within 2 subnets, 0 unreachable'
	softib fault rail/B:2:3 --delay 1
	assert_match "$(softib show)" 'rail/B:2:3 - three:2: 4xEDR, active, delay 1 ms'
}

discovered() {
	reads_back ibnetdiscover -o 32 -t 5000
}

# A kernel from before XDR shows the fastest speed that it knows.
xdr_link() {
	local rate='400 Gb/sec (4X NDR)'

	! grep -aq ' XDR' <(xzcat -f "$(modinfo -n ib_core)") || rate='800 Gb/sec (4X XDR)'
	assert_eq "$(</sys/class/infiniband/softib0/ports/1/rate)" "$rate"
	assert_eq "$(softib show --json | jq -c '[.cables[].speed] | unique')" '["XDR"]'
	ping_between 0 1
}

softib generate fat-tree --radix 4 --hosts 2 --rate 4xXDR >"$TMPDIR/xdr"
# They stay loaded between the fabrics.
modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel
check "every kind of node, cable and rate" round_trip mixed_fabric "$samples/mixed.topo" --netns
check "XDR" with_fabric xdr_link "$TMPDIR/xdr" --netns
check "two CAs back to back" round_trip same_text_and_traffic "$samples/back-to-back.topo" --netns
check "the reports of a real fabric, read back" round_trip reads_reports "$example"
check "ibsim's commands" with_fabric obeys_commands "$samples/commands.net"
sed 's/# "node00. /# "localhost /' "$TMPDIR/xdr" >"$TMPDIR/unnamed"
check "CAs with default descriptions are separate hosts" \
	with_fabric unnamed_hosts "$TMPDIR/unnamed" --hosts --routing-engine dfsssp
check "two subnets get an OpenSM each" \
	with_fabric two_subnets "$samples/two-rails.topo" --hcas 3
check "ibsim's net.2sw2path4hca2port" round_trip same_cables "$ibsim_examples/net.2sw2path4hca2port"
if thorough; then
	for name in net net.1 net.2sw2path net.2sw2path4hca; do
		check "ibsim's $name" round_trip same_cables "$ibsim_examples/$name"
	done
	softib generate rail --hosts 16 --rails 8 --rate 4xNDR >"$TMPDIR/rails"
	check "NDR rails" round_trip discovered "$TMPDIR/rails" --no-sm
fi
finish
