# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The softib command on a running fabric, at two sizes.

# repeat_quietly REPEATS COMMAND...
repeat_quietly() {
	local n

	for ((n = 0; n < $1; n++)); do
		"${@:2}" >/dev/null
	done
}

# milliseconds REPEATS COMMAND...: of one run.
milliseconds() {
	local seconds

	seconds=$(seconds_taken repeat_quietly "$@")
	calculate "1000 * $seconds / $1"
}

# time_commands SERIES HOSTS
time_commands() {
	softib generate fat-tree --radix 36 --hosts $(($2 - 1)) >"$TMPDIR/smaller"
	softib generate fat-tree --radix 36 --hosts "$2" >"$TMPDIR/tree"
	bring_up "$TMPDIR/tree" --hcas 2 --hosts
	sample commands.exec "$1" milliseconds 10 softib exec node001 true
	sample commands.audit "$1" milliseconds 1 softib audit
	sample commands.apply "$1" milliseconds 1 softib apply "$TMPDIR/smaller"
	softib wait
	sample commands.down "$1" milliseconds 1 softib down
}

measure_commands() {
	need_no_fabric
	for _ in "${rounds[@]}"; do
		time_commands softib 640
		time_commands tenth 64
	done
}
