#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Open MPI 5 over UCX on four hosts, with no transport option.
# options: timeout=600 cpus=2 memory=2048 userspace=conda thorough adapter=softib,connectx
# options: prepare=selftests/verbs/mpi/build.sh
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

require "up" four_hosts_up --adapter "$SOFTIB_ADAPTER"
check "four ranks on four hosts" runs_the_job mpirun -H $four_hosts "$(command -v mpi_exchange)"
check "down" softib down
finish
