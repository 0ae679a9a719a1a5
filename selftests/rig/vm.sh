# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of softib-vm share. They run in a project's folder, whose name is awkward.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
project="$work/my project, \$HOME"
PATH=$SOFTIB_TOP/vm:/usr/bin:/bin
unset PYTHONPATH
mkdir "$project"
cd "$project" || exit
exec </dev/null

# exits STATUS COMMAND...: leaves what it printed in $output.
exits() {
	local status=0

	output=$("${@:2}" 2>&1) || status=$?
	[ $status -eq "$1" ] || fail "status $status, not $1: $output"
}

# says LINE-REGEX: of the guest whose output is in the file "said".
says() {
	grep -Ex -- "$1" said || fail "no line matches '$1' in: $(<said)"
}

# from_vm PYTHON-EXPRESSION
from_vm() {
	PYTHONPATH=$SOFTIB_TOP python3 -B -c \
		"from vm import arch, fetch, kernel, tree; print($1)"
}

# other_root NAME PACKAGE...: a tree of the newest Debian release.
other_root() {
	from_vm "tree.guest_root(kernel.RELEASES[0], arch.native(), '''base-files base-passwd bash
		coreutils dash grep iproute2 iputils-ping kmod mawk opensm perl-base util-linux
		${*:2}'''.split(), '$1')"
}

# recipe HEADING: saves that section's script as test.sh.
recipe() {
	awk -v heading="## $1" '/^## / { here = $0 == heading } /^```/ { on = $0 == "```bash"; next }
		here && on' "$SOFTIB_TOP/Documentation/recipes.md" >test.sh
	test -s test.sh
}
