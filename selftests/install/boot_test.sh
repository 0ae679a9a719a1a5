#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The unit, the udev rule and the modprobe opt-in, under systemd with rdma-core's own rules.
# systemd is process 1 of a PID namespace, as the guest's first process is the test runner's.
# options: timeout=400 cpus=1 needs=debian adapter=softib,connectx
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

# They would spend time on the host's files, or on hardware.
needless=(dbus.{service,socket} getty.target kmod-static-nodes.service
	proc-sys-fs-binfmt_misc.automount systemd-journald-audit.socket
	systemd-{binfmt,firstboot,journal-flush,logind,machine-id-commit,random-seed,repart}.service
	systemd-{sysctl,sysusers,tmpfiles-setup,tmpfiles-setup-dev,udev-trigger}.service
	systemd-{update-utmp,update-utmp-runlevel,user-sessions}.service
	{dev-hugepages,dev-mqueue,sys-kernel-tracing,sys-fs-fuse-connections}.mount)

inside() {
	nsenter --target "$(<"$TMPDIR/systemd.pid")" --mount --pid "$@"
}

installs() {
	tar -C "$SOFTIB_GUEST_ROOT" -c --exclude={doc,man,locale} . |
		tar -C / -x --keep-directory-symlink --skip-old-files
	install_built

	mount -t tmpfs tmpfs /etc/systemd/system
	systemctl --root=/ mask "${needless[@]}"
	systemctl --root=/ add-wants multi-user.target opensm.service
	systemctl --root=/ enable softib
	echo "SOFTIB_OPTIONS=\"--hcas 3 --netns --adapter $SOFTIB_ADAPTER\"" >/etc/default/softib
}

boots() {
	local parent

	SYSTEMD_GENERATOR_PATH='' container=test unshare --fork --pid --mount-proc \
		/lib/systemd/systemd --system --unit=multi-user.target >/dev/null 2>&1 7>&- &
	parent=$!
	wait_for 30 pgrep -P $parent >"$TMPDIR/systemd.pid"
	wait_for 200 test -e /run/systemd/private
	assert_match "$(inside systemctl is-system-running --wait)" 'running|degraded'
	inside systemctl is-active softib || fail "$(inside journalctl -b -n 40)"
	inside ip netns exec softib0 ping -c 1 -w 30 10.0.0.3
}

udev_leaves_it_alone() {
	inside udevadm settle
	assert_silent inside systemctl list-units --failed --no-legend 'rdma*' 'opensm*'
	assert_fails module_loaded ib_umad
	assert_eq "$(cat /sys/class/infiniband/*/node_desc | sort | xargs)" "softib0 softib1 softib2"
	assert_eq "$(pgrep -c opensm)" 1
	assert_eq "$(stat -c %a /dev/infiniband/{uverbs0,umad0} | xargs)" "666 600"
}

stops() {
	inside systemctl stop softib
	assert_fails module_loaded softib
	assert_fails pgrep opensm
}

works_without_the_command() {
	modprobe softib
	wait_for 60 test -e /sys/class/net/ib1 -a -e /dev/infiniband/umad1
	module_loaded ib_umad
	module_loaded ib_ipoib
	inside systemctl start "opensm@$(port_guid softib0)"
	wait_for 60 all_ports_active
	move_to_host ib0 0
	move_to_host ib1 1
	wait_for 60 can_ping 0 1
	rmmod ib_ipoib
	inside systemctl kill --signal=KILL "opensm@$(port_guid softib0)"
	wait_for 60 rmmod ib_umad
	rmmod softib
}

# loads MODULES NAME...: asking for the names gives these, and "modprobe -r" removes them.
loads() {
	modprobe -a "${@:2}"
	assert_eq "$(cd /sys/module && echo *_umad *_ipoib)" "$1"
	modprobe -r ib_ipoib ib_umad
	assert_fails grep -E '^\w*_(umad|ipoib) ' /proc/modules
}

stands_in_on_request() {
	mkdir -p /etc/modprobe.d
	ln -s /usr/local/share/softib/softib-stand-in.conf /etc/modprobe.d/
	loads "softib_umad softib_ipoib" ib_umad ib_ipoib
	loads "softib_umad softib_ipoib" rdma-client-umad rtnl-link-ipoib
	softib up --ulp stock --no-sm
	module_loaded ib_umad
	softib down
}

# A folder stands for the PCI bus, with an Omni-Path adapter.
falls_back() {
	mount -t tmpfs tmpfs /sys/bus/pci/devices
	mkdir /sys/bus/pci/devices/0000:3b:00.0
	echo 0x020800 >/sys/bus/pci/devices/0000:3b:00.0/class
	loads "ib_umad ib_ipoib" ib_umad ib_ipoib
	umount /sys/bus/pci/devices

	rm "/lib/modules/$(uname -r)"/updates/softib_{umad,ipoib}.ko
	depmod
	loads "ib_umad ib_ipoib" ib_umad ib_ipoib
}

become_a_users_machine
require "make install" installs
require "the unit brings a fabric up at boot" boots
check "udev and the distribution's OpenSM leave that fabric alone" udev_leaves_it_alone
check "stopping the unit takes it down" stops
check "modprobe softib alone gets the stock modules from udev, and pings" works_without_the_command
check "the opt-in makes ours stand in" stands_in_on_request
check "it gives the stock modules on Omni-Path, and where ours are not built" falls_back
finish
