#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Installs the tests, which the runner has built for the guest's kernel, into build/kselftest.
set -eu

rm -rf build/kselftest
make -s -C selftests -o all install KDIR="$SOFTIB_KERNELS/$SOFTIB_KERNEL/build" \
	INSTALL_PATH="$PWD/build/kselftest"
