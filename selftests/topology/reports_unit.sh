#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "softib check" on reports of links, on ibsim's includes and commands, and on several subnets.
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
file=$work/in

facts='[(.nodes | sort_by(.description)[] | .type, .description, .port_count,
	(.ports[] | .guid, .lid)), (.cables | map("\(.width)x\(.speed)") | sort[])] | join(" ")'
expected="ca alice 1 0x0200aa0000002000 1 ca bob's HCA 2 0x0200aa0000001001 3 0x0200aa0000001002 4"
expected+=' switch leaf "1" 4 0x0200aa0000000100 2 2xXDR 4xFDR10 4xQDR'

# reads SAMPLE FILTER
reads() {
	bash -c "$2" <"$samples/$1" >"$file"
	assert_eq "$(softib check "$file" --json | jq -r "$facts")" "$expected"
	[[ $1 == *.lst ]] || assert_match "$(softib check "$file" 2>&1)" 'warning: .*assuming LMC 0'
}

reads_damaged() {
	reads "$1" cat
	reads "$1" 'sed "s/$/\r/" | iconv -t UTF-16'
	reads "$1" 'tr -s " " | sed G'
	reads "$1" 'echo "head# iblinkinfo"; cat; printf "head# "'
	reads "$1" 'head -c -1'
	reads "$1" 'sed "s/^/head: /"'
	reads "$1" 'sed -E "s/ ([-(0-9=]) /\xc2\xa0\1\xc2\xa0/g; s/  /\xc2\xa0 /g"'
}

notices_every_cut() {
	local size

	for ((size = $(wc -c <"$samples/$1") - 2; size > 0; size -= 3)); do
		head -c $size "$samples/$1" >"$file"
		assert_match "$(softib check "$file" 2>&1 || true)" 'in:[0-9]+: .*(cut off|no nodes|has no port)'
	done
	fold -w 60 "$samples/$1" >"$file"
	fails_to_check wrapped "$file"
}

assumes_adapters() {
	sed -n '/^Switch/,/Down/p' "$samples/links.txt" >"$file"
	assert_match "$(softib check "$file" 2>&1)" 'only switches are listed.*1 switch, 3 CAs'
	sed -i 's/==>       1 /==>       0 /' "$file"
	fails_to_check 'in:2: .*iblinkinfo -l' "$file"
}

reads_excerpts() {
	reads ports.txt 'grep ^SW'
	assert_match "$(softib check "$file" 2>&1)" "in:2: warning: the peer's own line is missing .3 in"
	grep ^CA "$samples/ports.txt" >"$file"
	assert_match "$(softib check "$file" 2>&1)" '1 switch, 2 CAs, 3 cables'
}

reads_a_lst_whole() {
	sed 's/{alice}/{a} {b}/' "$samples/subnet.lst" >"$file"
	assert_eq "$(softib check "$file" --json | jq -c '[.messages, (.nodes[0, 2] | .description,
		.guid, .system_guid, .vendor_id, .device_id)]' | tr -d '\\"')" \
		'[[],a} {b,0x0200aa0000001fff,0x0200aa0000002003,713,4123,'`
		`'leaf 1,0x0200aa0000000100,0x0200aa0000000100,713,54000]'
	head -c -20 "$samples/subnet.lst" >"$file"
	fails_to_check 'in:3: .*cut off' "$file"
	cat "$samples"/{subnet.lst,ports.txt} >"$file"
	fails_to_check 'in:4: .*another program' "$file"
}

# dump_row LABEL PORT PEER-GUID PEER-LABEL
dump_row() {
	echo "$1 : $2 : ACT : LINK UP : 5 : 4x : 100 : RS : NO-RTR : $3 : $4 : 0 : \"MF0;s:Q/U1\""
}

resolves_labels() {
	{
		echo '"a", Mellanox, 0xa, LID 1' && dump_row 1/1 1 0xb 1/2 && dump_row 1/2 2 0xb 2
		echo '"b", Mellanox, 0xb, LID 2' && dump_row 1/2 2 0xa 1/1 && dump_row 2 3 0xa 1/2
		dump_row 1/1 1 0xc 7/1
	} >"$file"
	assert_eq "$(softib check "$file" --json | jq -c '[.cables[].ends | map(.port)]')" \
		'[[1,2],[2,3]]'
	assert_match "$(softib check "$file" 2>&1)" 'in:7: warning: cable ignored: .* port 7/1'
	head -c -40 "$samples/fabric.net_dump" >"$file"
	fails_to_check 'in:8: .*cut off' "$file"
}

warns_of_each_ignored_line() {
	sed '2a junk\n\n# note\nmore junk' "$samples/ports.txt" >"$file"
	assert_eq "$(softib check "$file" --json | jq -c '[.messages[] | select(.line > 0)[]]')" \
		'["warning",3,"line ignored: junk","warning",6,"line ignored: more junk"]'
}

includes() {
	mkdir -p "$work/rack"
	printf 'Switch 4 "sw"\n[1] "a"[1]\ninclude "rack/a 1"\n[1] "sw"[2]\n' >"$file"
	printf 'Hca 1 "a"\r\ninclude b # beside this one\r\n' | iconv -t UTF-16 >"$work/rack/a 1"
	printf 'Hca 1 "b"' >"$work/rack/b"
	assert_match "$(softib check "$file" 2>&1)" '^1 switch, 2 CAs, 2 cables'

	printf '\n\nHca 1 "a"\n' >"$work/rack/b"
	fails_to_check 'rack/b:3: .*already defined on line 1 of .*rack/a 1' "$file"
	assert_fails softib check "$file" --json >"$work/out"
	assert_eq "$(jq -r '.messages[0] | "\(.file):\(.line)"' "$work/out")" "$work/rack/b:3"
	printf 'Hca 1 "b"\n' >"$work/rack/b"
	echo '[9] "a"[1]' >>"$file"
	fails_to_check 'in:5: "b" has no port 9' "$file"
}

refuses_bad_includes() {
	echo 'include in' >"$file"
	fails_to_check 'include itself' "$file"
	echo 'include "gone"' >"$file"
	fails_to_check 'in:1: cannot read .*/gone: No such file' "$file"
	mkfifo "$work/gone"
	fails_to_check 'in:1: cannot read' "$file"
	truncate -s 40M "$work/large"
	echo 'include large' >"$file"
	fails_to_check 'large:1: a NUL byte' "$file"
	head -c 40M /dev/zero | tr '\0' '#' >"$work/large"
	echo 'include large' >>"$file"
	fails_to_check 'in:2: .*limit of 64 MiB' "$file"
}

# ignores COMMAND REASON
ignores() {
	{ cat "$samples/commands.net" && echo "do $1"; } >"$file"
	assert_eq "$(softib check "$file" --json | jq -c '[.messages[].line]')" '[15]'
	assert_match "$(softib check "$file" 2>&1)" "in:15: warning: .* is ignored: $2"
}

warns_of_commands() {
	ignores 'Baselid "a"[1] 7' 'only PerformanceSet'
	ignores 'Error "a"[1] 50 21' 'expected a rate'
	ignores 'Error "a"[1] 101' 'expected a rate'
	ignores 'Error "z" 1' 'no node'
	ignores 'Unlink "sw"[4]' 'it names no cable'
	ignores 'Unlink "a"[2]' 'the node has no such port'
	ignores 'PerformanceSet "a"[1] PortVLOpData.PortVLOpData0=1' 'softib keeps no such'
	ignores 'PerformanceSet "a"[1] PortCounters.PortXmitWait=-1' 'expected ATTRIBUTE'
}

names_subnets() {
	assert_match "$(softib check "$samples/two-rails.topo")" \
		'2 subnets.*subnet 1: rail A.*subnet 2: rail/B:2'
	assert_eq "$(softib check "$samples/two-rails.topo" --json | jq -c '[.nodes[].subnet]')" \
		'[1,2,null,null,null]'
	softib check "$example" >"$work/out"
	assert_fails grep subnet "$work/out"
}

for sample in ports.txt links.txt; do
	check "$sample, also as people save it" reads_damaged $sample
	check "$sample, cut off or wrapped" notices_every_cut $sample
done
check "a .lst, also as people save it" reads_damaged subnet.lst
check "a .lst has node GUIDs and ids" reads_a_lst_whole
check "a .net_dump, also as people save it" reads_damaged fabric.net_dump
check "a .net_dump names ports by their labels" resolves_labels
check "excerpts of ibnetdiscover -p" reads_excerpts
check "each line that is ignored gets a warning" warns_of_each_ignored_line
check "ibnetdiscover -p, sorted" reads ports.txt sort
check "iblinkinfo --switches-only" assumes_adapters
check "include" includes
check "includes that cannot be read, or never end" refuses_bad_includes
check "each command that is not obeyed gets a warning" warns_of_commands
check "several subnets" names_subnets
finish
