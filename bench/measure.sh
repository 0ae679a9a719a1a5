#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage, in a guest: measure.sh ROUNDS NAME...
#
# Calls each measure_NAME, which prints lines of "sample NAME SERIES VALUE".

. "$(dirname "$0")/../selftests/lib/lib.sh"
. "$(dirname "$0")/verbs.sh"
. "$(dirname "$0")/ipoib.sh"
. "$(dirname "$0")/services.sh"
. "$(dirname "$0")/management.sh"
. "$(dirname "$0")/commands.sh"
. "$(dirname "$0")/footprint.sh"
. "$(dirname "$0")/congestion.sh"
. "$(dirname "$0")/connectx.sh"

# sample NAME SERIES COMMAND...: records the number that the command prints.
sample() {
	local value

	value=$("${@:3}")
	[[ $value =~ ^-?[0-9]+(\.[0-9]+)?$ ]] || fail "$1: '${*:3}' gave '$value', not a number"
	echo "sample $1 $2 $value"
}

calculate() {
	awk "BEGIN { printf \"%f\", $1 }"
}

seconds_taken() {
	local began=$EPOCHREALTIME

	"$@"
	calculate "$EPOCHREALTIME - $began"
}

# tcp_client ADDRESS PREFIX...: prints the MiB/s that the iperf3 server there received.
tcp_client() {
	"${@:2}" iperf3 -c "$1" -t 2 -f M | awk '/receiver/ { print $(NF - 2) }'
}

# Measurements that follow each other share the default fabric.
need_fabric() {
	module_loaded softib || fabric_up
}

need_no_fabric() {
	ipoib_down
	stop_opensm
	remove_rxe_loopback
	softib down &>/dev/null || true
	fabric_down
}

mapfile -t rounds < <(seq "$1")
status=0
for name in "${@:2}"; do
	(
		set -e -o pipefail
		shopt -s inherit_errexit
		"measure_$name"
	)
	# shellcheck disable=SC2181 # Under `if`, bash would ignore set -e.
	if [ $? -ne 0 ]; then
		echo "$name failed" >&2
		status=1
		need_no_fabric
	fi
done
exit $status
