#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The ways to name a node, node name maps, and which CAs make a host.
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
file=$work/in
map=$work/map

# fabric SYSTEM-GUID:DESCRIPTION...: the Nth is the CA caN, with the GUID 0xN00 and the LID 1N.
fabric() {
	local n

	echo 'Switch 36 "sw" # "MF0;leaf-a:MQM8700/U1" base port 0 lid 1 lmc 0'
	for ((n = 1; n <= $#; n++)); do
		printf 'sysimgguid=%s\ncaguid=%d00\nCa 1 "ca%d" # "%s"\n[1] "sw"[%d] # lid 1%d lmc 0\n' \
			"${!n%%:*}" $n $n "${!n#*:}" $n $n
	done
} >"$file"

# attaches IDS OPTION...
attaches() {
	assert_eq "$(softib check "$file" --json "${@:2}" |
		jq -r '[.nodes[] | select(.device)] | sort_by(.device) | map(.id) | join(" ")')" "$1"
}

# has_hosts NAME:COUNT... OPTION...
has_hosts() {
	assert_eq "$(softib check "$file" --json --hosts "${@:2}" |
		jq -r '.hosts | map("\(.name):\(.devices | length)") | join(" ")')" "$1"
}

# refuses MESSAGE OPTION...
refuses() {
	local errors

	errors=$(softib check "$file" "${@:2}" 2>&1) && fail "accepted: ${*:2}"
	assert_match "$errors" "$1"
}

finds_nodes() {
	fabric '1:gpu1 mlx5_0' '1:gpu1 mlx5_1' '2:gpu10 mlx5_0' '3:store17 HCA-1' '4:softib10 HCA-1'
	attaches 'ca2 ca3' --attach 12,0xd
	attaches 'ca4 ca2' --attach STORE,mlx5_1
	attaches 'ca1 ca2 ca3' --attach gpu1,gpu10
	refuses 'is a switch' --attach leaf-a
	refuses '"mlx5_0" fits several nodes; give an id: ca1, ca3' --attach mlx5_0
	refuses 'no node "17"' --attach 17
	refuses 'no node "softib1"' --attach softib1
	refuses 'no node ""' --attach ''
}

groups_by_system() {
	local stock='MT4129 ConnectX7   Mellanox Technologies'

	fabric '1:localhost HCA-1' '1:localhost HCA-2' '2:localhost.localdomain HCA-1' "3:$stock" \
		"3:$stock" "4:$stock" "5:$stock" '5:gpu1 mlx5_1' '6:gpu1 mlx5_2'
	has_hosts 'host0:2 host1:1 host2:2 host3:1 gpu1:3' --hcas 9
	has_hosts 'host0:2 host1:1'
	attaches 'ca7 ca8 ca9' --attach gpu1
	refuses 'several nodes' --attach MT4129
	fabric '0:localhost HCA-1' '0:localhost HCA-1' '1:mt01 HCA-1' '2:mt01 HCA-2'
	has_hosts 'host0:1 host1:1 mt01:2' --hcas 4
}

no_name_resolves() {
	local name

	for name in 0x10 0X7f.1 1.0x2 017 10.0.0.1 ip6-loopback a.localhost n1-ib; do
		fabric "1:$name HCA"
		has_hosts host0:1
	done
	fabric '1:0x10g HCA'
	has_hosts 0x10g:1
}

takes_a_map() {
	fabric '1:localhost HCA-1' '2:localhost HCA-1' '3:old HCA-1'
	printf '# rack 1\n0x100 "gpu1 HCA-1" # left\n\n 0x0200\tgpu1 HCA-2 \n0x300 "new"\n0x999 "gone"' |
		sed 's/$/\r/' | iconv -t UTF-16 >"$map"
	has_hosts 'gpu1:2 new:1' --node-name-map "$map"
	attaches 'ca3 ca2' --node-name-map "$map" --attach 'new,gpu1 HCA-2'
	assert_eq "$(softib check "$file" --node-name-map "$map" --json |
		jq -c '[.messages, (.nodes[3] | .description, .mapped_name)]')" '[[],"old HCA-1","new"]'
}

refuses_a_bad_map() {
	local line

	fabric 1:a
	for line in 'a 0x100' '0x100' '0x100 "a' '0100e "a"' '0x100,"a"' '0x100 “a”' '-1 a'; do
		printf '\n%s\n' "$line" >"$map"
		refuses 'map:2: expected 0xGUID "NAME"' --node-name-map "$map"
	done
	printf '0x100 %0256d' 0 >"$map"
	refuses 'at most 255 bytes' --node-name-map "$map"
	refuses 'gone: cannot read' --node-name-map "$work/gone"
	assert_match "$(softib check "$file" --node-name-map <(echo 0x7 a) 2>&1)" 'none of its 1 GUIDs'
	assert_match "$(softib check "$file" --node-name-map <(printf '0x100 %s\n' b c) 2>&1)" \
		':2: warning: this GUID already.* is ca1 "b"'
}

check "a LID, a host, or a part of a description" finds_nodes
check "CAs with default descriptions make hosts by their system image GUID" groups_by_system
check "no host gets a name that already resolves" no_name_resolves
check "a node name map" takes_a_map
check "a node name map that is wrong" refuses_a_bad_map
finish
