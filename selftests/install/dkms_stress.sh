#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From "git clone" to ping with dkms, with and without the command, and back to nothing.
# options: timeout=3000 needs=stock,debian once memory=2048 append="slub_debug=- page_poison=0"
# options: prepare="selftests/install/prepare.sh dkms"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

clone=$TMPDIR/softib
other=$(<"$kernels/$other_kernel/release")

installs() {
	git config --global safe.directory '*'
	git clone -q "file://$TMPDIR/origin" "$clone"
	cd "$clone" || return
	dkms install .
	make install CC="ccache gcc"
}

installs_for_another_kernel() {
	add_kernel "$other_kernel"
	dkms install "softib/$version" -k "$other"
	assert_eq "$(dkms status softib | grep -c ': installed')" 2
	assert_eq "$(modinfo -k "$other" -F vermagic softib_ipoib | cut -d ' ' -f 1)" "$other"
	assert_eq "$(modinfo -F vermagic softib_ipoib | cut -d ' ' -f 1)" "$(uname -r)"
}

pings_without_the_command() {
	modprobe -a softib_umad softib_ipoib softib
	opensm --daemon --pidfile /run/opensm.pid
	wait_for 60 all_ports_active
	move_to_host ib0 0
	move_to_host ib1 1
	wait_for 60 can_ping 0 1
	kill "$(</run/opensm.pid)"
	wait_for 60 modprobe -r softib_ipoib softib_umad softib
}

uninstalls() {
	make -C "$TMPDIR/away" uninstall
	dkms remove "softib/$version" --all
	rm -r "/usr/src/softib-$version"
	nothing_is_left
}

become_a_users_machine
mkdir "$TMPDIR/origin"
mount --bind "$SOFTIB_TOP" "$TMPDIR/origin"
hide_checkout
use_compile_cache
require "git clone, dkms install and make install" installs
mv "$clone" "$TMPDIR/away"
umount "$TMPDIR/origin"
check "ping after softib up" pings_through_the_command
check "ping after modprobe, opensm and ip link" pings_without_the_command
check "dkms builds for a second kernel" installs_for_another_kernel
check "uninstalling leaves nothing" uninstalls
finish
