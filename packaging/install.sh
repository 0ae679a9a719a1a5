#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: install.sh install|uninstall
#
# For tools/Makefile, which runs it in tools/ with the directories in the environment.
set -euo pipefail
umask 022

stand_in=$DATADIR/softib/softib-stand-in.conf
vm=$DATADIR/softib-vm

# Calls $1 with the mode, source and destination of each file.
each_file() {
	$1 755 softib "$BINDIR/softib"
	$1 644 ../packaging/softib.8 "$MANDIR/man8/softib.8"
	$1 644 ../packaging/softib-vm.1 "$MANDIR/man1/softib-vm.1"
	$1 644 ../packaging/softib.bash "$DATADIR/bash-completion/completions/softib"
	$1 644 ../packaging/softib.service.in "$UNITDIR/softib.service"
	$1 644 ../packaging/76-softib.rules "$UDEVDIR/76-softib.rules"
	$1 644 ../packaging/softib-stand-in.conf "$stand_in"
}

install_file() {
	echo "  INSTALL $DESTDIR$3"
	install -D -m "$1" "$2" "$DESTDIR$3"
	[[ $2 != *.in ]] || sed -i "s|@BINDIR@|$BINDIR|" "$DESTDIR$3"
}

# softib-vm builds the modules for its guest, so it gets that part of the checkout.
install_vm() {
	echo "  INSTALL $DESTDIR$vm"
	rm -rf "$DESTDIR$vm"
	mkdir -p "$DESTDIR$vm/tools"
	(cd .. && find Kbuild drivers include -name Kbuild -o -name '*.[ch]' ! -name '*.mod.c' &&
		find vm -maxdepth 1 -type f && printf '%s\n' scripts/{build-modules,common,setup}.sh) |
		tar -C .. -c -T - --mode=u=rwX,go=rX | tar -C "$DESTDIR$vm" -x --no-same-owner
	ln -sfr "$DESTDIR$BINDIR/softib" "$DESTDIR$vm/tools/softib"
	ln -sfr "$DESTDIR$vm/vm/softib-vm" "$DESTDIR$BINDIR/softib-vm"
}

# Those that a system has even when they are empty.
is_standard() {
	[[ $1 == / || -z $DESTDIR && $1 =~ ^(/usr|/usr/local|/opt)(/bin|/lib|/share|/share/man)?$ ]]
}

remove_file() {
	local dir

	[ ! -e "$DESTDIR$3" ] || echo "  REMOVE  $DESTDIR$3"
	rm -f "$DESTDIR$3"
	dir=$(dirname "$3")
	while ! is_standard "$dir" && rmdir "$DESTDIR$dir" 2>/dev/null; do
		dir=$(dirname "$dir")
	done
}

# The opt-in and "systemctl enable" leave links, which would dangle.
remove_link() {
	[ "$(readlink "$DESTDIR$1")" != "$2" ] || rm "$DESTDIR$1"
}

case $1 in
install)
	each_file install_file
	install_vm
	;;
uninstall)
	remove_link /etc/modprobe.d/softib-stand-in.conf "$stand_in"
	remove_link /etc/systemd/system/multi-user.target.wants/softib.service \
		"$UNITDIR/softib.service"
	rm -rf "$DESTDIR$vm" "$DESTDIR$BINDIR/softib-vm"
	each_file remove_file
	;;
esac
