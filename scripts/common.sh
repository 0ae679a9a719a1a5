# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the build scripts share.

top=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${SOFTIB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/softib}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}
