#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's tutorial, with Debian's Open MPI, which as installed would use TCP.
# options: timeout=400 cpus=2 memory=2048 needs=debian once thorough
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

tutorial() {
	cd "$TMPDIR" || return
	softib generate fat-tree --radix 4 >cluster.txt
	run_as_printed "$SOFTIB_TOP/Documentation/tutorial.md" | tee transcript
	assert_eq "$(grep -c '^4 ranks each received 16 MiB' transcript)" 2
	assert_eq "$(grep -c '^port: 16 MiB, ib0: 0 MiB, eth0: 0 MiB$' transcript)" 1
}

check "the tutorial, as printed, runs its job over verbs" tutorial
finish
