#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kbuild, and the tree of links that build-modules.sh gives to it.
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

# dkms does this before and after each build.
kbuild_cleans() {
	local cache kdir

	. "$SOFTIB_TOP/scripts/common.sh"
	kdir=$cache/kernels/$("$SOFTIB_TOP/selftests/run" --fetch)/build
	mkdir "$work/module"
	cd "$work/module" || return
	cp -r "$SOFTIB_TOP"/{Kbuild,drivers,include} .
	make -s -C "$kdir" M="$PWD" clean
	mkdir probes
	touch probes/results.h drivers/mad/agent.o
	make -s -C "$kdir" M="$PWD" clean
	assert_silent find . -name probes -o -name '*.o'
}

check "kbuild cleans a fresh tree and a built one" kbuild_cleans
check "a copied checkout builds its own sources" a_copy_builds_its_own_sources
finish
