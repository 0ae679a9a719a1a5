#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# options: timeout=300 cpus=2
# The storm scenario, in short.
STRESS_PERCENT=3 exec bash "$(dirname "$0")/storm_stress.sh"
