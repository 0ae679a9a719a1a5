#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Prometheus' node exporter reports our ports. It gives up on an adapter that lacks any sysfs file.
# options: cpus=1 needs=debian adapter=softib,connectx
. "$(dirname "$0")/../lib/lib.sh"

reports_ports() {
	local metrics device=softib1 firmware='1\.0\.0'

	! on_connectx || device=mlx5_1 firmware='16\.[0-9.]+'
	"$SOFTIB_GUEST_ROOT/usr/bin/prometheus-node-exporter" --collector.disable-defaults \
		--collector.infiniband --web.listen-address=127.0.0.1:9100 7>&- &
	trap 'kill $!' EXIT
	wait_for 60 port_listening 9100
	metrics=$(busybox wget -qO- http://127.0.0.1:9100/metrics | grep -v '^#')
	assert_match "$metrics" 'collector_success\{collector="infiniband"\} 1'
	assert_match "$metrics" 'board_id="softib",device="'$device'",firmware_version="'"$firmware"'"'
	assert_match "$metrics" 'infiniband_state_id\{device="'$device'",port="1"\} 4'
	assert_match "$metrics" 'port_data_received_bytes_total\{device="'$device'",port="1"\} [1-9]'
}

require "up" softib up --adapter "$SOFTIB_ADAPTER"
check "the exporter reports each port" reports_ports
check "down" softib down
finish
