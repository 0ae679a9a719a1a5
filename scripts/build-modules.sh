#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: build-modules.sh KDIR [KBUILD-ARGUMENT...]
#
# Builds the modules in build/RELEASE and leaves them, stripped, in build/RELEASE/modules.
# Before Linux 6.13 kbuild writes next to the sources, so each kernel gets a tree of links.
# With TREE set, it builds in that folder instead.
set -euo pipefail
. "$(dirname "$0")/common.sh"

kdir=$1
shift
[ -e "$kdir/include/generated/utsrelease.h" ] ||
	die "no kernel headers in $kdir: install linux-headers-$(uname -r), or set KDIR." \
		"'make demo' and 'make test' need none."
release=$(cut -d'"' -f2 "$kdir/include/generated/utsrelease.h")
tree=${TREE:-$top/build/$release}

# Links are made anew, since those of a copied checkout lead to the original.
link_sources() {
	local dir

	find "$tree" -xtype l -delete
	for dir in Kbuild drivers include selftests/*/module; do
		[ ! -e "$dir" ] || mkdir -p "$tree/$(dirname "$dir")"
		[ ! -e "$dir" ] || cp -rs --remove-destination "$top/$dir" "$tree/$(dirname "$dir")"
	done
}

# Naming the tree by its descriptor gives every checkout the same compiler command lines, so
# they share one ccache, and diagnostics are easily cut down to the source's own path.
run_kbuild() {
	local jobs=()

	[[ ${MAKEFLAGS-} == *jobserver* ]] || jobs=(-j"$(nproc)")
	make -s "${jobs[@]}" -C "$kdir" M=/dev/fd/8 "$@" 8<"$tree" 2>&1 |
		sed -u -e 's|/dev/fd/8/||g' -e '/^Skipping BTF generation/d' \
			-e '/^warning: pahole version differs/,+2d' >&2
}

collect_modules() {
	local module stripped

	mkdir -p "$tree/modules"
	sed -e 's|^/dev/fd/8/||' -e 's/\.k\?o$/.ko/' "$tree/modules.order" | while read -r module; do
		stripped=$tree/modules/${module##*/}
		[ "$tree/$module" -nt "$stripped" ] || continue
		"${OBJCOPY:-objcopy}" --strip-debug "$tree/$module" "$stripped.new"
		mv "$stripped.new" "$stripped"
	done
}

cd "$top"
mkdir -p "$tree"
exec 9>"$tree/.lock"
flock 9
link_sources
run_kbuild "$@"
[[ " $* " != *" modules "* ]] || collect_modules
