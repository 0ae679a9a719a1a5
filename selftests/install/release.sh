#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The host's part of upgrade_test.sh. It builds the last release's command, modules and packages in
# build/release, and this checkout's packages.
set -euo pipefail
unset MAKEFLAGS MAKELEVEL

release=391e681
kernel=$SOFTIB_KERNELS/$SOFTIB_KERNEL
old=build/release/$release

if [ ! -e $old/.done ]; then
	rm -rf $old
	mkdir -p $old
	git archive $release | tar -C $old -x
	make -s -C $old tools deb
	touch $old/.done
fi
PATH=$kernel/toolchain/usr/bin:$PATH DEBIAN_KERNEL_USE_CCACHE=1 CCACHE_DEPEND=1 \
	KCFLAGS='-g0 -ftrack-macro-expansion=0' \
	$old/scripts/build-modules.sh "$kernel/build" W=1 CONFIG_DEBUG_INFO_BTF_MODULES= modules
ln -sfn $release build/release/last
make -s deb
