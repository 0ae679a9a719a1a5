#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: host timeout=900
# Another project runs its tests on a live fabric.
. "$(dirname "$0")/../lib/lib.sh"

project=$(mktemp -d)
trap 'rm -r "$project"' EXIT
cp "$SOFTIB_TOP/selftests/topology/samples/back-to-back.topo" "$project"
cd "$project" || exit

# shellcheck disable=SC2016 # The guest expands it.
writes_its_folder() {
	make -s -C "$SOFTIB_TOP" shell TOPOLOGY=back-to-back.topo \
		CMD='echo "$(ibhosts | wc -l) $(ibswitches | wc -l)" >nodes'
	assert_eq "$(<nodes)" "2 0"
}

returns_the_status() {
	local status=0

	"$SOFTIB_TOP/selftests/shell" 'exit 7' || status=$?
	assert_eq $status 7
}

check "make shell runs a command on a topology file, and it can write" writes_its_folder
check "the command's status is returned" returns_the_status
finish
