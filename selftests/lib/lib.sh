# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a shell test sources. See Documentation/testing.md.

export SELFTESTS
SELFTESTS=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)

. "${BASH_SOURCE[0]%/*}/ktap.sh"
. "${BASH_SOURCE[0]%/*}/guest.sh"
. "${BASH_SOURCE[0]%/*}/fabric.sh"
. "${BASH_SOURCE[0]%/*}/stress.sh"
