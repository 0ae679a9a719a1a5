#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# softib-vm --systemd on another release's --root, with the manual's recipe for NetworkManager.
# options: host guests=1 timeout=900 needs=debian
# shellcheck disable=SC2016,SC2317 # The guest expands them.
. "$(dirname "$0")/vm.sh"

root="$work/a root"

# With a service that is enabled, and rules that would rename the interfaces and the HCAs.
make_root() {
	local cached

	cached=$(other_root systemd dbus dnsmasq-base network-manager rdma-core systemd udev)
	cp -al "$cached" "$root" 2>/dev/null || { rm -rf "$root" && cp -a "$cached" "$root"; }
	mkdir -p "$root"/etc/{systemd/system/{sysinit,multi-user}.target.wants,udev/rules.d}
	printf '%s\n' "[Service]" "ExecStart=touch /run/enabled" >"$root/etc/systemd/system/mine.service"
	ln -s ../mine.service "$root/etc/systemd/system/sysinit.target.wants"
	ln -s ../mine.service "$root/etc/systemd/system/multi-user.target.wants"
	echo 'SUBSYSTEM=="net", KERNEL=="ib0", NAME="renamed"' >"$root/etc/udev/rules.d/70-mine.rules"
}

runs() {
	make_root
	recipe "A network manager"
	printf '%s\n' 'Default=0x7fff, ipoib: ALL=full;' 'red=0x10, ipoib: ALL=full;' >partitions.conf
	echo piped | exits 7 softib-vm --cpus 1 --systemd --root "$root" --timeout 600 \
		--up '--hcas 3 --partitions partitions.conf' bash -c 'exec &>said
		. /etc/os-release; echo "release $VERSION_CODENAME"
		echo "init $(</proc/1/comm), input $(cat), memlock $(ulimit -l)"
		udevadm settle; echo /sys/class/{net/ib,infiniband/}*
		echo "udev $(udevadm info -q property --property=INTERFACE --value /sys/class/net/ib1)"
		bash -e test.sh
		systemctl is-system-running; echo "enabled:" /run/enable*; exit 7'
}

has_the_root() {
	says "release $(from_vm 'kernel.RELEASES[0]')"
	assert_fails test -e "$root/etc/systemd/system/softib-vm.service"
	test -L "$root/etc/systemd/system/multi-user.target.wants/mine.service"
}

has_systemd() {
	says 'init systemd, input piped, memlock unlimited'
	says running
	says 'udev ib1'
}

fails_over() {
	cat said
	assert_eq "$(grep '^bond:' said | xargs)" "bond: ib1 bond: ib2"
}

keeps_limits() {
	exits 125 softib-vm --cpus 1 --systemd --root "$root" --timeout 20 sh -c 'echo begun; sleep 9999'
	assert_match "$output" 'begun.*timed out'
}

has_hosts() {
	exits 0 softib-vm --cpus 1 --root "$root" --up --hosts softib exec host1 ssh host0 uname -n
	assert_match "$output" $'\nhost0$'
}

require "the command runs, and gives its status" runs
check "--root is the guest's root, and stays as it was" has_the_root
check "systemd and udev run, and the command has its input and limits" has_systemd
check "no service that the root enables is started" says 'enabled: /run/enable\*'
check "the interfaces and the HCAs keep their names" says '(\S+/ib[012] ){3}(\S+/softib[012] ?){3}'
check "NetworkManager gets a lease" says 'lease: 10.0.0.1[0-9][0-9]/24'
check "it makes a P_Key child" says 'child: 0x8010'
check "its bond fails over when a cable is pulled" fails_over
if thorough; then
	check "output and the time limit work under systemd" keeps_limits
	check "hosts and their ssh work in another root" has_hosts
fi
finish
