#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Virtual functions, handed to two pods and taken back in the steps of ib-sriov-cni.
# options: timeout=500 append="dma_debug=off"
. "$(dirname "$0")/lib.sh"

functions=/sys/bus/pci/devices
all_ones=ff:ff:ff:ff:ff:ff:ff:ff

# Virtual function N is that of ibN's adapter, so that the pods' traffic has to cross the fabric.
address_of() {
	basename "$(readlink -e "/sys/class/net/ib$1/device/virtfn$1")"
}

# only_entry FOLDER
only_entry() {
	local entries=("$1"/*)

	[[ ${#entries[@]} = 1 && -e ${entries[0]} ]] && echo "${entries[0]##*/}"
}

guid_of() {
	echo "02:00:00:00:00:00:01:0$1"
}

start() {
	wait_for 60 rdma system set netns exclusive
	softib up --adapter connectx --vfs 2 --ulp "$1"
	ip -batch - <<<$'link set ib0 up\nlink set ib1 up'
}

functions_appear() {
	local n vf

	for n in 0 1; do
		assert_eq "$(<"/sys/class/net/ib$n/device/sriov_totalvfs")" 2
		echo $((n + 1)) >"/sys/class/net/ib$n/device/sriov_numvfs"
		vf=$functions/$(address_of $n)
		assert_eq "$(only_entry "$vf/physfn/net")" ib$n
		assert_match "$(only_entry "$vf/infiniband") $(only_entry "$vf/net")" '^mlx5_. ib.$'
	done
}

# configure N STATE GUID
configure() {
	ip -batch - <<-EOF
		link set ib$1 vf $1 state $2
		link set ib$1 vf $1 node_guid $3
		link set ib$1 vf $1 port_guid $3
	EOF
	assert_match "$(ip link show "ib$1")" "vf $1 .*NODE_GUID $3, PORT_GUID $3, link-state $2"
	rebind "$(address_of "$1")"
}

add_pod() {
	local vf guid device interface

	vf=$functions/$(address_of "$1")
	guid=$(guid_of "$1")
	configure "$1" enable "$guid"
	device=$(only_entry "$vf/infiniband")
	assert_eq "$(tr -d : <"$devices/$device/node_guid")" "${guid//:/}"
	assert_match "$(cat "$vf"/net/*/address)" "$guid\$"

	ip netns add "pod$1"
	rdma dev set "$device" netns "pod$1"
	# Newer kernels make the interface in its device's namespace.
	! interface=$(only_entry "$vf/net") || ip link set "$interface" netns "pod$1"
	interface=$(ip netns exec "pod$1" ls "$vf/net")
	ip -n "pod$1" -batch - <<-EOF
		link set $interface name net1
		link set net1 up
		address add 10.1.0.$(($1 + 1))/24 dev net1
	EOF
	assert_eq "$(ip netns exec "pod$1" ls $devices)" "$device"
}

cm_listens() {
	[[ $(ip netns exec pod1 rdma resource show cm_id) == *LISTEN* ]]
}

pods_connect() {
	local rping=(timeout $((60 * SOFTIB_SLOWDOWN)) rping -a 10.1.0.2 -C 5 -S 20000 -V)

	ip netns exec pod1 "${rping[@]}" -s &
	wait_for 60 cm_listens
	ip netns exec pod0 "${rping[@]}" -c
	wait $!
}

has_no_carrier() {
	[[ $(ip -n pod1 link show net1) == *NO-CARRIER* ]]
}

disabled_is_cut_off() {
	ip link set ib1 vf 1 state disable
	wait_for 60 has_no_carrier
	assert_fails ip netns exec pod0 ping -c 1 -W 1 10.1.0.2
	ip link set ib1 vf 1 state auto
	pings pod0 10.1.0.2
}

delete_pod() {
	ip -n "pod$1" -batch - <<<"link set net1 down"$'\n'"link set net1 name vf$1 netns $$"
	# Newer kernels give a name again once its device has left the namespace.
	ip netns exec "pod$1" rdma dev set "$(ip netns exec "pod$1" ls $devices)" name returning
	ip netns exec "pod$1" rdma dev set returning netns machine
	configure "$1" auto $all_ones
	only_entry "$functions/$(address_of "$1")/net"
	ip netns delete "pod$1"
}

# The other adapter's functions are left to "down".
goes_down() {
	echo 0 >/sys/class/net/ib0/device/sriov_numvfs
	assert_eq "$(cd $devices && echo mlx5_* | wc -w)" 4
	softib down
	assert_fails grep -E '^(softib|mlx5)' /proc/modules
}

modprobe ib_core
ip netns attach machine $$
for ulp in softib $(thorough && echo stock); do
	require "$ulp: up" start "$ulp"
	require "$ulp: each function has a device and an interface" functions_appear
	require "$ulp: a function gets new GUIDs, and moves to a pod" add_pod 0
	require "$ulp: so does one of the other adapter" add_pod 1
	check "$ulp: IPoIB between them" receives mlx5_1 2000 pings pod0 10.1.0.2 -s 2000
	check "$ulp: rdma_cm between them" receives mlx5_1 100000 pods_connect
	check "$ulp: a disabled function is cut off" disabled_is_cut_off
	check "$ulp: a function returns" delete_pod 0
	check "$ulp: so does the other" delete_pod 1
	check "$ulp: down" goes_down
done
finish
