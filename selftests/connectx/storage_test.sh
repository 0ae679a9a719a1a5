#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NVMe and SRP with verified data, which register their memory through mlx5's work requests.
# options: timeout=400 throwaway thorough adapter=connectx append="dma_debug=off"
. "$(dirname "$0")/../storage/storage.sh"

require "fabric comes up" fabric_up
require "the store is ready" store_up
check "NVMe over RDMA" run_nvme
check "SRP" run_srp
check "unloads" fabric_down
finish
