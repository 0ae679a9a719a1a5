#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma-core's test suite and the quick third-party programs. programs_stress.sh has the rest.
# options: timeout=500 cpus=2 throwaway userspace=own,debian

. "$(dirname "$0")/programs.sh"

require "fabric comes up" verbs_up
require "IPoIB comes up" addresses_up
baseline=$(object_counts)

if thorough; then
	check "pyverbs" run_pyverbs 104
	# Linux gained FLUSH with ATOMIC_WRITE, and rdma-core 44 has no test of it.
	log=$OUT/pyverbs-softib0.log
	if grep -q '^test_qp_ex_rc_atomic_write ' "$log" && grep -q '^test_qp_ex_rc_flush ' "$log"; then
		check "pyverbs did not skip FLUSH" grep '^test_qp_ex_rc_flush .* ok$' "$log"
	fi
fi
check "ib_send_bw" perftest ib_send_bw 65536
check "ib_write_bw -R" perftest ib_write_bw 65536 -R
check "ib_read_lat" perftest ib_read_lat 64
check "ib_atomic_bw -R" perftest ib_atomic_bw 8 -R
check "rping" run_rping
check "ucmatose" run_ucmatose 4
check "mckey" run_mckey

check "no object is left" wait_for 30 counts_are "$baseline"
check "unloads" verbs_down
finish
