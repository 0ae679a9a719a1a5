#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What Graphviz makes of "softib check --dot".
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"

# drawn JQ-FILTER: of the fabric on standard input. $nodes have a name, an x and a y.
drawn() {
	softib check - --dot | dot -Tjson | jq -c '[.objects[] | select(.pos) |
		(.pos | split(",") | map(tonumber)) as [$x, $y] | {name: .label, $x, $y}] as $nodes |
		(.bb | split(",") | map(tonumber)) as [$_, $_, $width, $height] | '"$1"
}

# tiers AXIS: the kinds of node in each row or column, in order.
tiers() {
	drawn '$nodes | group_by(.'"$1"') | map(map(.name[:4]) | unique | join("+")) | join(" ")'
}

draws_tiers() {
	assert_eq "$(tiers y <"$example")" '"host leaf spin"'
	assert_eq "$(softib generate fat-tree --radix 4 --levels 3 | tiers y)" '"node leaf spin core"'
}

# 20 leaves with 12 CAs each, and two cables to each of three spines. One spine has a CA too.
large_tree() {
	local leaf port

	printf 'Switch 41 "spine%d"\n' 1 2 3
	printf '[41] "manager"[1]\nCa 1 "manager"\n'
	for leaf in {1..20}; do
		printf 'Ca 1 "node%s"\n' "$leaf-"{1..12}
		echo "Switch 18 \"leaf$leaf\""
		for port in {1..12}; do
			echo "[$port] \"node$leaf-$port\"[1]"
		done
		for port in {0..5}; do
			echo "[$((13 + port))] \"spine$((1 + port / 2))\"[$((2 * leaf - port % 2))]"
		done
	done
}

folds() {
	assert_eq "$(large_tree | tiers x)" '"spin leaf+mana node"'
	assert_eq "$(large_tree | drawn '[($nodes | length), (.edges | length), .label,
		($nodes | map(select(.name | endswith("+ 12 CAs"))) | length), $height < 2 * $width]')" \
		'[25,62,"A line between switches is 2 cables, unless marked",19,true]'
	assert_eq "$(large_tree | sed '$d' | drawn '[.edges[].xlabel | strings | select(. != "")]')" \
		'["1 cable"]'
}

# is_spread DESIGN...: a mesh has no tiers, so its switches must not share a row.
is_spread() {
	assert_eq "$(softib generate "$@" | drawn '[$width < 3 * $height, $height < 3 * $width,
		([$nodes[] | select(.name | test("^node") | not).y] | unique | length > 8)]')" \
		'[true,true,true]'
}

check "a tree is drawn in tiers" draws_tiers
check "a large tree is folded" folds
check "a torus" is_spread torus --size 4x4 --hosts 16
check "a dragonfly" is_spread dragonfly --groups 5 --switches 4 --hosts 80
finish
