#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's Open MPI on four hosts, over UCX's mlx5 transports. Its spinning ranks outnumber the CPUs.
# options: timeout=600 cpus=2 memory=2048 needs=debian thorough once
# options: prepare=selftests/connectx/openmpi.sh append="dma_debug=off"
. "$(dirname "$0")/../cluster/lib.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

note "$(ucx_info -v | grep -m 1 -i version), $(ompi_info --version | head -n 1)"
require "up" four_hosts_up --adapter connectx
check "four ranks on four hosts" runs_the_job mpirun.openmpi -H $four_hosts --mca pml ucx \
	-x UCX_TLS=rc_mlx5,ud_mlx5,self "$(command -v openmpi_exchange)"
check "down" softib down
finish
