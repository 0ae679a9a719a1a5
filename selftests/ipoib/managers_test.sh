#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# systemd-networkd and NetworkManager configure host 0, with a lease from dnsmasq on host 1.
# options: timeout=240 needs=debian thorough adapter=softib,connectx
. "$(dirname "$0")/ipoib.sh"

root=$SOFTIB_GUEST_ROOT
libraries=$root/usr/lib/$(uname -m)-linux-gnu
libraries+=:$libraries/systemd

set_up() {
	start_fabric 2
	write_partitions "red=0x10, ipoib: ALL=full;"
	start_sm
	start_hosts connected
	add_child 1 10 mode connected
	LD_LIBRARY_PATH=$libraries on 1 "$root/usr/sbin/dnsmasq" --conf-file=/dev/null --user=root \
		--port=0 --interface=ib1 --dhcp-range=10.0.0.100,10.0.0.199 --no-ping \
		--dhcp-leasefile="$TMPDIR/leases" --log-facility="$OUT/dnsmasq.log" 7>&-
}

# Host 0 as it is after a boot.
unconfigure() {
	ip -n host0 -batch - <<-EOF
		link set ib0 down
		link set ib0 type ipoib mode datagram
		addr flush dev ib0
	EOF
}

# start_daemon NAME PROGRAM...: on host 0. With /sys read-only, as in a container, it does not wait
# for udev.
start_daemon() {
	local prepare='mount --bind /sys/devices /sys/devices && mount -o remount,bind,ro /sys'

	LD_LIBRARY_PATH=$libraries ip netns exec host0 sh -c "$prepare"' && exec "$@"' sh "${@:2}" \
		>"$OUT/$1.log" 2>&1 7>&- &
	echo $! >"$TMPDIR/$1.pid"
}

stop_daemon() {
	local pid

	pid=$(<"$TMPDIR/$1.pid")
	kill -KILL "$pid"
	wait_for 60 process_gone "$pid"
}

has_lease() {
	[[ $(ip -n host0 -4 addr show "$1") =~ inet\ (10.0.0.1[0-9][0-9])/24.*dynamic ]] &&
		grep -q " ${BASH_REMATCH[1]} " "$TMPDIR/leases"
}

# assert_configured INTERFACE MTU
assert_configured() {
	wait_for 60 has_lease "$1"
	link_shows 0 "$1" "mtu $2 .*pkey +(0x)?ffff mode +connected"
	reaches 0 1 $(($2 - 28))
	wait_for 60 pings 0 10.10.0.2 -M "do" -s $max_connected
	link_shows 0 ib0.8010 "@ib0.*mtu 65520 .*pkey +(0x)?8010 mode +connected"
}

# Version 252 ignores [IPoIB] in a .network file, so connected mode takes a .netdev.
write_networkd_files() {
	cat >10-ib0.network <<-EOF
		[Match]
		Name=ib0
		[Network]
		IPoIB=big
		IPoIB=ib0.8010
	EOF
	cat >15-big.netdev <<-EOF
		[NetDev]
		Name=big
		Kind=ipoib
		MTUBytes=9000
		[IPoIB]
		Mode=connected
	EOF
	cat >15-big.network <<-EOF
		[Match]
		Name=big
		[Network]
		DHCP=ipv4
	EOF
	cat >20-red.netdev <<-EOF
		[NetDev]
		Name=ib0.8010
		Kind=ipoib
		[IPoIB]
		PartitionKey=0x8010
		Mode=connected
	EOF
	cat >20-red.network <<-EOF
		[Match]
		Name=ib0.8010
		[Network]
		Address=10.10.0.1/24
	EOF
}

networkd() {
	unconfigure
	id systemd-network || echo "systemd-network:x:64998:64998::/:/bin/false" >>/etc/passwd
	printf '%032x\n' $SRANDOM >/etc/machine-id
	mkdir -p /etc/systemd/network /run/systemd
	mount -t tmpfs tmpfs /etc/systemd/network
	(cd /etc/systemd/network && write_networkd_files)
	start_daemon networkd "$root/lib/systemd/systemd-networkd"
	assert_configured big 9000
}

write_network_manager_files() {
	umask 077
	cat >ib0.nmconnection <<-EOF
		[connection]
		id=ib0
		type=infiniband
		interface-name=ib0
		[infiniband]
		transport-mode=connected
		mtu=65520
		[ipv4]
		method=auto
		[ipv6]
		method=link-local
	EOF
	cat >red.nmconnection <<-EOF
		[connection]
		id=red
		type=infiniband
		[infiniband]
		parent=ib0
		p-key=32784
		transport-mode=connected
		[ipv4]
		method=manual
		address1=10.10.0.1/24
		[ipv6]
		method=link-local
	EOF
}

start_bus() {
	mkdir -p /run/dbus
	cat >"$TMPDIR/bus.conf" <<-EOF
		<busconfig>
		  <listen>unix:path=/run/dbus/system_bus_socket</listen>
		  <policy context="default">
		    <allow own="*"/> <allow send_destination="*"/> <allow receive_sender="*"/>
		  </policy>
		</busconfig>
	EOF
	start_daemon bus "$root/usr/bin/dbus-daemon" --config-file="$TMPDIR/bus.conf"
	wait_for 60 test -S /run/dbus/system_bus_socket
}

network_manager() {
	stop_daemon networkd
	ip -n host0 -force -batch - <<<$'link del big\nlink del ib0.8010' || true
	unconfigure
	mkdir -p /etc/NetworkManager /var/lib/NetworkManager
	mount -t tmpfs tmpfs /etc/NetworkManager
	mkdir /etc/NetworkManager/system-connections
	(cd /etc/NetworkManager/system-connections && write_network_manager_files)
	printf '%s\n' "[main]" dns=none hostname-mode=none auth-polkit=false \
		>/etc/NetworkManager/NetworkManager.conf
	start_bus
	start_daemon NetworkManager "$root/usr/sbin/NetworkManager" --debug
	assert_configured ib0 65520
}

require "the fabric and a DHCP server come up" set_up
check "systemd-networkd gets a lease in connected mode, and makes a child" networkd
check "NetworkManager gets a lease in connected mode, and makes a child" network_manager
check "everything unloads under NetworkManager" fabric_down
finish
