#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Builds the MPI job for Debian's MPICH.
exec mpicc.mpich -O2 -Wall -Iselftests -o "build/selftests/bin/mpich_exchange" \
	selftests/verbs/mpi/exchange.c
