# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of cluster software share.
. "${BASH_SOURCE[0]%/*}/../hosts/lib.sh"

four_hosts=node001,node002,node003,node004

# four_hosts_up [OPTION...]
# shellcheck disable=SC2120
four_hosts_up() {
	softib generate fat-tree --radix 4 | softib up - --hosts --attach $four_hosts "$@"
}

# Makes the packages of guest-packages part of the guest.
install_guest_packages() {
	tar -C "$SOFTIB_GUEST_ROOT" -c --exclude={doc,man,locale} . |
		tar -C / -x --keep-directory-symlink --skip-old-files
}

# Bytes, by the port's own counter.
bytes_received() {
	echo $((4 * $(on "$1" sh -c 'cat /sys/class/infiniband/*/ports/1/counters/port_rcv_data')))
}

# runs_the_job LAUNCHER...: each of four ranks gets 5.6 MB over the fabric, with verbs and not TCP.
runs_the_job() {
	local -A before
	local host output

	for host in ${four_hosts//,/ }; do
		before[$host]=$(bytes_received "$host")
	done
	output=$(on node001 timeout 150 "$@" 2>&1) || fail "$output"
	assert_match "$output" '22369620 bytes arrived whole'
	for host in ${four_hosts//,/ }; do
		(($(bytes_received "$host") - before[$host] > 5592405))
		(($(on "$host" cat /sys/class/net/ib0/statistics/rx_bytes) < 1000000))
	done
}
