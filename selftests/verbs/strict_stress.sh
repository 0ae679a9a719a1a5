#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Other people's programs under --strict. storage_stress.sh does the same for the storage drivers.
# options: timeout=900 memory=2048 needs=stock once

. "$(dirname "$0")/programs.sh"

strict_seed=$SEED
require "a strict fabric comes up" lab_up 1 softib0,softib1
require "IPoIB comes up" addresses_up

check "pyverbs" run_pyverbs 104
for kind in bw lat; do
	for operation in send write read atomic; do
		check "ib_${operation}_$kind" perftest "ib_${operation}_$kind" 8
	done
done
check "ib_send_bw -R" perftest ib_send_bw 65536 -R
check "ib_write_bw on demand" perftest ib_write_bw 65536 --odp
check "ib_write_lat, of many packets" perftest ib_write_lat 65536
check "rping" run_rping
check "ucx_perftest tag_bw" run_ucx rc_verbs,ud_verbs tag_bw 262144
check "Open MPI" run_mpi
note "$(dmesg | grep -E 'softib[01]: ' || echo 'no rule was broken')"
check "unloads" verbs_down
finish
