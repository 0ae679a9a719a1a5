#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Two ConnectXs and an HCA of our own on one fabric, as the stock driver and libmlx5 see them.
# options: timeout=300 main userspace=own,debian,conda
. "$(dirname "$0")/lib.sh"

looks_like_hardware() {
	local function=$devices/mlx5_0/device

	assert_eq "$(<$function/vendor):$(<$function/device)" 0x15b3:0x1017
	assert_eq "$(basename "$(readlink $function/driver)")" mlx5_core
	assert_match "$(<$function/current_link_speed) x$(<$function/current_link_width)" 'GT/s PCIe x16'
	assert_eq "$(<$devices/mlx5_0/board_id)" softib
	assert_eq "$(<$devices/mlx5_0/ports/1/rate)" "100 Gb/sec (4X EDR)"
	module_loaded softib_ipoib
}

sa_lists_all() {
	assert_eq "$(saquery -C mlx5_1 -t 20000 -N | grep -c NodeRecord)" 4
}

# pingpong CLIENT SERVER KIND [OPTION...]
pingpong() {
	receives "$2" 20480 between "$1" "$2" "ibv_$3_pingpong" -s 1024 -n 20 -e "${@:4}"
}

# With both -t and -e, the program fails at an event whose completion it has already taken.
timestamps_advance() {
	assert_match "$(between mlx5_0 mlx5_1 ibv_rc_pingpong -t -n 5)" \
		'Max receive completion clock cycles = [1-9]'
}

datagram_mode() {
	receives mlx5_1 2000 pings softib0 10.0.0.2 -s 2000
	pings softib2 10.0.0.1 -s 2000
}

connected_mode() {
	local n

	for n in 0 1 2; do
		ip -n softib$n -batch - <<-EOF
			link set ib$n type ipoib mode connected
			link set ib$n mtu 65520
		EOF
	done
	receives mlx5_1 65492 pings softib0 10.0.0.2 -Mdo -s 65492
	pings softib2 10.0.0.1 -Mdo -s 65492
}

loss_is_counted() {
	softib fault mlx5_1:1 --drop 5 --seed 1
	receives mlx5_1 $((20 << 16)) between mlx5_0 mlx5_1 ib_write_bw -F -s 65536 -n 20 -t 4
	softib fault mlx5_1:1 --clear
	(($(port_counter mlx5_1 hw_counters/out_of_sequence) > 0))
	(($(port_counter mlx5_0 hw_counters/packet_seq_err) > 0))
	(($(port_counter mlx5_1 hw_counters/rx_write_requests) >= 20))
}

driver_recovers() {
	softib inject mlx5_1 event device_fatal
	dmesg | grep 'mlx5_core.*health recovery succeeded'
	softib wait
	receives mlx5_1 2000 pings softib1 10.0.0.1 -s 2000
	pingpong mlx5_0 mlx5_1 rc -c
}

goes_down() {
	softib down
	assert_fails grep -E '^(softib|mlx)' /proc/modules
	assert_fails grep -x 0x15b3 /sys/bus/pci/devices/*/vendor
}

require "up" softib up --adapter connectx,connectx,softib --netns
check "it looks like hardware, and gets our modules" looks_like_hardware
check "OpenSM runs on it, and its SA answers by RMPP" sa_lists_all
check "RC" pingpong mlx5_0 mlx5_1 rc -c
check "UC" pingpong mlx5_0 mlx5_1 uc -c
check "UD" pingpong mlx5_0 mlx5_1 ud -c
check "a shared receive queue" pingpong mlx5_0 mlx5_1 srq -c -q 4
check "XRC" pingpong mlx5_0 mlx5_1 xsrq
check "timestamps" timestamps_advance
check "RC with an HCA of our own" pingpong softib2 mlx5_0 rc -c
check "IPoIB in datagram mode" datagram_mode
check "IPoIB in connected mode" connected_mode
check "a lossy cable shows in mlx5's counters" loss_is_counted
check "the driver recovers from a fatal error" driver_recovers
check "down" goes_down
finish
