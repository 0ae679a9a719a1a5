#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From the last release to this one, by dkms and by the Debian packages, with a fabric up.
# dkms takes modules that the host has compiled; the scenarios beside this test let it compile.
# options: timeout=600 cpus=1 needs=stock,debian once thorough prepare=selftests/install/release.sh
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

old=$SOFTIB_TOP/build/release/last
old_version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$old/dkms.conf")

skip_the_compiler() {
	mkdir -p "$TMPDIR"/{"$old_version","$version"} /etc/dkms/framework.conf.d
	cp "$old/build/$(uname -r)"/modules/*.ko "$TMPDIR/$old_version"
	cp "$built_modules"/softib{,_mad,_umad,_ipoib,_connectx}.ko "$TMPDIR/$version"
	cat >"$TMPDIR/build" <<-'EOF'
		from=${0%/*}/$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
		cp $from/softib.ko drivers/softib
		for module in $from/softib_*.ko; do
			cp $module drivers/$(basename ${module##*_} .ko)
		done
	EOF
	printf '%s\n' "MAKE[0]='sh -e $TMPDIR/build'" CLEAN=true >/etc/dkms/softib.conf
	echo sign_file=/nonexistent >/etc/dkms/framework.conf.d/unsigned.conf
}

# dkms_install CHECKOUT: of a clone, dkms needs only these.
dkms_install() {
	local clone

	clone=$(mktemp -d)
	cp "$1/dkms.conf" "$clone"
	mkdir -p "$clone"/drivers/{softib,mad,umad,ipoib,connectx}
	dkms install "$clone"
	make -C "$1/tools" -o softib install
}

pkeys() {
	softib exec host1 ls /sys/class/infiniband/softib1/ports/1/pkeys | wc -l
}

old_fabric_is_up() {
	assert_eq "$(softib --version)" "softib $old_version"
	softib up --hosts --partitions <(echo 'Default=0x7fff, ipoib : ALL=full; red=0x10 : ALL;')
	assert_eq "$(pkeys)" 64
}

# The new command takes over the old one's fabric, and the next fabric has the new modules.
is_upgraded() {
	assert_eq "$(softib --version)" "softib $version"
	assert_match "$(dkms status softib)" "^softib/$version, [^/]*: installed$"
	softib node softib1 off
	softib node softib1 on
	softib sm restart
	softib wait
	softib exec host1 grep -rx 0x0010 /sys/class/infiniband/softib1/ports/1/pkeys/
	softib exec host0 ping -c 1 -w 30 host1-ib
	softib down
	assert_fails module_loaded softib
	softib up --hosts
	assert_eq "$(pkeys)" 128
	softib exec host0 ping -c 1 -w 30 host1-ib
	softib down
}

by_dkms() {
	dkms_install "$old"
	old_fabric_is_up
	dkms remove "softib/$old_version" --all
	rm -r "/usr/src/softib-$old_version"
	dkms_install "$SOFTIB_TOP"
	is_upgraded
	make -C "$SOFTIB_TOP/tools" uninstall
	dkms remove "softib/$version" --all
	rm -r "/usr/src/softib-$version"
	nothing_is_left
}

by_packages() {
	# Indexing the host's manual pages and building for its kernels would take long.
	rm -f /var/lib/man-db/auto-update
	mount -t tmpfs tmpfs /boot
	touch "/boot/config-$(uname -r)"
	dpkg -i "$old"/build/deb/softib{,-dkms}_*.deb
	old_fabric_is_up
	mkdir -p /etc/modprobe.d
	ln -s /usr/share/softib/softib-stand-in.conf /etc/modprobe.d
	dpkg --compare-versions "$version" gt "$old_version"
	dpkg -i "$SOFTIB_TOP"/build/deb/softib{,-dkms}_*.deb
	grep '^install ib_ipoib' /etc/modprobe.d/softib-stand-in.conf
	is_upgraded
}

modprobe -a bridge veth
become_a_users_machine
skip_the_compiler
require "by dkms" by_dkms
check "by the Debian packages" by_packages
finish
