# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# RMPP against the stock ib_umad, and subnet management against ibsim.

umad2sim=/usr/lib/$(uname -m)-linux-gnu/umad2sim/libumad2sim.so

# The ports stay Active without OpenSM, which would keep the umad module busy.
use_umad() {
	stop_opensm
	unload_modules softib_umad ib_umad
	load_module "$1"
}

# rmpp_seconds MIB REPEATS: of one request and one response of that size.
rmpp_seconds() {
	rmpp_bench softib0 softib1 "$(port_lid softib1)" $(($1 << 20)) "$2"
}

rmpp_bandwidth() {
	use_umad "$1"
	calculate "2 * 4 / $(rmpp_seconds 4 2)"
}

rmpp_time_per_mib() {
	calculate "1000 * $(rmpp_seconds "$1" $((16 / $1))) / (2 * $1)"
}

# compare_rmpp NAME
compare_rmpp() {
	need_no_fabric
	fabric_up
	for _ in "${rounds[@]}"; do
		sample "$1" softib rmpp_bandwidth softib_umad
		sample "$1" stock rmpp_bandwidth ib_umad
	done
	need_no_fabric
}

measure_rmpp() {
	compare_rmpp rmpp
}

measure_rmpp_size() {
	need_fabric
	for _ in "${rounds[@]}"; do
		sample rmpp_size softib rmpp_time_per_mib 16
		sample rmpp_size small rmpp_time_per_mib 1
	done
}

# Every run starts cold: no LIDs in the fabric, and no cache from an earlier OpenSM. OpenSM
# holds its log open for reading too, so that it survives the end of grep.
until_subnet_up() {
	rm -rf /run/opensm
	mkdir /run/opensm
	mkfifo /run/opensm/log
	# shellcheck disable=SC2094
	OSM_TMP_DIR=/run/opensm OSM_CACHE_DIR=/run/opensm \
		"$@" opensm -d2 -f /run/opensm/log >/dev/null 3<>/run/opensm/log &
	echo $! >/run/opensm/pid
	disown $!
	grep -q -m 1 'SUBNET UP' /run/opensm/log
}

discover() {
	assert_eq "$("$@" ibnetdiscover | grep -c '^Ca')" "$hcas"
}

# manage SERIES PREFIX...
manage() {
	sample "sm.up.$hcas" "$1" seconds_taken until_subnet_up "${@:2}"
	sample "sm.paths.$hcas" "$1" "${@:2}" sa_bench 2000
	stop_opensm
	sample "sm.discover.$hcas" "$1" seconds_taken discover "${@:2}"
}

ibsim_ready() {
	grep -q 'sim:ctl' /proc/net/unix
}

# compare_management RADIX
compare_management() {
	local hcas=$(($1 * $1 / 2)) ibsim

	softib generate fat-tree --radix "$1" >tree
	for _ in "${rounds[@]}"; do
		softib up tree --hcas 1 --no-sm &>/dev/null
		manage softib env
		softib down >/dev/null

		ibsim -s -n tree >/dev/null 2>&1 &
		ibsim=$!
		wait_for 60 ibsim_ready
		manage ibsim env SIM_HOST="node001 HCA-1" LD_PRELOAD="$umad2sim"
		kill $ibsim
		wait $ibsim || true
	done
}

measure_sm() {
	need_no_fabric
	cd "$TMPDIR" || return
	compare_management 12
	compare_management 36
}

bring_up() {
	softib up "$@" &>/dev/null
}

measure_up() {
	need_no_fabric
	softib generate fat-tree --radix 24 --levels 3 >"$TMPDIR/tree"
	for _ in "${rounds[@]}"; do
		sample up softib seconds_taken bring_up "$TMPDIR/tree"
		sample up opensm opensm_user_seconds
		softib down >/dev/null
	done
}
