# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the MAD tests share.

# shellcheck source=selftests/lib/lib.sh
. "$(dirname "$0")/../lib/lib.sh"

# The ports stay Active without OpenSM, which would hold the umad module and add its own traffic.
quiet_fabric_up() {
	fabric_up "$@"
	stop_opensm
}

use_umad() {
	unload_modules softib_umad ib_umad
	load_module "$1"
}

mad_parameter() {
	echo "$2" >"/sys/module/softib_mad/parameters/$1"
}

start_echo() {
	rmpp_echo serve "$1" >"$TMPDIR/echo.$1" 2>>"$OUT/echo.log" 7>&-
}

stop_echo() {
	local pid

	pid=$(<"$TMPDIR/echo.$1")
	kill "$pid"
	wait_for 60 process_gone "$pid"
}

# run_harness PROGRAM ARGUMENT...: a kselftest program as one case, keeping its figures.
run_harness() {
	local line

	"$@" >"$TMPDIR/harness" 2>&1 || fail "$(grep -v '^ok\| RUN \| OK ' "$TMPDIR/harness")"
	while read -r line; do
		[[ $line != figure:* ]] || note "${line#figure: }"
	done <"$TMPDIR/harness"
}

# with_faults "FAULT-OPTION..." COMMAND...: on softib1's cable.
with_faults() {
	local status=0

	mount_configfs
	# shellcheck disable=SC2086
	softib fault softib1:1 $1 --seed "${SEED:-1}"
	"${@:2}" || status=$?
	softib fault softib1:1 --clear
	return $status
}

# remove_under_users DEVICE PEER: detaches DEVICE, and attaches it again.
remove_under_users() {
	local attachment=/sys/kernel/config/softib/default/$1/device

	mount_configfs
	umad_removal "$1" "$2" "echo >$attachment"
	attach_hca "$1"
}
