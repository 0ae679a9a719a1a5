# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Topology files for the tests, and a comparison that does not use softib's parser.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"

samples=$SELFTESTS/topology/samples
example=$SOFTIB_TOP/Documentation/examples/fat-tree.topo
ibsim_examples=/usr/share/doc/ibsim-utils/net-examples

# ibnetdiscover's text, with each line led by its node's header, in sorted order.
canonical() {
	awk '/^[a-z]+=/ { fields = fields $0 " " }
	     /^(Switch|Ca|Rt)\t/ { node = $3; print fields $0; fields = "" }
	     /^\[/ { print node, $0 }' "$@" | LC_ALL=C sort
}

# assert_clone_of FILE: ibnetdiscover prints its every line, LIDs and rates included, and no other.
assert_clone_of() {
	ibnetdiscover -o 32 -t 5000 >"$TMPDIR/seen"
	canonical "$1" >"$TMPDIR/expected"
	[ -s "$TMPDIR/expected" ]
	canonical "$TMPDIR/seen" | diff "$TMPDIR/expected" -
}

same_text() {
	assert_eq "$(grep -c warning "$TMPDIR/up.stderr" || true)" 0
	assert_clone_of "$file"
	softib save >"$TMPDIR/saved"
	assert_same_output canonical "$TMPDIR/saved" -- canonical "$file"
}

# round_trip COMPARISON FILE UP-ARGUMENT...
round_trip() {
	file=$2
	with_fabric "$@"
}

ping_between() {
	ip netns exec "softib$1" ping -q -c 1 -w 30 "10.0.0.$(($2 + 1))"
}

same_text_and_traffic() {
	same_text
	ping_between 0 1
}

# shape JSON-COMMAND...: the cables, by their nodes' descriptions, in sorted order.
shape() {
	"$@" --json | jq -ec '(.nodes | map({(.id): "\(.type) \(.description)"}) | add) as $name |
		[.cables[] | [(.ends | map([$name[.node], .port]) | sort), .width, .speed]] | sort'
}

# audited JQ-FILTER [STATUS]: as a user other than root.
audited() {
	local status=0

	as_nobody softib audit --json >"$TMPDIR/audit" || status=$?
	assert_eq $status "${2:-0}"
	jq -c "$1" "$TMPDIR/audit"
}

# fails_to_check MESSAGE FILE
fails_to_check() {
	local errors

	errors=$(softib check "$2" 2>&1 >/dev/null) && fail "$2 was accepted"
	assert_match "$errors" "$1"
}

# with_fabric CHECK UP-ARGUMENT...: one case on a fabric of its own, whatever the last one left.
with_fabric() {
	[ ! -e /run/softib ] || softib down
	softib up "${@:2}" 2>"$TMPDIR/up.stderr" || fail "$(<"$TMPDIR/up.stderr")"
	$1
	softib down
}
