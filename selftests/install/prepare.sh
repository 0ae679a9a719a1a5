#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: prepare.sh dkms|deb
#
# The host's part of an installation test: see compile-cache.sh.
set -euo pipefail
. "$(dirname "$0")/compile-cache.sh"
unset MAKEFLAGS MAKELEVEL

source=$dkms_tree/softib/$version/build

compile_for() {
	local PATH=$kernels/$1/toolchain/usr/bin:$PATH

	make -s -j"$(nproc)" -C "$kernels/$1/build" M="$source" clean
	make -s -j"$(nproc)" -C "$kernels/$1/build" M="$source"
}

mkdir -p "$dkms_tree"
exec 9>"$dkms_tree.lock"
flock 9
rm -rf "$source"
case $1 in
dkms)
	selftests/run --fetch --kernels "$other_kernel"
	git clone -q "$SOFTIB_TOP" "$source"
	make -s -C "$source/tools" CC="ccache gcc"
	compile_for "$other_kernel"
	compile_for "$SOFTIB_KERNEL"
	;;
deb)
	make deb
	mkdir -p "$source"
	cp -r Kbuild drivers include "$source"
	compile_for "$SOFTIB_KERNEL"
	;;
esac
rm -r "$source"
