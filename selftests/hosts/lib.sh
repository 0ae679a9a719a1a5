# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of hosts share.
. "${BASH_SOURCE[0]%/*}/../cli/lib.sh"

# on HOST COMMAND...
on() {
	softib exec "$1" -- "${@:2}"
}
