# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the IPoIB tests share. Host N is the namespace hostN, with ibN at 10.0.0.(N + 1).

. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"

nodes=/sys/kernel/config/softib/default
parameters=/sys/module/softib_ipoib/parameters
partitions=$TMPDIR/partitions.conf
# The largest UDP payload in one packet, over IPv4.
max_datagram=2016
max_connected=65492
# The MAD layer keeps this many receives mapped: 512 for each of its two QPs.
mad_mappings=1024

# on N COMMAND...
on() {
	nsenter "--net=/run/netns/host$1" "${@:2}"
}

# attribute N FILE [INTERFACE]
attribute() {
	ip netns exec "host$1" cat "/sys/class/net/${3:-ib$1}/$2"
}

# set_attribute N FILE VALUE [INTERFACE]
set_attribute() {
	ip netns exec "host$1" bash -c "echo $3 >/sys/class/net/${4:-ib$1}/$2"
}

# counter N NAME [INTERFACE], from ethtool -S
counter() {
	local text

	text=$(on "$1" ethtool -S "${3:-ib$1}")
	[[ $text =~ \ $2:\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# counter_is N NAME -eq|-ge|... VALUE [INTERFACE]
counter_is() {
	test "$(counter "$1" "$2" "${5-}")" "$3" "$4"
}

# link_shows N INTERFACE EXTENDED-REGEX
link_shows() {
	[[ $(ip -n "host$1" -d link show "$2") =~ $3 ]]
}

has_carrier() {
	link_shows "$1" "${2:-ib$1}" "LOWER_UP.* state UP"
}

has_no_carrier() {
	link_shows "$1" "${2:-ib$1}" NO-CARRIER
}

# set_mode MODE N...
set_mode() {
	local n

	for n in "${@:2}"; do
		ip -n "host$n" link set "ib$n" type ipoib mode "$1"
	done
}

# bounce N: down and up again, so that it has forgotten every peer.
bounce() {
	ip -n "host$1" -batch - <<<"link set ib$1 down"$'\n'"link set ib$1 up"
	wait_for 60 has_carrier "$1"
}

# exchange FROM TO [OPTION...] SIZE...: checked UDP datagrams between two hosts' parents.
exchange() {
	ipoib_exchange "host$1/ib$1" "host$2/ib$2" "10.0.0.$(($2 + 1))" "${@:3}"
}

# pings N ADDRESS [OPTION...]
pings() {
	on "$1" ping -q -c 1 -W 1 "${@:3}" "$2" >/dev/null
}

# reaches FROM TO [SIZE]: in the end, and unfragmented.
reaches() {
	wait_for 60 pings "$1" "10.0.0.$(($2 + 1))" -M "do" -s "${3:-56}"
}

# tcp_transfer FROM TO BYTES
tcp_transfer() {
	local server

	on "$2" iperf3 -s -1 >/dev/null &
	server=$!
	wait_for 60 port_listening 5201 "host$2"
	on "$1" iperf3 -c "10.0.0.$(($2 + 1))" -n "$3"
	wait $server
}

# stream_arrives FROM TO: 300 KB of TCP, compared byte for byte.
stream_arrives() {
	[ -e "$TMPDIR/sent" ] || head -c 300001 /dev/urandom >"$TMPDIR/sent"
	on "$2" busybox nc -l -p 7000 >"$TMPDIR/received" </dev/ptmx &
	wait_for 60 port_listening 7000 "host$2"
	on "$1" bash -c "cat $TMPDIR/sent >/dev/tcp/10.0.0.$(($2 + 1))/7000"
	wait $!
	cmp "$TMPDIR"/{sent,received}
}

# add_child N PKEY [IPOIB-OPTION...]: pPKEY, up, at 10.PKEY.0.(N + 1). PKEY is two decimal digits.
add_child() {
	ip -n "host$1" -batch - <<-EOF
		link add link ib$1 name p$2 type ipoib pkey 0x80$2 ${*:3}
		addr add 10.$2.0.$(($1 + 1))/24 dev p$2
		link set p$2 up
	EOF
}

# write_partitions [LINE...]: after the default partition.
# shellcheck disable=SC2120
write_partitions() {
	printf '%s\n' "Default=0x7fff, ipoib: ALL=full;" "$@" >"$partitions"
}

# start_fabric HCAS: softib.ko with our umad, waiting for start_sm.
start_fabric() {
	load_softib "hcas=$1"
	load_module softib_umad
	mount_configfs
	write_partitions
}

start_sm() {
	start_opensm -P "$partitions"
	wait_for 60 all_ports_active
}

reread_partitions() {
	kill -HUP "$(</run/opensm/pid)"
}

# start_hosts MODE [MODULE-PARAMETER...]: every interface in its namespace, with carrier.
start_hosts() {
	local interface interfaces

	load_module softib_ipoib "${@:2}"
	interfaces=(/sys/class/net/ib*)
	for interface in "${interfaces[@]##*/ib}"; do
		echo "$1" >"/sys/class/net/ib$interface/mode"
		move_to_host "ib$interface" "$interface"
	done
	for interface in "${interfaces[@]##*/ib}"; do
		wait_for 60 has_carrier "$interface"
	done
}

lid_is() {
	[ "$(port_lid "$1")" -eq "$2" ]
}

# cable N SETTING VALUE
cable() {
	mkdir -p "$nodes/softib$1/1"
	echo "$3" >"$nodes/softib$1/1/$2"
	rmdir "$nodes/softib$1/1"
}

# reattach N [STRICT-DMA]: a new HCA in place of softibN.
reattach() {
	echo >"$nodes/softib$1/device"
	echo "${2:-0}" >"$nodes/softib$1/strict_dma"
	attach_hca "softib$1"
}

# strict N FILE: a figure of strict DMA
strict() {
	echo "$(<"/sys/class/infiniband/softib$1/device/strict_dma/$2")"
}

mappings_are() {
	[ "$(strict "$1" mappings)" -eq "$2" ]
}

# assert_refused MESSAGE-REGEX COMMAND...
assert_refused() {
	local output

	if output=$("${@:2}" 2>&1); then
		fail "line ${BASH_LINENO[0]}: should have failed: ${*:2}"
	fi
	assert_match "$output" "$1"
}
