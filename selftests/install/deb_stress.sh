#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From "make deb" to ping, and back to nothing.
# options: timeout=3000 needs=stock,debian once memory=2048 append="slub_debug=- page_poison=0"
# options: prepare="selftests/install/prepare.sh deb"
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

installs() {
	# Indexing the host's manual pages and building for its kernels would take long.
	rm -f /var/lib/man-db/auto-update
	mount -t tmpfs tmpfs /boot
	touch "/boot/config-$(uname -r)"
	dpkg -i "$TMPDIR"/*.deb
	assert_match "$(dkms status softib)" ': installed'
}

changes_nothing() {
	assert_fails module_loaded softib
	assert_fails test -e /etc/systemd/system/multi-user.target.wants/softib.service
	assert_match "$(modprobe --show-depends -a ib_umad ib_ipoib)" '/ib_umad.ko.*/ib_ipoib.ko'
}

purges() {
	ln -s /usr/share/softib/softib-stand-in.conf /etc/modprobe.d
	softib up
	dpkg --purge softib softib-dkms softib-vm
	assert_fails module_loaded softib
	nothing_is_left
}

become_a_users_machine
cp "$SOFTIB_TOP"/build/deb/*.deb "$TMPDIR"
hide_checkout
use_compile_cache
require "the packages install" installs
check "installing changes nothing for real adapters" changes_nothing
check "ping after softib up" pings_through_the_command
check "purging, with a fabric up, leaves nothing" purges
finish
