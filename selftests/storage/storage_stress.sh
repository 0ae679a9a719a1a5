#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each storage driver with more data: plainly, strictly, and over a bad cable.
# options: timeout=900 needs=stock once append="ib_core.force_mr=1"

STORAGE_MIB=8
. "$(dirname "$0")/storage.sh"

every_driver() {
	check "$1: NVMe over RDMA" run_nvme
	check "$1: NFS over RDMA" run_nfs 4.2
	check "$1: SRP, with SG offsets" run_srp
	check "$1: iSER, with SG offsets" run_iser
}

spoil_cable() {
	mkdir "$config/lab/softib1/1"
	echo 1000 | tee "$config"/lab/softib1/1/{corrupt,duplicate,reorder}
	rmdir "$config/lab/softib1/1"
}

require "fabric comes up" storage_up ""
every_driver direct
check "NVMe reconnects after injected failures" run_nvme nvme_survives_injections
require "the cable goes bad" spoil_cable
every_driver "bad cable"
require "unloads" storage_down

# All four targets use buffers while they are mapped: see Documentation/strict.md.
strict_seed=$SEED
require "fabric comes up with a strict initiator" storage_up softib0
every_driver strict
check "unloads, with no DMA violation" storage_down
finish
