#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What "make install" and "make deb" produce. Nothing is installed on the host.
# options: timeout=600 needs=debian
# shellcheck disable=SC2317
. "$(dirname "$0")/../lib/lib.sh"

work=$(mktemp -d)
debs=$work/checkout/build/deb
trap 'rm -r "$work"' EXIT
unset MAKEFLAGS MAKELEVEL

installs_and_uninstalls() {
	local root="$work/a root" where=("DESTDIR=$work/a root" PREFIX=/opt/ib)

	mkdir -p "$root/etc/modprobe.d"
	make install "${where[@]}"
	diff <(find "$root" -name softib-vm -printf '%P\n' -prune -o -type f -printf '%P\n' |
		LC_ALL=C sort) - <<-EOF
		opt/ib/bin/softib
		opt/ib/bin/softib-vm
		opt/ib/lib/systemd/system/softib.service
		opt/ib/lib/udev/rules.d/76-softib.rules
		opt/ib/share/bash-completion/completions/softib
		opt/ib/share/man/man1/softib-vm.1
		opt/ib/share/man/man8/softib.8
		opt/ib/share/softib-vm
		opt/ib/share/softib/softib-stand-in.conf
	EOF
	"$root/opt/ib/bin/softib" check Documentation/examples/fat-tree.topo
	grep '^ExecStart=/opt/ib/bin/softib up' "$root/opt/ib/lib/systemd/system/softib.service"
	ln -s /opt/ib/share/softib/softib-stand-in.conf "$root/etc/modprobe.d"
	make uninstall "${where[@]}"
	assert_eq "$(find "$root" -printf '%P ')" " etc etc/modprobe.d "
}

packages_are_clean() {
	local package

	# In a copy, since another test may be installing this checkout's packages.
	mkdir "$work/checkout"
	find . -maxdepth 1 ! -name build ! -name '.*' -exec cp -rt "$work/checkout" {} +
	make -C "$work/checkout" deb
	assert_match "$(dpkg-deb -f "$debs"/softib_*.deb Depends)" softib-dkms
	assert_eq "softib $(dpkg-deb -f "$debs"/softib_*.deb Version)" "$(softib --version)"
	# Its service would start a subnet manager on real ports.
	for package in "$debs"/*.deb; do
		assert_fails grep opensm <<<"$(dpkg-deb -f "$package" Depends Recommends)"
	done
	assert_match "$(dpkg-deb -f "$debs"/softib-dkms_*.deb Depends)" '^dkms'
	dpkg-deb -x "$debs"/softib-vm_*.deb "$work/vm"
	assert_match "$("$work/vm/usr/bin/softib-vm" --help)" '^usage: softib-vm'
	diff -r drivers "$work/vm/usr/share/softib-vm/drivers"
	find Kbuild drivers include -type f | sort >"$work/source"
	dpkg-deb -c "$debs"/softib-dkms_*.deb |
		sed -n '/dkms.conf$/d; s|^-.* \./usr/src/[^/]*/||p' | sort | diff "$work/source" -
}

# refusal KERNEL-RELEASE CONFIGURATION: what dkms says to building for such a kernel.
refusal() {
	local status=0 version=${softib_version#* }

	rm -rf "$work"/{dkms,src,headers}
	mkdir -p "$work"/{dkms,headers/include,src/"softib-$version"}
	cp dkms.conf Kbuild "$work/src/softib-$version"
	echo "$2" >"$work/headers/.config"
	fakeroot dkms build "softib/$version" -k "$1" --dkmstree "$work/dkms" \
		--sourcetree "$work/src" --kernelsourcedir "$work/headers" 2>&1 || status=$?
	assert_eq $status 77
}

dkms_names_unsupported_kernels() {
	local softib_version

	softib_version=$(softib --version)
	assert_match "$(refusal 5.15.0-1-amd64 '')" 'not supported: it needs Linux 6.1 or later'
	assert_match "$(refusal 6.0.9 '')" 'not supported: it needs Linux 6.1 or later'
	assert_match "$(refusal 5.14.0-570.el9.x86_64 '')" 'lacks CONFIG_INFINIBAND'
	assert_match "$(refusal 6.12.1-tiny CONFIG_CONFIGFS_FS=y)" 'lacks CONFIG_INFINIBAND'
}

check "DESTDIR and PREFIX are honoured, and uninstall leaves nothing" installs_and_uninstalls
check "make deb gives the packages" packages_are_clean
if thorough; then
	check "lintian accepts them" lintian --allow-root --fail-on error,warning "$debs"/*.changes
fi
check "dkms says why a kernel is not supported" dkms_names_unsupported_kernels
finish
