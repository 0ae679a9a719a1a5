#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A case that checks nothing must not pass.
# shellcheck disable=SC2016,SC2317
. "$(dirname "$0")/../lib/lib.sh"

# gives ok|"not ok" COMMAND...
gives() {
	local output

	output=$(bash -c '. "$0"; check it "$@"' "$SELFTESTS/lib/lib.sh" "${@:2}")
	assert_eq "$(grep -o '^.*ok 1' <<<"$output")" "$1 1"
}

check "a true assertion passes" gives ok assert_match text ^t
check "so does a command that should fail" gives ok assert_fails false
check "a case without a command" gives "not ok"
check "an empty pattern" gives "not ok" assert_match text ""
check "values that have vanished" gives "not ok" assert_eq
check "a failure of a command that does not exist" gives "not ok" assert_fails no-such-command
check "the silence of a command that failed" gives "not ok" assert_silent false
check "two outputs that are both empty" gives "not ok" assert_same_output true -- true
check "a wait for nothing" gives "not ok" wait_for 1
finish
