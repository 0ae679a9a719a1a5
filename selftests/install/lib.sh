# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Makes a guest look like a user's machine.
. "$SOFTIB_TOP/selftests/lib/lib.sh"
. "$SOFTIB_TOP/selftests/install/compile-cache.sh"

[ "$HOSTNAME" = softib-main ] || fail "these tests install things, and only run in a guest"

built_modules=$SOFTIB_MODULE_DIR

# add_kernel NAME: its headers, and only the modules that matter, so that depmod is quick.
add_kernel() {
	local from=$kernels/$1/modules to

	to=/lib/modules/$(<"$kernels/$1/release")
	mkdir -p "$to"
	mount -t tmpfs tmpfs "$to"
	mkdir "$to/kernel"
	ln -s "$from/build" "$from"/modules.{order,builtin,builtin.modinfo} "$to"
	grep -E '/(ib_(umad|ipoib|uverbs)|mlx5_ib|rdma_ucm|ip6_udp_tunnel|udp_tunnel|configfs)\.ko:' \
		"$from/modules.dep" | tr -s ': ' '\n' | sort -u | sed "s|^|$from/|" |
		xargs ln -s -t "$to/kernel"
	depmod "${to##*/}"
	PATH=$kernels/$1/toolchain/usr/bin:$PATH
}

become_a_users_machine() {
	PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
	unset SOFTIB_MODULE_DIR
	cd /
	add_kernel "$SOFTIB_KERNEL"
}

use_compile_cache() {
	export LANG=C CCACHE_READONLY=1 CCACHE_NOSTATS=1 CCACHE_TEMPDIR=$TMPDIR
	# Older kernels run nm on each object, and nm would load all of LLVM each time.
	[ ! -d /usr/lib/bfd-plugins ] || mount -t tmpfs tmpfs /usr/lib/bfd-plugins
	mkdir -p /etc/dkms/framework.conf.d
	echo "dkms_tree=$dkms_tree" >/etc/dkms/framework.conf.d/cache.conf
	# Through a link, dkms would not recognise what it has installed.
	mkdir -p "$dkms_tree"
	mount --bind /var/lib/dkms "$dkms_tree"
}

hide_checkout() {
	mount -t tmpfs tmpfs "$SOFTIB_TOP"
}

install_built() {
	make -C "$SOFTIB_TOP/tools" -o softib install
	install -D -t "/lib/modules/$(uname -r)/updates" \
		"$built_modules"/softib{,_mad,_umad,_ipoib,_connectx}.ko
	depmod
	hide_checkout
}

pings_through_the_command() {
	softib up --netns
	assert_match "$(modinfo -n softib_ipoib)" '^/lib/modules/.*/updates/dkms/'
	module_loaded softib_ipoib
	ip netns exec softib0 ping -c 1 -w 30 10.0.0.2
	softib down
	assert_match "$(modinfo -n softib_connectx)" '^/lib/modules/.*/updates/dkms/'
}

nothing_is_left() {
	shopt -s nullglob
	assert_eq "$(echo /usr{,/local}/{bin,src,share}/*softib* \
		/usr{,/local}/share/{doc,man/man[18],bash-completion/*}/*softib* \
		/usr{,/local}/lib/{systemd/system,udev/rules.d}/*softib* \
		/etc/{modprobe.d,systemd/system/*}/*softib* /var/lib/dkms/softib* /run/softib* \
		/lib/modules/*/updates/dkms/*)" ""
	assert_fails modprobe softib
}
