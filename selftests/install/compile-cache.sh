# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# An emulated guest would take half an hour to compile the modules. So prepare.sh compiles them on
# the host first, under the same path, and in the guest dkms's compiler finds them in ccache.

kernels=$SOFTIB_KERNELS
# The oldest kernel of the table, for a second one to build for.
other_kernel=$(awk 'END { print $1 }' "$SOFTIB_TOP/vm/kernels")
dkms_tree=$SOFTIB_TOP/build/install/dkms
version=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$SOFTIB_TOP/dkms.conf")

export DEBIAN_KERNEL_USE_CCACHE=1 CCACHE_DIR=${kernels%/*}/ccache-dkms CCACHE_NOHASHDIR=1
export CCACHE_SLOPPINESS=file_stat_matches,include_file_ctime,include_file_mtime,locale
