#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a host sees and can do, in both modes of "rdma system".
# options: timeout=300
# shellcheck disable=SC2317,SC2016
. "$(dirname "$0")/lib.sh"

# comes_up MODE
comes_up() {
	softib generate rail --hosts 3 --rails 2 |
		sed 's|# "node003 |# "../$(a);b |' >"$TMPDIR/fabric"
	softib up "$TMPDIR/fabric" --hosts --hcas 6 2>"$TMPDIR/stderr" || fail "$(<"$TMPDIR/stderr")"
	assert_match "$(<"$TMPDIR/stderr")" 'softib4 starts with no host name; its host is host2'
	assert_match "$(rdma system)" "netns $1"
	assert_eq "$(shown '.hosts | map("\(.name):\(.devices | join(","))") | join(" ")')" \
		'"node001:softib0,softib1 node002:softib2,softib3 host2:softib4,softib5"'
}

sees_its_own() {
	assert_eq "$(on node002 hostname)" node002
	assert_eq "$(on node002 ibv_devices | awk '/softib/ { print $1 }' | xargs)" "softib2 softib3"
	assert_eq "$(on node002 ibstat -l | xargs)" "softib2 softib3"
	assert_eq "$(on node002 ls /sys/class/{infiniband,net} /dev/infiniband | xargs)" "$(xargs <<-EOF
		/dev/infiniband: issm0 issm1 rdma_cm umad0 umad1 uverbs2 uverbs3
		/sys/class/infiniband: softib2 softib3 /sys/class/net: eth0 ib0 ib1 lo
	EOF
	)"
	assert_eq "$(on node002 ip -br -4 address | xargs -n 3 | cut -d' ' -f3 | sort | xargs)" \
		"10.0.0.2/24 10.0.1.2/24 10.255.0.2/24 127.0.0.1/8"
	on node002 test -d /sys/class/infiniband/softib3/device/net/ib1
	on node002 grep . /sys/class/infiniband/softib2/ports/1/counters/port_rcv_data
}

manages() {
	assert_eq "$(on host2 saquery -N | grep -c NodeRecord)" "$(shown '.nodes | length')"
	assert_match "$(on host2 ibnetdiscover)" 'Initiated from node 0600010000030[12]00'
}

talks() {
	on node001 ping -q -c 1 -w 30 node002
	on node001 ping -q -c 1 -w 30 host2-ib
	on node001 ping -q -c 1 -w 30 10.0.1.2
	assert_fails getent hosts node002
	assert_fails on node001 ip route get 192.0.2.1
	on node002 rping -s -a 10.0.1.2 -C 3 &
	wait_for 30 on node001 rping -c -a 10.0.1.2 -C 3
	wait $!
	on node002 ibv_rc_pingpong -e -n 10 &
	wait_for 30 on node001 ibv_rc_pingpong -e -n 10 node002
	wait $!
}

# Its umad and uverbs devices may come back under other numbers.
cycles_power() {
	softib node softib2 off
	softib node softib0 off
	assert_eq "$(on node002 ls /sys/class/infiniband)" softib3
	softib node softib2 on
	softib node softib0 on
	softib wait
	assert_match "$(on node002 ibstat softib2)" Active
	on node002 sminfo
	on node002 ping -q -c 1 -w 30 node001-ib
}

lists() {
	[ "$(on "$1" ibstat -l | xargs)" = "$2" ]
}

# softib0 has the subnet manager.
renames() {
	on node001 rdma dev set softib0 name mlx5_5
	on node002 rdma dev set softib3 name mlx5_1
	wait_for 5 lists node001 "mlx5_5 softib1"
	assert_match "$(on node001 sminfo -C mlx5_5)" MASTER
	# Newer kernels need a name to be unique only in its namespace.
	if on host2 rdma dev set softib4 name mlx5_5; then
		note "two hosts have an mlx5_5"
		fails_with 'mlx5_5.*several' softib node mlx5_5 off
		softib node softib4 off
		softib node softib4 on
		lists host2 "mlx5_5 softib5"
		on host2 rdma dev set mlx5_5 name softib4
	fi
	softib node mlx5_5 off
	softib node mlx5_5 on
	softib wait
	assert_match "$(on node001 ibstat mlx5_5)" Active
	on node002 ping -q -c 1 -w 30 node001-ib
	on node001 rdma dev set mlx5_5 name softib0
}

# This one has been renamed.
replaces_an_adapter() {
	softib save | sed s/6000100000202/6000100009902/g | softib apply -
	softib wait
	assert_match "$(on node002 ibstat softib3)" 'Port GUID: 0x0600010000990201'
	on node001 ip neighbour flush all
	on node001 ping -q -c 1 -w 30 10.0.1.2
}

survives_interruption() {
	softib node softib3 off
	env --default-signal=INT softib node softib3 on &
	until [ -e /run/softib/booting3 ] || process_gone $!; do :; done
	kill -INT $!
	wait $!
	assert_match "$(on node002 ip -br address show ib1)" '10.0.1.2/24'

	softib node softib3 off
	softib node softib3 on &
	until [ -e /run/softib/booting3 ] || process_gone $!; do :; done
	kill -KILL $!
	assert_fails wait $!
	softib node softib3 on
	softib wait
	assert_match "$(on node002 ibstat softib3)" Active
}

# start_inside HOST: a process, whose id is $inside.
start_inside() {
	softib exec "$1" sleep infinity &
	inside=$!
	wait_for 30 grep -qx sleep "/proc/$inside/comm"
}

kill_keeper() {
	local pid

	read -r pid _ <"/run/softib/hosts/$1.host/keeper"
	kill -KILL "$pid"
	wait_for 30 process_gone "$pid"
}

# That of the first host, which also has the subnet manager.
restarts_a_lost_host() {
	local bystander inside

	start_inside node002
	bystander=$inside
	start_inside node001
	kill_keeper node001
	fails_with 'host node001 is down.*softib node softib0 on' softib wait
	fails_with 'host node001 is down' on node001 true
	softib node softib0 on
	process_gone "$inside"
	kill "$bystander"
	softib wait
	lists node001 "softib0 softib1"
	on node001 ping -q -c 1 -w 30 node002
	on node001 ping -q -c 1 -w 30 node002-ib
}

# The limits are low from the start. Each host asks for each other's three addresses.
has_room_for_neighbours() {
	local host

	for host in node001 node002 host2; do
		on $host bash -ec 'for to in 10.{255.0,0.0,0.1}.{1..3}; do echo >/dev/udp/$to/9; done'
	done
	assert_fails grep 'table overflow' <(dmesg)
	(($(<$neighbours/gc_thresh3) > 18))
}

goes_down() {
	local inside orphan outside

	start_inside host2
	orphan=$inside
	kill_keeper host2
	start_inside node002
	sleep infinity &
	outside=$!
	fails_with 'inside a host' on node001 softib down
	softib down
	process_gone "$inside"
	process_gone "$orphan"
	kill $outside
	assert_eq "$(neighbour_limits)" '4 8'
	assert_match "$(rdma system)" 'netns shared'
	assert_fails pgrep -r R,S,D softib-host
	assert_state_unchanged
}

in_mode() {
	require "$1: up" comes_up "$1"
	check "$1: a host sees only its own adapters and interfaces" sees_its_own
	check "$1: management tools work in a host" manages
	check "$1: an adapter can be renamed" renames
	check "$1: a replaced adapter joins its host" replaces_an_adapter
	[ "$1" = exclusive ] || thorough || return 0
	check "$1: names, IPoIB, rdma_cm and verbs between hosts" talks
	check "$1: adapters come back to their hosts after a power cycle" cycles_power
	check "$1: also if that is interrupted" survives_interruption
	check "$1: a host whose keeper was killed is named, and restarts" restarts_a_lost_host
}

exec_changes_nothing() {
	local status=0

	assert_eq "$(on node001 printf '[%s]' '' 'a b' --help -- '*')" '[][a b][--help][--][*]'
	assert_eq "$(cd /usr && softib exec node001 pwd)" /usr
	assert_eq "$(echo hostname | softib exec NODE002)" node002
	on node001 sh -c 'exit 42' || status=$?
	assert_eq $status 42
	on node001 sh -c 'kill -USR1 $$' || status=$?
	assert_eq $status $((128 + $(kill -l USR1)))
	on node001 no-such-program || status=$?
	assert_eq $status 127
	script -qec 'softib exec node001 test -t 0' /dev/null
	fails_with 'no host is named node009' on node009 true
	fails_with 'only root' as_nobody softib exec node001 true
}

keeps_to_itself() {
	on node001 sh -c 'touch /dev/shm/mine && ipcmk -M 4096 && mount -t tmpfs tmpfs /mnt'
	on node001 sh -c 'test -e /dev/shm/mine && ipcs -m | grep 4096 && mountpoint /mnt'
	on node002 sh -c '! test -e /dev/shm/mine && ! ipcs -m | grep 4096 && ! mountpoint /mnt'
	assert_fails test -e /dev/shm/mine
}

has_ssh() {
	local status=0

	assert_eq "$(on node001 ssh -x -o BatchMode=yes root@node002 -T echo '$(hostname)' "'a  b'")" \
		"node002 a  b"
	assert_eq "$(echo in | on node001 ssh host2-ib 'ssh 10.255.0.2 "hostname; cat"' | xargs)" \
		"node002 in"
	assert_match "$(on node001 sh -c 'command -v ssh')" ^/run/softib/
	on node001 ssh elsewhere true || status=$?
	assert_eq $status 255
	assert_fails on node001 ssh nobody@node002 true
	assert_fails test /usr/bin/ssh -ef "$(command -v softib)"
}

is_master() {
	[[ $(on node002 sminfo -t 200 2>&1) =~ guid\ $1.*MASTER ]]
}

standby_takes_over() {
	printf '%s\n' 'sminfo_polling_timeout 200' 'polling_retry_number 2' \
		"log_file $TMPDIR/standby.log" "dump_files_dir $TMPDIR" >"$TMPDIR/standby.conf"
	OSM_CACHE_DIR=$TMPDIR on node002 opensm -d2 -F "$TMPDIR/standby.conf" >/dev/null 7>&- &
	wait_for 30 grep -qs 'Entering STANDBY' "$TMPDIR/standby.log"
	on host2 ping -q -c 1 -w 30 node001-ib
	on host2 ping -c 25 -i 0.2 node001-ib >"$TMPDIR/ping" &
	softib sm stop
	wait_for 60 is_master 0x600010000020101
	wait $!
	assert_match "$(<"$TMPDIR/ping")" ' 0% packet loss'
	softib link softib4:1 down
	softib link softib4:1 up
	softib wait
	on host2 ping -q -c 1 -w 30 node002-ib
}

modprobe -a ib_uverbs ib_cm configfs udp_tunnel ip6_udp_tunnel veth bridge tcp_diag
shrink_neighbour_table
remember_state
in_mode exclusive
check "the neighbour table has room for all" has_room_for_neighbours
check "exec passes on arguments, folder, terminal, signals and status" exec_changes_nothing
check "shared memory, IPC and mounts are a host's own" keeps_to_itself
check "ssh" has_ssh
check "a standby OpenSM on another host takes over" standby_takes_over
require "exclusive: down ends the hosts' processes, and only those, even without a keeper" goes_down

# The mode cannot change while there is another namespace.
ip netns add other
remember_state
in_mode shared
check "shared: down" goes_down
finish
