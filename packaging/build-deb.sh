#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Builds the Debian packages into build/deb, from a copy, so that the checkout stays clean.
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."

out=build/deb
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
date=$(date -R -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")

if ! dpkg-checkbuilddeps 2>/dev/null; then
	scripts/setup.sh packaging/packages-deb tools/packages
fi
rm -rf $out
mkdir -p $out/source
cp -r --no-preserve=ownership CHANGELOG.md COPYING README.md Documentation Kbuild dkms.conf debian \
	drivers include packaging scripts tools vm $out/source
cat >$out/source/debian/changelog <<EOF
softib ($version) unstable; urgency=medium

  * CHANGELOG.md has the changes and the upgrade steps.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $date
EOF
if ! (cd $out/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b -us -uc) \
	>$out/log 2>&1; then
	tail -n 30 $out/log >&2
	exit 1
fi
rm -r $out/source
ls "$PWD/$out"/*.deb
