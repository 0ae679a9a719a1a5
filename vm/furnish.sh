# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154
#
# What a distribution's boot would set up, for the commands of softib-vm's users. early-init.sh
# sources it in the new root, before the writable folders are mounted, so no change outlasts the
# guest.

furnish_modules() {
	local file module node number

	for file in "/all$module_index"/modules.* "/all$module_index/softib"; do
		ln -sfn "${file#/all}" "lib/modules/$release/${file##*/}"
	done
	mkdir -p boot run/modprobe.d
	ln -sf "$headers/.config" "boot/config-$release"
	# A script that asks for a stock module is content with ours.
	for module in umad ipoib; do
		echo "install ib_$module test -e /sys/module/softib_$module ||" \
			"/sbin/modprobe --ignore-install ib_$module \$CMDLINE_OPTS"
	done >run/modprobe.d/softib-vm.conf

	# Opening one of these nodes loads its module.
	while read -r module node number; do
		if [ "$module" = "#" ] || [ -e "dev/$node" ]; then
			continue
		fi
		[ "$node" = "${node%/*}" ] || mkdir -p "dev/${node%/*}"
		number=${number#c}
		mknod -m 600 "dev/$node" c "${number%:*}" "${number#*:}"
	done <"/all$module_index/modules.devname"
	[ ! -e dev/net/tun ] || chmod 666 dev/net/tun
}

furnish_mounts() {
	local folder

	mount -t cgroup2 cgroup2 sys/fs/cgroup || true
	# An overlay cannot keep its changes on another overlay, such as our root.
	for folder in containerd containers docker kubelet lxc; do
		mkdir -p "var/lib/$folder"
		mount -t tmpfs -o mode=711,size=90% tmpfs "var/lib/$folder"
	done
	mkdir run/outside
	mount --bind /all run/outside
	[ ! -e run/out/tools ] || cp -r run/out/tools run
}

# Only what the unit wants starts. The root's own choice of services, mounts and names is removed.
furnish_systemd() {
	local unit units=etc/systemd/system

	rm -rf $units/*.target.wants $units/*.target.requires $units/*.target.upholds \
		lib/systemd/system/*.target.wants etc/systemd/network/*.link etc/udev/rules.d/* \
		lib/udev/rules.d/*rdma* lib/udev/rules.d/*srp_daemon* lib/udev/rules.d/*iwpmd* \
		lib/udev/rules.d/*ifupdown* .dockerenv etc/hostname etc/machine-id
	# Without an identity, systemd would take this for a first boot, and enable services.
	tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
	echo "softib-$role" >etc/hostname
	mkdir -p $units/multi-user.target.wants run/systemd/system.conf.d
	# These would walk through all of /tmp and /var, and hide or empty a working folder there.
	for unit in tmp.mount systemd-tmpfiles-setup.service systemd-tmpfiles-clean.service; do
		ln -sf /dev/null $units/$unit
	done
	printf '%s\n' "[Manager]" DefaultLimitMEMLOCK=infinity >run/systemd/system.conf.d/softib-vm.conf
	ln -s ../softib-vm.service $units/multi-user.target.wants
	cat >$units/softib-vm.service <<-EOF
		[Unit]
		Description=The command of softib-vm
		Wants=systemd-journald.service systemd-sysusers.service systemd-udevd.service dbus.service
		After=systemd-journald.service systemd-sysusers.service systemd-udevd.service dbus.service
		IgnoreOnIsolate=yes
		FailureAction=reboot-immediate

		[Service]
		Environment=role=$role
		ExecStartPre=-systemd-tmpfiles --create --prefix=/run
		ExecStartPre=udevadm trigger --action=add --subsystem-match=net
		ExecStart=/bin/bash /run/bin/guest-init.sh
		StandardOutput=journal+console
		TimeoutStartSec=infinity
		Delegate=yes
		IgnoreSIGPIPE=no
		OOMPolicy=continue
		TasksMax=infinity
	EOF
	export SYSTEMD_GENERATOR_PATH=''
}

# shellcheck disable=SC3045
ulimit -l unlimited
furnish_modules
furnish_mounts
[ -z "$systemd" ] || furnish_systemd
