# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The ConnectX, against rxe and against our own HCA.

on_mlx5() {
	perftest "$1" mlx5_1 mlx5_0 "${@:2}"
}

measure_connectx() {
	need_no_fabric
	softib up --adapter connectx >/dev/null
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		sample connectx.write softib on_mlx5 "$bandwidth" ib_write_bw -s 1048576 -t 16 -n 1000 -N
		sample connectx.write rxe on_rxe "$bandwidth" ib_write_bw -s 1048576 -t 16 -n 64 -N
		sample connectx.lists softib message_rate on_mlx5 320000 -l 32
		sample connectx.lists rxe message_rate on_rxe 32000 -l 32
		sample connectx.trip softib pingpong mlx5_1 mlx5_0
		sample connectx.trip rxe pingpong rxe0 rxe0 -g 1
	done
	need_no_fabric
}

measure_connectx_verbs() {
	need_no_fabric
	softib up --adapter connectx >/dev/null
	need_rxe_loopback
	for _ in "${rounds[@]}"; do
		compare_lists connectx_verbs on_mlx5
		capture_and_fault connectx_verbs on_mlx5
		against_clean_rxe connectx_verbs.{capture,fault}
	done
	need_no_fabric
}

# In percent of one CPU. The kernel times its idle spells exactly, but only samples the rest.
busy_share() {
	local start end

	read -ra start </proc/uptime
	nap 5
	read -ra end </proc/uptime
	calculate "100 * ($(nproc) - (${end[1]} - ${start[1]}) / (${end[0]} - ${start[0]}))"
}

# Without OpenSM, whose timers and sweeps are its own.
measure_connectx_idle() {
	local count series

	need_no_fabric
	for count in 2 8; do
		for series in softib:connectx own:softib; do
			softib up --hcas $count --adapter "${series#*:}" --netns >/dev/null
			softib sm stop
			sleep 10
			for _ in "${rounds[@]}"; do
				sample connectx_idle.$count "${series%:*}" busy_share
			done
			softib down
		done
	done
}

measure_connectx_up() {
	need_no_fabric
	for _ in "${rounds[@]}"; do
		sample connectx_up softib seconds_taken bring_up --adapter connectx
		softib down
		sample connectx_up own seconds_taken bring_up
		softib down
	done
}

measure_connectx_four() {
	SOFTIB_ADAPTER=connectx compare_four_peers connectx_four
}

measure_connectx_rmpp() {
	SOFTIB_ADAPTER=connectx compare_rmpp connectx_rmpp
}

measure_connectx_scheduler() {
	sample_scheduler connectx_scheduler softib --adapter connectx
	sample_scheduler connectx_scheduler own
}
