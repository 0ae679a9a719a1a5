#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Builds the Debian packages into build/deb, from a copy, so that the checkout stays clean.
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."

out=build/deb

if ! dpkg-checkbuilddeps 2>/dev/null; then
	scripts/setup.sh packaging/packages-deb tools/packages
fi
rm -rf $out
mkdir -p $out/source
cp -r --no-preserve=ownership COPYING README.md Documentation Kbuild dkms.conf debian drivers \
	include packaging scripts tools vm $out/source
if ! (cd $out/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b -us -uc) \
	>$out/log 2>&1; then
	tail -n 30 $out/log >&2
	exit 1
fi
rm -r $out/source
ls "$PWD/$out"/*.deb
