# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the softib command share.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"

# fails_with MESSAGE COMMAND...: status 1, and the message on stderr.
fails_with() {
	local status=0 errors

	errors=$("${@:2}" 2>&1 >/dev/null) || status=$?
	assert_match "$errors" "$1"
	assert_eq "$status" 1
}

shown() {
	softib show --json | jq -c "$1"
}

# All that "up" could leave behind.
system_state() {
	local path

	cut -d' ' -f1 /proc/modules | sort
	grep -E 'configfs|nsfs' /proc/mounts || true
	pgrep -x -r R,S,D opensm || true
	for path in /run/softib /run/netns/* /sys/class/infiniband/* /sys/class/net/*; do
		[ ! -e "$path" ] || echo "$path"
	done
}

remember_state() {
	system_state >"$TMPDIR/state"
}

assert_state_unchanged() {
	system_state | diff "$TMPDIR/state" -
}

neighbours=/proc/sys/net/ipv4/neigh/default

neighbour_limits() {
	echo "$(<$neighbours/gc_thresh2) $(<$neighbours/gc_thresh3)"
}

set_neighbour_limits() {
	echo "$1" >$neighbours/gc_thresh2
	echo "$2" >$neighbours/gc_thresh3
}

# Until the test ends, a few hosts are enough to fill the table.
shrink_neighbour_table() {
	# shellcheck disable=SC2064
	trap "set_neighbour_limits $(neighbour_limits)" EXIT
	set_neighbour_limits 4 8
}

# run_as_printed PAGE: each "sh" block of a page of the manual, in one shell.
run_as_printed() {
	local script

	# shellcheck disable=SC2016
	script=$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$1")
	[ -n "$script" ]
	bash -eux -o pipefail -c "sudo() { \"\$@\"; }; $script"
}
