#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perftest, librdmacm's programs, UCX and rdma-core's test suite, through libmlx5.
# options: timeout=1500 cpus=2 memory=2048 throwaway thorough once adapter=connectx
# options: append="dma_debug=off"
. "$(dirname "$0")/../verbs/programs.sh"

require "fabric comes up" fabric_up
require "IPoIB comes up" addresses_up
check "ib_send_bw" perftest ib_send_bw 65536
check "ib_send_bw, UD" perftest ib_send_bw 2048 -c UD
check "ib_send_bw, with an SRQ" perftest ib_send_bw 4096 --use-srq
check "ib_write_bw -R" perftest ib_write_bw 65536 -R
check "ib_write_bw, UC" perftest ib_write_bw 65536 -c UC
check "ib_read_lat" perftest ib_read_lat 64
check "ib_atomic_bw" perftest ib_atomic_bw 8
for verb in send write read atomic; do
	check "ib_${verb}_bw, XRC" perftest ib_${verb}_bw 8 -c XRC
done
check "rping" run_rping
check "ucmatose" run_ucmatose 4
check "mckey" run_mckey
check "UCX on rc_mlx5" run_ucx rc_mlx5,ud_mlx5 tag_bw 262144
check "UCX on rc_mlx5, one-sided" run_ucx rc_mlx5,ud_mlx5 ucp_get 65536
check "UCX on ud_mlx5" run_ucx ud_mlx5 tag_bw 16384
check "pyverbs" run_pyverbs 120
check "unloads" fabric_down
finish
