#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A ConnectX cannot see the rings of a machine that bounces all DMA.
# options: thorough once append="swiotlb=force"
. "$(dirname "$0")/lib.sh"

is_refused() {
	fails_with 'swiotlb=force' softib up --adapter connectx
	assert_fails grep -E '^(softib|mlx5)' /proc/modules
}

check "up refuses, and says what to do" is_refused
finish
