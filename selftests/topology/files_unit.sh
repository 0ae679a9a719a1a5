#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "softib check" on files as people have them, on contradictions, and at the limits.
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mixed=$samples/mixed.topo
file=$work/in.topo

fabric_of() {
	softib check "$1" --json | jq -c 'del(.messages)'
}

# query FILE JQ-FILTER
query() {
	softib check "$1" --json | jq -c "$2"
}

caps_warnings() {
	{ echo 'Switch 1 "first"' && seq -f 'junk %g' 5000 && echo 'Ca 1 "last"'; } >"$file"
	assert_eq "$(query "$file" '.messages | [length, last.message]')" \
		'[1001,"further warnings are left out"]'
}

reads_everything() {
	assert_eq "$(query "$mixed" '[.messages, .counts[]]')" '[[],3,6,1,12]'
	assert_eq "$(query "$mixed" '.nodes[1] | [.[]]')" \
		'["S-0200aa0000000200","switch","edge \"B\" #2 \\n [3] lid 9 1xSDR",'`
		`'"0x0200aa0000000200","0x0200aa0000000200",713,51000,true,null,12,'`
		`'[{"port":0,"guid":"0x0200aa00000002ff","lid":3,"lmc":0}],1]'
	assert_eq "$(query "$mixed" '[.nodes[4].ports[] | .lid, .lmc]')" '[8,1,10,1]'
	assert_eq "$(query "$mixed" '[.cables[] | "\(.width)x\(.speed)"] | unique | join(" ")')" \
		'"12xFDR 1xSDR 2xHDR 4xEDR 4xFDR 4xFDR10 4xHDR 4xNDR 4xQDR 8xDDR"'
	assert_eq "$(query "$mixed" '[.nodes[] | select(.device) | .description]')" \
		'["alpha HCA-1","beta HCA-1"]'
}

reads_short_form() {
	assert_eq "$(query "$samples/two-rails.topo" '[.messages, .nodes[1].description]')" \
		'[[],"rail/B:2"]'
	assert_eq "$(query "$samples/two-rails.topo" '[.cables[0, 1] | .width, .speed]')" \
		'[4,"EDR",12,"DDR"]'
}

# counts_are FILE COUNTS
counts_are() {
	assert_eq "$(query "$1" '[.messages, .counts[]]')" "[[],$2]"
}

# survives COMMAND: the sample, through that filter, gives the same fabric and no warning.
survives() {
	bash -c "$1" <"$mixed" >"$file"
	assert_fails cmp -s "$mixed" "$file"
	assert_eq "$(fabric_of "$file" 2>&1)" "$(fabric_of "$mixed")"
}

in_a_terminal() {
	printf '%s\n' 'Switch room 4: authorised users only' 'Last login: Mon' \
		'[1]+  Done  sleep 1' '[1] 4242' '[ 12.345] ib0: link up' \
		$'\e]0;head\a\e[1m[root@head ~]#\e[0m ibnetdiscover' \
		'src/query_smp.c:197; umad (DR path slid 0; 0,1,7 Attr 0x11:0) bad status 110' \
		'ibwarn: [77] mad_rpc: _do_madrpc failed; dport (Lid 4)' '```'
	cat
	printf '```\nca01:~$ ls "a b"\nswitch1#\n[root@head ~]# '
}
export -f in_a_terminal

keeps_unicode() {
	printf 'Ca 1 "a" # "\u4f73\U1f600"\n[1] "b"[1]\nCa 1 "b" # "%063d\u00e9"\n' 0 |
		iconv -f UTF-8 -t UTF-16 >"$file"
	assert_eq "$(query "$file" '[(.nodes[].description | length), .nodes[0].description]')" \
		$'[2,63,"\u4f73\U1f600"]'
	printf 'Ca 1 "a" # "caf\xe9\t"\n' >"$file"
	assert_eq "$(query "$file" '.nodes[0].description')" $'"caf\u00e9\\t"'
}

# warns SED-SCRIPT MESSAGE JQ-FILTER RESULT
warns() {
	sed "$1" "$mixed" >"$file"
	assert_match "$(softib check "$file" 2>&1)" "in.topo:[0-9]+: warning: $2"
	assert_eq "$(query "$file" "$3")" "$4"
}

# file_refused LINE MESSAGE
file_refused() {
	local status=0

	softib check "$file" >"$work/out" 2>"$work/err" || status=$?
	assert_eq "$status:$(<"$work/out")" 1:
	assert_match "$(tail -n 1 "$work/err")" "^$file:${1:+$1:} .*$2"
	assert_fails softib check "$file" --json >"$work/out"
	assert_eq "$(jq -c '[.valid, .messages[-1].line]' "$work/out")" "[false,${1:-0}]"
}

# refuses LINE MESSAGE TEXT
refuses() {
	printf '%b' "$3" >"$file"
	file_refused "$1" "$2"
}

# refuses_output LINE MESSAGE COMMAND...
refuses_output() {
	"${@:3}" >"$file"
	file_refused "$1" "$2"
}

chain_of_switches() {
	echo 'Ca 1 "end"'
	echo '[1] "s1"[1]'
	for ((i = 1; i < $1; i++)); do
		printf 'Switch 2 "s%d"\n[2] "s%d"[1]\n' $i $((i + 1))
	done
	echo "Switch 2 \"s$1\""
}

refuses_endless_input() {
	assert_match "$(softib check /dev/zero 2>&1 || true)" 'limit of 64 MiB'
	truncate -s 1T "$file"
	file_refused '' 'limit of 64 MiB'
}

names_nodes() {
	local name

	for name in H-0200aa0000003000 0x200aa0000003000 0200:aa00:0000:3000 0200AA0000003002; do
		assert_match "$(softib check "$mixed" --attach "beta HCA-1,$name")" \
			'softib0 is H-0200aa0000002000 .*softib1 is H-0200aa0000003000 "twin"'
	done
	assert_match "$(softib check "$mixed" --attach twin 2>&1 || true)" 'several nodes'
	assert_match "$(softib check "$mixed" --attach gateway 2>&1 || true)" 'is a router'
	assert_match "$(softib check "$mixed" --attach nobody 2>&1 || true)" 'no node "nobody"'
	assert_match "$(softib check "$example" --attach host1,host1 2>&1 || true)" twice
	assert_match "$(softib check "$mixed" --hcas 6 2>&1 || true)" 'only 5'
}

warns_of_islands() {
	assert_match "$(softib check "$samples/two-rails.topo" --attach three 2>&1)" \
		'two-rails.topo:2: warning: the attached HCAs cannot reach "rail A"'
}

reads_a_large_tree() {
	softib generate fat-tree --radix 36 --levels 3 >"$file"
	counts_are "$file" 1620,11664,0,34992
}

check "every field of ibnetdiscover's output" reads_everything
check "the short form" reads_short_form
check "a fat tree of 11,664 CAs" reads_a_large_tree

check "CRLF" survives 'sed "s/$/\r/"'
check "a byte-order mark" survives 'printf "\xef\xbb\xbf"; sed 1,4d'
check "UTF-16 from a Windows shell" survives 'sed "s/$/\r/" | iconv -t UTF-16'
check "UTF-16LE with no mark" survives 'iconv -t UTF-16LE'
check "UTF-16BE with no mark" survives 'iconv -t UTF-16BE'
check "tabs turned into spaces" survives expand
check "tabs lost" survives 'tr -d "\t"'
check "no blank lines" survives 'grep .'
check "blank lines everywhere" survives 'sed G'
check "from pdsh" survives 'sed "s/^/head01: /"'
check "indented" survives 'sed "s/^/    /"'
check "no last line end" survives 'head -c -1'
check "ibnetdiscover --full" survives 'sed "/^\[/s/$/ s=4 w=2 v=4/"'
check "banners, prompts and stderr" survives in_a_terminal
check "descriptions beyond ASCII" keeps_unicode

lid_of_beta='.nodes[5].ports[0].lid'
check "an impossible LID" warns 's/lid 12 /lid 65535 /' 'LID 65535' "$lid_of_beta" 0
check "a repeated LID" warns 's/lid 12 /lid 8 /' 'LID 8 is also' "$lid_of_beta" 0
check "a LID that its LMC forbids" warns 's/lid 12 /lid 13 /' 'LID 13' "$lid_of_beta" 0
check "an impossible LMC" warns 's/lid 12 lmc 1/lid 12 lmc 9/' 'LMC 9' "$lid_of_beta" 12
check "an unknown speed" warns 's/2xHDR/2x???/' 'unknown rate' '.cables[1].width' 2
check "ends that differ" warns '0,/4xNDR/s//4xHDR/' 'the cable' '.cables[0].speed' '"HDR"'
check "stderr among the records" warns '20i ibwarn: oops' 'line ignored' .counts.cables 12
check "nodes out of reach" warns_of_islands
check "each way to name a node" names_nodes

two='Ca 1 "a"\nCa 2 "b"\n'
check "a port listed twice" refuses 4 'used twice' "$two"'[1] "a"[1]\n[1] "a"[1]\n'
check "two cables into a port" refuses 4 'used twice: line 3' "$two"'[1] "a"[1]\n[2] "a"[1]\n'
check "an undefined peer" refuses 3 '"c" is never defined' "$two"'[1] "c"[1]\n'
check "a port beyond the last" refuses 3 'no port 2' "$two"'[1] "a"[2]\n'
check "port 0" refuses 3 'no port 0' "$two"'[0] "a"[1]\n'
check "a port cabled to itself" refuses 3 itself "$two"'[1] "b"[1]\n'
check "a repeated id" refuses 3 'already defined on line 1' "$two"'Ca 1 "a"\n'
check "a repeated node GUID" refuses 4 'node GUID' 'caguid=5\nCa 1 "a"\ncaguid=5\nCa 1 "b"\n'
check "a repeated port GUID" refuses 3 'port GUID' "$two"'[1](7) "a"[1](7)\n'
check "two GUIDs for a port" refuses 4 'other end' \
	'Ca 1 "a"\n[1](7) "b"[1]\nCa 1 "b"\n[1] "a"[1](8)\n'
check "a GUID that is too long" refuses 1 '64 bits' 'caguid=0x10000000000000000\nCa 1 "a"\n'
check "a mistyped node type" refuses 3 'node type' "$two"'Swich 8 "c"\n'
check "a wrong width" refuses 3 'expected w=' "$two"'[1] "a"[1] w=3\n'
check "an empty file" refuses 1 'no nodes' ''
check "a binary file" refuses 2 NUL 'a\n\0\0\0\0'
check "a compressed file" refuses_output 1 gunzip gzip -c "$mixed"
check "a cut-off file" refuses_output 10 'cut off' head -n 14 "$mixed"
check "wrapped lines" refuses_output 10 wrapped fold -w 50 "$mixed"

check "too many ports on a node" refuses 1 '1 to 254 ports' 'Switch 255 "a"\n'
check "too many nodes" refuses_output 49152 'limit of 49151' seq -f 'Ca 1 "%g"' 50000
check "too many ports" refuses_output 2065 'limit of 524288' seq -f 'Switch 254 "%g"' 3000
check "too many hops" refuses_output 129 '63 hops' chain_of_switches 64
check "warnings are capped" caps_warnings
check "too large a file" refuses_endless_input
finish
