# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A fabric the way a user without the CLI builds one.

default_nodes=/sys/kernel/config/softib/default

# Whether this run is on the ConnectX. A test's option "adapter" asks for that.
on_connectx() {
	[ "${SOFTIB_ADAPTER-}" = connectx ]
}

# attach_hca NODE: as a device of that name, whatever the kernel would call it.
attach_hca() {
	local device=$default_nodes/$1/device

	echo "$1" >"$device" && { [ "$(<"$device")" = "$1" ] || rdma dev set "$(<"$device")" name "$1"; }
}

# load_softib [PARAMETER...]: the default fabric, whose HCAs softibN are of this run's adapter.
# shellcheck disable=SC2120
load_softib() {
	local node count

	load_module softib "$@" || return
	on_connectx || return 0
	mount_configfs && load_module softib_connectx && load_module mlx5_ib || return
	count=$(</sys/module/softib/parameters/hcas)
	for ((node = 0; node < count; node++)); do
		echo >"$default_nodes/softib$node/device" &&
			echo connectx >"$default_nodes/softib$node/adapter" &&
			echo 2 >"$default_nodes/softib$node/vfs" || return
	done
	for ((node = 0; node < count; node++)); do
		attach_hca "softib$node" || return
	done
}

unload_softib() {
	local device

	if module_loaded softib_connectx; then
		for device in "$default_nodes"/*/device; do
			[ ! -e "$device" ] || echo >"$device" || return
		done
	fi
	unload_modules softib_connectx softib
}

# port_active DEVICE [PORT]
port_active() {
	local state

	read -r state <"/sys/class/infiniband/$1/ports/${2:-1}/state" && [ "$state" = "4: ACTIVE" ]
}

all_ports_active() {
	local device

	for device in /sys/class/infiniband/softib*; do
		port_active "${device##*/}" || return
	done
}

# port_lid DEVICE [PORT], in decimal
port_lid() {
	echo $(($(<"/sys/class/infiniband/$1/ports/${2:-1}/lid")))
}

# port_guid DEVICE [PORT], as 0x...
port_guid() {
	local gid

	gid=$(<"/sys/class/infiniband/$1/ports/${2:-1}/gids/0")
	gid=${gid//:/}
	echo "0x${gid:16}"
}

# udp_cable_is NODE:PORT STATE
udp_cable_is() {
	grep -q "^udp $1 .* state=$2 " /sys/kernel/config/softib/topology
}

# start_opensm [OPENSM-ARGUMENT...]: on softib0, logging to /run/opensm/log. Does not wait.
# shellcheck disable=SC2120
start_opensm() {
	mkdir -p /run/opensm
	OSM_TMP_DIR=/run/opensm OSM_CACHE_DIR=/run/opensm \
		opensm -g "$(port_guid softib0)" -f /run/opensm/log -d2 "$@" >/dev/null 2>&1 7>&- &
	echo $! >/run/opensm/pid
	disown $!
}

# Of the one that "softib up" started.
opensm_user_seconds() {
	awk -v hz="$(getconf CLK_TCK)" '{ print $14 / hz }' "/proc/$(</run/softib/opensm.pid)/stat"
}

process_gone() {
	local stat threads=("/proc/$1"/task/*)

	read -r stat 2>/dev/null <"/proc/$1/stat" || return 0
	[[ $stat == *") Z "* && ${#threads[@]} -eq 1 ]]
}

# stop_opensm [SIGNAL]: OpenSM takes seconds over SIGTERM, so the default is KILL.
# shellcheck disable=SC2120
stop_opensm() {
	local pid

	[ -e /run/opensm/pid ] || return 0
	pid=$(</run/opensm/pid)
	rm /run/opensm/pid
	kill "-${1:-KILL}" "$pid"
	wait_for 60 process_gone "$pid"
}

# fabric_up [UMAD-MODULE [SOFTIB-PARAMETER...]]: softib.ko and OpenSM, until all ports are Active.
# shellcheck disable=SC2120
fabric_up() {
	load_softib "${@:2}" &&
		load_module "${1:-softib_umad}" &&
		start_opensm &&
		wait_for 60 all_ports_active
}

# IPoIB goes first: with no manager to answer, leaving its groups takes 15 seconds.
fabric_down() {
	ipoib_down &&
		stop_opensm &&
		unload_modules softib_umad ib_umad softib_mad &&
		unload_softib
}

# move_to_host INTERFACE N: into namespace hostN, up, with the address 10.0.0.(N + 1).
move_to_host() {
	{ [ -e "/run/netns/host$2" ] || ip netns add "host$2"; } &&
		ip link set "$1" netns "host$2" &&
		ip -n "host$2" -batch - <<-EOF
			addr add 10.0.0.$(($2 + 1))/24 dev $1
			link set $1 up
			link set lo up
		EOF
}

# can_ping FROM TO [PING-ARGUMENT...], by the numbers of the namespaces
can_ping() {
	ip netns exec "host$1" ping -q -c 1 -W 1 "${@:3}" "10.0.0.$(($2 + 1))" >/dev/null
}

# ipoib_up MODULE datagram|connected: each ibN in namespace hostN, until ib0 reaches ib1.
ipoib_up() {
	local interface

	load_module "$1" || return
	for interface in /sys/class/net/ib*; do
		echo "$2" >"$interface/mode" || return
		[ "$2" = datagram ] || echo 65520 >"$interface/mtu" || return
		move_to_host "${interface##*/}" "${interface##*/ib}" || return
	done
	wait_for 60 can_ping 0 1
}

# links_down [NAMESPACE]: its IPoIB interfaces
links_down() {
	ip ${1:+-n "$1"} -brief link show type ipoib |
		sed 's/[@ ].*/ down/; s/^/link set /' | ip ${1:+-n "$1"} -batch -
}

stock_connections_closed() {
	! rdma resource show qp type RC | grep -F '[ib_ipoib]' >/dev/null
}

# ib_ipoib destroys an interface's CQ without waiting for the worker that destroys its connections.
ipoib_down() {
	local namespace

	if module_loaded ib_ipoib; then
		for namespace in '' $(ip netns list | cut -d' ' -f1); do
			links_down "$namespace" || return
		done
		wait_for 60 stock_connections_closed || return
	fi
	unload_modules softib_ipoib ib_ipoib
}
