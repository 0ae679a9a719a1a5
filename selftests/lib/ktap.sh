# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Test cases, assertions and KTAP output.

ksft_skip=4
ktap_cases=0
ktap_failures=0

ktap_begin() {
	[ $ktap_cases -gt 0 ] || echo "KTAP version 1"
}

ktap_result() {
	echo "$1 $((++ktap_cases)) $2"
}

# seed_random SALT: makes $RANDOM follow $SEED. bash reseeds it in every subshell.
seed_random() {
	RANDOM=$((${SEED:-1} + $1))
}

# check DESCRIPTION COMMAND...
# One case. It runs in a subshell and fails at its first failing command; its output is shown only
# then. Do not call it under `if`, `&&` or `||`, where bash ignores failing commands.
check() {
	local ktap_description=$1 ktap_log=${TMPDIR:-/tmp}/ktap.$$.$ktap_cases ktap_status
	local ktap_start=$SECONDS

	shift
	ktap_begin
	: >"$ktap_log"
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		seed_random "$ktap_cases"
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
		"$@"
	) 7>&1 >>"$ktap_log" 2>&1
	ktap_status=$?
	if [ $ktap_status -eq 0 ]; then
		ktap_result ok "$ktap_description"
	elif [ $ktap_status -eq $ksft_skip ] && [ -e "$ktap_log.skip" ]; then
		ktap_result ok "$ktap_description # SKIP $(<"$ktap_log.skip")"
	else
		ktap_result "not ok" "$ktap_description"
		tail -n 60 "$ktap_log" | sed 's/^/# /'
		ktap_failures=$((ktap_failures + 1))
	fi
	((SECONDS - ktap_start < 10)) || echo "# took $((SECONDS - ktap_start)) s"
	# A guest's files vanish with it.
	[ -n "${OUT-}" ] || rm -f "$ktap_log" "$ktap_log.skip"
}

# require DESCRIPTION COMMAND...: a case without which the rest is pointless.
require() {
	local ktap_before=$ktap_failures

	check "$@"
	[ "$ktap_failures" -eq "$ktap_before" ] || finish
}

# The last line of every test.
finish() {
	echo "1..$ktap_cases"
	exit $((ktap_failures > 0))
}

# skip REASON: skips the current case or, outside any case, the rest of the file.
skip() {
	if [ -n "${ktap_log-}" ]; then
		echo "$*" >"$ktap_log.skip"
		exit $ksft_skip
	fi
	ktap_begin
	ktap_result ok "${0##*/} # SKIP $*"
	finish
}

# note TEXT: a line that is kept even if the case passes, such as a measured figure.
note() {
	if [ -n "${ktap_log-}" ]; then
		echo "# note: $*" >&7
	else
		echo "# note: $*"
	fi
}

fail() {
	echo "$*" >&2
	exit 1
}

# assert_eq ACTUAL EXPECTED
assert_eq() {
	[ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"
}

# assert_match TEXT EXTENDED-REGEX
assert_match() {
	[[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: nothing matches '$2' in: $1"
}

# assert_silent COMMAND...: it succeeds, and prints nothing.
assert_silent() {
	local assert_output

	assert_output=$("$@")
	[ -z "$assert_output" ] || fail "line ${BASH_LINENO[0]}: '$*' printed: $assert_output"
}

# assert_same_output COMMAND... -- COMMAND...: both succeed, and print the same, which is not nothing.
assert_same_output() {
	local assert_words=() assert_first assert_second

	while [ "$1" != -- ]; do
		assert_words+=("$1")
		shift
	done
	assert_first=$("${assert_words[@]}")
	assert_second=$("${@:2}")
	[ -n "$assert_first" ] || fail "line ${BASH_LINENO[0]}: '${assert_words[*]}' printed nothing"
	[ "$assert_first" = "$assert_second" ] ||
		fail "$(diff <(echo "$assert_first") <(echo "$assert_second"))"
}

# assert_fails COMMAND...: bash does not stop at a failing `! COMMAND`.
assert_fails() {
	if "$@"; then
		fail "line ${BASH_LINENO[0]}: should have failed: $*"
	fi
}

# nap SECONDS: `sleep` without starting a program, which is dear under emulation.
nap() {
	read -r -t "$1" <>/dev/ptmx || true
}

# wait_for SECONDS COMMAND...: until it succeeds. Slow kernels get proportionally longer.
wait_for() {
	local wait_deadline=$((SECONDS + $1 * ${SOFTIB_SLOWDOWN:-1}))

	shift
	until "$@"; do
		if [ $SECONDS -gt $wait_deadline ]; then
			echo "gave up waiting for: $*" >&2
			return 1
		fi
		nap 0.1
	done
}
