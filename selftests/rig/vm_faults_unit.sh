#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What softib-vm refuses, and how it says so. No guest is booted, and nothing is downloaded.
# shellcheck disable=SC2016,SC2317
. "$(dirname "$0")/vm.sh"

# refuses STATUS REGEX COMMAND...
refuses() {
	exits "$1" "${@:3}"
	assert_match "$output" "softib-vm: .*$2"
	assert_fails grep -E 'Traceback|FETCH' <<<"$output"
}

wrong_usage() {
	local arguments

	for arguments in --nonsense '--kernel ../x' '--kernel 6.12-vax' '--dir /' '--dir absent' \
		'--topology absent' '--cpus 0' '--memory -1' '--timeout soon' '--root absent' \
		"--append $(printf %02000d 0)"; do
		# shellcheck disable=SC2086
		refuses 2 . softib-vm $arguments true
	done
	refuses 2 --up softib-vm --up "'" true
	SOFTIB_SLOWDOWN=much refuses 2 SOFTIB_SLOWDOWN softib-vm true
}

awkward_caches() {
	local name

	for name in 'a b' a:b 'a$b' "a'b"; do
		SOFTIB_CACHE=$work/$name refuses 125 'in its path; set SOFTIB_CACHE' \
			softib-vm --kernel newest true
	done
	SOFTIB_CACHE=/proc/cache refuses 125 'cannot write.*set SOFTIB_CACHE' \
		softib-vm --kernel newest true
}

# Python finds no account, as under "docker run --user".
without_account() {
	env -u HOME -u USER -u LOGNAME -u LNAME -u USERNAME -u XDG_CACHE_HOME -u SOFTIB_CACHE \
		PYTHONPATH="$SOFTIB_TOP" python3 -B -c "import os; os.getuid = lambda: 54321; $1"
}

no_account() {
	assert_eq "$(without_account 'from vm import cache; print(cache.CACHE)')" /.cache/softib
	without_account "from unittest.mock import Mock; from pathlib import Path
from vm import arch, archive, cache, machine
cache.CACHE, machine.DEBIAN = Path('$work/cache'), 'any'
archive._sources, archive.subprocess = Mock(return_value=''), Mock()
archive.subprocess.run().stderr = ''
archive.Archive('any', arch.native())"
}

no_traceback() {
	refuses 125 ZeroDivisionError without_account \
		'from vm import entry; entry.run("softib-vm", lambda: 1 // 0)'
}

old_qemu() {
	mkdir "$work/bin"
	printf '#!/bin/sh\necho QEMU emulator version 6.2.0\n' >"$work/bin/qemu-system-$(uname -m)"
	chmod +x "$work"/bin/*
	PATH=$work/bin:$PATH refuses 125 'version 6.2.0, and guests need 7.0' softib-vm true
}

unfit_trees() {
	mkdir "$work/linux"
	refuses 125 'has no .config' softib-vm --kernel "$work/linux" true
	grep -v '9P_FS\|USER_ACCESS' "$SOFTIB_TOP/vm/guest.config" >"$work/linux/.config"
	printf 'CONFIG_SERIAL_%s_CONSOLE=y\n' 8250 AMBA_PL011 >>"$work/linux/.config"
	refuses 125 $'needs: CONFIG_9P_FS CONFIG_INFINIBAND_USER_ACCESS\n' \
		softib-vm --kernel "$work/linux" true
	cat "$SOFTIB_TOP/vm/guest.config" >>"$work/linux/.config"
	refuses 125 'has no arch/.*Image; run make' softib-vm --kernel "$work/linux" true
	refuses 125 'in its path; move the tree' softib-vm --kernel . true
}

unfit_roots() {
	refuses 125 'lacks bash .*, kmod' softib-vm --root . true
	refuses 125 'systemd .*, udev .*, dbus' softib-vm --systemd --root . true
}

check "wrong usage gives 2" wrong_usage
check "a cache in which no kernel can be used is refused before the download" awkward_caches
check "a uid without an account has a cache, and can set up apt" no_account
check "an unforeseen failure gives no traceback" no_traceback
check "an old QEMU is named" old_qemu
check "--kernel DIR says what the tree lacks" unfit_trees
check "--root and --systemd say what the root lacks" unfit_roots
check "--logs refuses a folder that it cannot make" refuses 125 /proc/logs \
	softib-vm --logs /proc/logs true
finish
