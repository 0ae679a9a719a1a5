#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: lint.sh [FILE|FOLDER...]
#
# checkpatch on all C, shellcheck, pyflakes, mypy, SPDX tags, layering, and sparse and W=1 on each
# kernel of vm/kernels.
set -euo pipefail
. "$(dirname "$0")/common.sh"

status=0

# Tables built by macros reuse their arguments.
checkpatch=(perl "$cache/kernel-scripts/scripts/checkpatch.pl" --no-tree --strict --quiet --terse
	--no-summary --show-types --file
	--ignore MACRO_ARG_REUSE)
# User space has neither the kernel's helpers nor its types, and the shim is what defines them.
user_space=PREFER_KERNEL_TYPES,PREFER_DEFINED_ATTRIBUTE_MACRO,STRCPY,STRNCPY,SSCANF_TO_KSTRTO
user_space+=,VOLATILE,BIT_MACRO,CAMELCASE,NAKED_SSCANF,ENOSYS
shim=NEW_TYPEDEFS,ARRAY_SIZE,MACRO_ARG_PRECEDENCE,MACRO_ARG_UNUSED,COMPLEX_MACRO,PREFER_FALLTHROUGH
# Adapters define whole functions, or nothing.
compat=MACRO_ARG_UNUSED,MACRO_ARG_PRECEDENCE,MACRO_WITH_FLOW_CONTROL

# The files whose path matches $1 and, if given, does not match $2.
select_files() {
	printf '%s\n' "${files[@]}" | { grep -E "$1" | grep -Ev "${2:-^$}" || true; }
}

# Runs a checker over the files on standard input, in batches, one a core.
each() {
	xargs -r -d '\n' -n 12 -P "$(nproc)" "$@" || status=1
}

check_style() {
	local kernel_code='^(drivers|include|selftests/[^/]+/module)/'
	local compat_code='^include/softib/(compat\.h|probes\.c)$'
	local python='\.py$|^selftests/run$|^vm/softib-vm$'

	each "${checkpatch[@]}" < <(select_files "$kernel_code.*\.[ch]$" "$compat_code")
	each "${checkpatch[@]}" --ignore $compat < <(select_files "$compat_code")
	each "${checkpatch[@]}" --ignore $user_space \
		< <(select_files '\.[ch]$' "$kernel_code|/shim/")
	each "${checkpatch[@]}" --ignore $user_space,$shim < <(select_files '/shim/.*\.h$')
	each shellcheck -f gcc < <(select_files '\.(sh|bash)$|^\.ci/run$|^selftests/shell$')
	each pyflakes3 < <(select_files "$python")
	select_files "$python" '_(test|unit|stress)\.py$' | MYPYPATH=.:selftests xargs -r -d '\n' \
		mypy --strict --scripts-are-modules --no-error-summary \
		--cache-dir=build/mypy || status=1
}

# upward_includes FOLDER LAYER...: each layer includes only itself and those after it.
upward_includes() {
	local folder=$1

	shift
	while [ $# -gt 0 ]; do
		select_files "^$folder/$1/" | xargs -r -d '\n' grep -Hn '^#include ".*/' |
			grep -vE "\"($(IFS='|' && echo "$*"))/" || true
		shift
	done
}

# call_cycles FOLDER: among its objects, by the symbols that they define and use.
call_cycles() {
	find "$1" -name '*.o' ! -name 'softib*.o' -exec nm -APg {} + |
		awk '$3 == "U" { uses[$1, $2] } $3 == "T" { defines[$2] = $1 }
		     END { for (use in uses) { split(use, part, SUBSEP)
				if (part[2] in defines) print part[1], defines[part[2]] } }' |
		{ tsort >/dev/null; } 2>&1 || status=1
}

check_conventions() {
	local problems

	problems=$(
		select_files '\.(c|h|sh|py)$|Kbuild$|Makefile$' | xargs -r -d '\n' \
			grep -L SPDX-License-Identifier | sed 's/$/: no SPDX tag/'
		select_files '^(drivers|include)/' | xargs -r -d '\n' \
			grep -l LINUX_VERSION_CODE | sed 's/$/: probe the headers, not the version/'
		select_files '^drivers/' | xargs -r -d '\n' \
			grep -l SOFTIB_HAVE_ | sed 's/$/: differences belong in compat.h/'
		select_files '^drivers/softib/' '^drivers/softib/(verbs|configfs)/' | xargs -r -d '\n' \
			grep -lE '<(rdma/|softib/wq)' | sed 's/$/: only a front end knows the verbs/'
		{
			upward_includes drivers/softib configfs verbs adapter transport mem queue \
				mgmt fabric link proto
			upward_includes tools cmd view opensm fabric os topology
		} | sed 's/$/: not a lower layer/'
	) || true
	[ -z "$problems" ] || { echo "$problems" && status=1; }
}

# check_build NAME CACHE-ENTRY
# A fresh tree, so that every warning is repeated. The flags are vm/build.py's, to share its ccache.
check_build() {
	local targets=(modules) sparse=1 warnings

	# Such a kernel wants a newer sparse than Debian's, and its headers lack the script that asks.
	! grep -qs checker-valid "$2"/root/usr/src/*-common/Makefile || sparse=0
	if [ -n "$partial" ]; then
		mapfile -t targets < <(select_files '^(drivers|selftests/[^/]+/module)/.*\.c$')
		[ ${#targets[@]} -gt 0 ] || return 0
	fi
	rm -rf "build/lint-$1"
	warnings=$(PATH=$2/toolchain/usr/bin:$PATH TREE=$top/build/lint-$1 CCACHE_DEPEND=1 \
		DEBIAN_KERNEL_USE_CCACHE=1 KCFLAGS="-g0 -ftrack-macro-expansion=0" \
		scripts/build-modules.sh "$2/build" -k W=1 C=$sparse \
		SOFTIB_SELFTESTS=y "${targets[@]/%.c/.o}" 2>&1) || status=1
	# What sparse says of the kernel's own headers is not ours to fix.
	warnings=$(grep -Ev "^$cache/|note: in included file" <<<"$warnings") || return 0
	[ -z "$warnings" ] || { echo "Linux $1:"$'\n'"$warnings" && status=1; }
}

cd "$top"
scripts/setup.sh {vm,tools}/packages selftests/harness/packages scripts/packages-lint
kernels=$(selftests/run --kernels all --fetch)
partial=${1-}
mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@" | sort -u |
	while read -r file; do [ ! -f "$file" ] || echo "$file"; done)
[ ${#files[@]} -gt 0 ] || die "no such files: $*"

check_style
check_conventions
for kernel in $kernels; do
	check_build "$kernel" "$cache/kernels/$kernel"
done
if [ -z "$partial" ]; then
	make -s -j"$(nproc)" -C tools OBJ_DIR=../build/lint-tools PROGRAM=../build/lint-tools/softib \
		CFLAGS=-Werror || status=1
	for folder in "build/lint-$kernel"/drivers/* build/lint-tools; do
		call_cycles "$folder"
	done
fi
[ $status -eq 0 ] || die "failed"
echo "lint: ${#files[@]} files clean"
