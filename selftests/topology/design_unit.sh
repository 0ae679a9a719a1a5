#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "softib generate" prints, as "softib check" and jq read it.
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"

# query JQ-FILTER ARGUMENT...: $pairs has the ids at the ends of each cable.
query() {
	softib generate "${@:2}" | softib check - --json |
		jq -c '[.cables[].ends | map(.node) | sort] as $pairs | '"$1"
}

# has_counts SWITCHES,CAS,CABLES ARGUMENT...
has_counts() {
	assert_eq "$(query '[.messages, (.counts | .switches, .cas, .cables)]' "${@:2}")" "[[],$1]"
}

fat_trees() {
	has_counts 12,32,64 fat-tree --radix 8
	has_counts 80,128,384 fat-tree --radix 8 --levels 3
	has_counts 7,10,22 fat-tree --radix 8 --hosts 10
	has_counts 10,48,64 fat-tree --radix 8 --oversubscribe 3
	has_counts 37,33,117 fat-tree --radix 8 --hosts 33
	assert_eq "$(query '[$pairs[] | select(.[1] | test("HCA"))[0]] | unique | length' \
		fat-tree --radix 8 --hosts 33)" 9
}

rails() {
	has_counts 6,8,16 rail --hosts 4 --rails 2
	assert_eq "$(query '[$pairs[] | select(.[1] | test("node00[15]")) | join(" ")] | sort' \
		rail --hosts 5 --rails 2 --radix 8)" "$(printf '%s' \
		'["leaf01 node001 HCA-1","leaf02 node001 HCA-2",' \
		'"leaf03 node005 HCA-1","leaf04 node005 HCA-2"]')"
}

dragonflies() {
	local design=(dragonfly --groups 6 --switches 3 --hosts 20)

	has_counts 18,20,53 "${design[@]}"
	assert_eq "$(query '[$pairs[] | map(.[:7]) | select(.[0] != .[1] and .[1] < "n")] |
		[length, (unique | length)]' "${design[@]}")" '[15,15]'
}

tori() {
	has_counts 16,16,48 torus --size 4x4 --hosts 16
	has_counts 24,30,90 torus --size 4x3x2 --hosts 30
	assert_eq "$(query '[$pairs[] | select(.[0] == "torus-0-0-0")[1]] | sort' \
		torus --size 5x3 --hosts 1 --rate 2xhdr)" \
		'["torus-0-1-0","torus-0-2-0","torus-1-0-0","torus-4-0-0"]'
}

repeats() {
	local file command

	file=$(softib generate rail --hosts 3 --rails 2 --rate 1xSDR)
	read -ra command <<<"${file#\# }"
	assert_eq "$("${command[@]}")" "$file"
	assert_eq "$(softib check - --json <<<"$file" | jq -c '[.cables[].speed] | unique')" '["SDR"]'
}

# suggests NEAREST ARGUMENT...: and each suggestion can be built.
suggests() {
	local advice status=0 command

	advice=$(softib generate "${@:2}" 2>&1) || status=$?
	assert_eq $status 2
	assert_match "$advice" "$1"
	while read -ra command; do
		"${command[@]}" | softib check - >/dev/null
	done < <(tail -n +2 <<<"$advice")
}

# The limit is on CPU time, and far above what the search needs.
refuses_a_million() {
	local design

	ulimit -t 1
	for design in 'rail --rails 1000000' 'torus --size 1000000x1000000x1000000'; do
		# shellcheck disable=SC2086
		assert_match "$(softib generate $design --hosts 1000000 2>&1 || echo "status $?")" \
			'softib generate .*status 2$'
	done
}

check "fat trees: full, partly filled and oversubscribed" fat_trees
check "rails" rails
check "dragonflies" dragonflies
check "tori" tori
check "the first line is the command that prints the same file" repeats
check "too many hosts" suggests '--hosts 32 --radix 8.*--hosts 40 --radix 10' \
	fat-tree --radix 8 --levels 2 --hosts 40
check "an odd radix" suggests 'radix 6.*radix 8' fat-tree --radix 7
check "an uneven ratio" suggests 'radix 6.*radix 9.*oversubscribe 1.*oversubscribe 3' \
	fat-tree --radix 8 --oversubscribe 2
check "too many rails" suggests '--hosts 4 --radix 8' rail --hosts 9 --rails 8 --radix 8
check "too large a switch" suggests '254 ports.*--hosts 506 ' \
	dragonfly --groups 2 --switches 1 --hosts 600
check "too long a ring" suggests '63 hops.*--size 121x2' torus --size 200x2 --hosts 2
check "a million hosts are refused at once" refuses_a_million
finish
