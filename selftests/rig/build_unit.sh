#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tree of links that build-modules.sh gives to kbuild.
# shellcheck disable=SC2317
. "$(dirname "$0")/../lib/lib.sh"

work=$(realpath "$(mktemp -d)")
trap 'rm -r "$work"' EXIT
unset MAKEFLAGS MAKELEVEL TREE

# The kernel's makefile is a stand-in that prints a source as kbuild would see it.
a_copy_builds_its_own_sources() {
	mkdir -p "$work"/{kernel/include/generated,original/drivers}
	echo '#define UTS_RELEASE "9.0"' >"$work/kernel/include/generated/utsrelease.h"
	echo "all: ; cat \$M/drivers/source" >"$work/kernel/Makefile"
	cp -r "$SOFTIB_TOP/scripts" "$work/original"
	echo original >"$work/original/drivers/source"
	assert_eq "$("$work/original/scripts/build-modules.sh" "$work/kernel" 2>&1)" original

	cp -a "$work/original" "$work/copy"
	echo copy >"$work/copy/drivers/source"
	assert_eq "$("$work/copy/scripts/build-modules.sh" "$work/kernel" 2>&1)" copy
}

check "a copied checkout builds its own sources" a_copy_builds_its_own_sources
finish
