# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# What is built on verbs and IP addresses: rdma_cm, multicast and NVMe.

. "$(dirname "${BASH_SOURCE[0]}")/../selftests/storage/storage.sh"
size=$((64 << 20))

need_addresses() {
	need_no_fabric
	fabric_up
	store_up
	need_rxe_loopback
}

measure_connections() {
	local count

	need_addresses
	ulimit -n 4096
	for _ in "${rounds[@]}"; do
		for count in 20 200; do
			sample connections.$count softib connect_bench "$address1" $count
			sample connections.$count rxe connect_bench "$rxe_address" $count
		done
	done
	need_no_fabric
}

measure_multicast() {
	local count

	need_addresses
	for _ in "${rounds[@]}"; do
		for count in 2 20; do
			sample multicast.$count softib multicast_bench "$address0" "$address1" $count
			sample multicast.$count rxe multicast_bench "$rxe_address"{,} $count
		done
	done
	need_no_fabric
}

# read_disk KIB REQUESTS: prints MiB/s.
read_disk() {
	local seconds

	seconds=$(seconds_taken dd if="$(echo /dev/nvme0n*)" of=/dev/null iflag=direct bs="$1"K \
		count="$2" status=none)
	calculate "$1 * $2 / 1024 / $seconds"
}

# read_over_nvme SERIES ADDRESS
read_over_nvme() {
	nvme_up "$2"
	sample nvme.4 "$1" read_disk 4 2000
	sample nvme.1024 "$1" read_disk 1024 64
	nvme_down
}

measure_nvme() {
	need_addresses
	mount_configfs
	head -c $size /dev/urandom >"$backing"
	for _ in "${rounds[@]}"; do
		read_over_nvme softib "$address1"
		read_over_nvme rxe "$rxe_address"
	done
	rm "$backing"
	need_no_fabric
}
