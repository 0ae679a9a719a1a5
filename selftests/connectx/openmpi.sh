#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Builds the MPI job for Debian's Open MPI.
exec mpicc.openmpi -O2 -Wall -Iselftests -o build/selftests/bin/openmpi_exchange \
	selftests/verbs/mpi/exchange.c
