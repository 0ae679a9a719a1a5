#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# All of perftest, and qperf, UCX, libfabric and Open MPI.
# options: timeout=900 memory=2048 needs=stock once

. "$(dirname "$0")/programs.sh"

require "fabric comes up" verbs_up
require "IPoIB comes up" addresses_up
baseline=$(object_counts)

for cm in "" -R; do
	for kind in bw lat; do
		for operation in send write read; do
			check "ib_${operation}_$kind $cm" perftest "ib_${operation}_$kind" 65536 $cm
		done
		for atomic in FETCH_AND_ADD CMP_AND_SWAP; do
			check "ib_atomic_$kind $atomic $cm" perftest "ib_atomic_$kind" 8 -A $atomic $cm
		done
	done
done
check "ib_send_bw on UC" perftest ib_send_bw 65536 -c UC
check "ib_write_bw on UC" perftest ib_write_bw 65536 -c UC
check "ib_send_lat on UD" perftest ib_send_lat 1024 -c UD
check "ib_send_bw both ways, with an SRQ and events" perftest ib_send_bw 4096 -b --use-srq -e
check "ib_write_lat inline" perftest ib_write_lat 64 -I 64

check "qperf RC" run_qperf rc_{bw,bi_bw,lat} rc_rdma_{read,write}_{bw,lat} rc_rdma_write_poll_lat
check "qperf atomics" run_qperf rc_{compare_swap,fetch_add}_mr ver_rc_{compare_swap,fetch_add}
check "qperf UC and UD" run_qperf {uc,ud}_{bw,lat} uc_rdma_write_{bw,lat}
check "qperf over rdma_cm" run_qperf -cm1 rc_bw

check "ucx_perftest tag_bw on RC" run_ucx rc_verbs,ud_verbs tag_bw 262144
check "fi_pingpong msg" run_fi_pingpong msg 65536
check "fi_pingpong rdm" run_fi_pingpong rdm 65536
check "fi_pingpong dgram" run_fi_pingpong dgram 1024 -dgram
check "Open MPI" run_mpi

check "no object is left" wait_for 30 counts_are "$baseline"
check "unloads" verbs_down
finish
