#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Clones each ibnetdiscover output, NAME.txt, in the folder $SOFTIB_TOPOLOGIES. Such files are not
# ours to distribute.
# options: timeout=900 needs=stock once
. "$(dirname "$0")/lib.sh"

real_files=("${SOFTIB_TOPOLOGIES:-$SOFTIB_TOP/../shared/topologies}"/*.txt)
[ -e "${real_files[0]}" ] || skip "skipped: there is no ${real_files[0]}"

for real in "${real_files[@]}"; do
	check "${real##*/}" round_trip same_text_and_traffic "$real" --netns
done
finish
