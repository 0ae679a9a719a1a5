#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# For hpc_test.sh. conda's mpicc would otherwise look for a compiler of conda's.
OMPI_CC=gcc exec "$CONDA_PREFIX/bin/mpicc" -O2 -Wall -Iselftests -o build/selftests/bin/mpi_exchange \
	selftests/verbs/mpi/exchange.c
