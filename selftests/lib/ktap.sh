# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Test cases, assertions and KTAP output.

# The kernel's helpers are read at the first result, so that the demo needs no kernel source.
# shellcheck disable=SC1091
ktap_begin() {
	[ -z "${KTAP_TESTNO-}" ] || return 0
	. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh" || exit
	ktap_print_header
}

# ktap_result pass|fail|skip DESCRIPTION
# shellcheck disable=SC2034
ktap_result() {
	local - description result directive

	set -f
	ktap_begin
	"ktap_test_$1" "$2"
}

# seed_random SALT: makes $RANDOM follow $SEED. bash reseeds it in every subshell.
seed_random() {
	RANDOM=$((${SEED:-1} + $1))
}

# check DESCRIPTION COMMAND...
# One case. It runs in a subshell and fails at its first failing command; its output is shown only
# then. Do not call it under `if`, `&&` or `||`, where bash ignores failing commands.
check() {
	local ktap_description=$1 ktap_log ktap_status ktap_start=$SECONDS

	shift
	[ $# -gt 0 ] || set -- fail "the case has no command"
	ktap_begin
	ktap_log=${TMPDIR:-/tmp}/ktap.$$.$KTAP_TESTNO
	: >"$ktap_log"
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		seed_random $((KTAP_TESTNO - 1))
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
		"$@"
	) 7>&1 >>"$ktap_log" 2>&1
	ktap_status=$?
	if [ $ktap_status -eq 0 ]; then
		ktap_result pass "$ktap_description"
	elif [ $ktap_status -eq "$KSFT_SKIP" ] && [ -e "$ktap_log.skip" ]; then
		ktap_result skip "$ktap_description ($(<"$ktap_log.skip"))"
	else
		ktap_result fail "$ktap_description"
		tail -n 60 "$ktap_log" | sed 's/^/# /'
	fi
	((SECONDS - ktap_start < 10)) || echo "# took $((SECONDS - ktap_start)) s"
	# A guest's files vanish with it.
	[ -n "${OUT-}" ] || rm -f "$ktap_log" "$ktap_log.skip"
}

# require DESCRIPTION COMMAND...: a case without which the rest is pointless.
require() {
	local ktap_before=${KTAP_CNT_FAIL-0}

	check "$@"
	[ "$KTAP_CNT_FAIL" -eq "$ktap_before" ] || finish
}

# Whether this is "make test-all", which also runs the cases that repeat a feature or take long.
thorough() {
	[ -n "${SOFTIB_THOROUGH-}" ]
}

# The last line of every test.
finish() {
	ktap_begin
	ktap_set_plan $((KTAP_TESTNO - 1))
	((KTAP_CNT_PASS || KTAP_CNT_FAIL)) || exit "$KSFT_SKIP"
	ktap_finished
}

# skip REASON: skips the current case or, outside any case, the rest of the file.
skip() {
	if [ -n "${ktap_log-}" ]; then
		echo "$*" >"$ktap_log.skip"
		exit "$KSFT_SKIP"
	fi
	ktap_result skip "${0##*/} ($*)"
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
	[ $# -eq 2 ] || fail "line ${BASH_LINENO[0]}: assert_eq takes two values, and got $#"
	[ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: got '$1', expected '$2'"
}

# assert_match TEXT EXTENDED-REGEX
assert_match() {
	[ -n "$2" ] || fail "line ${BASH_LINENO[0]}: the pattern is empty, so it would match anything"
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
	command -v -- "$1" >/dev/null || fail "line ${BASH_LINENO[0]}: there is no command '$1'"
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
	[ $# -gt 0 ] || fail "line ${BASH_LINENO[0]}: there is nothing to wait for"
	until "$@"; do
		if [ $SECONDS -gt $wait_deadline ]; then
			echo "gave up waiting for: $*" >&2
			return 1
		fi
		nap 0.1
	done
}
