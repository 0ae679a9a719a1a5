#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: ksft_runner.sh TEST
#
# Runs one test on this machine, against the installed softib, and clears up after it. The test
# has its own processes, mounts and /run. SOFTIB_THROWAWAY=1 allows what cannot be undone, and
# SOFTIB_THOROUGH=1 adds the thorough files and cases.
set -u

export SOFTIB_TOP KSELFTEST_DIR SOFTIB_TEST_MODULES SOFTIB_KERNEL=installed SOFTIB_USERSPACE=own
export SOFTIB_ADAPTER=softib SEED=${SEED:-1} SOFTIB_SLOWDOWN=${SOFTIB_SLOWDOWN:-1}
SOFTIB_TOP=$(realpath "$(dirname "$0")/..")
KSELFTEST_DIR=${SOFTIB_TOP%/*}
SOFTIB_TEST_MODULES=$SOFTIB_TOP/modules
PATH=$SOFTIB_TOP/bin:$PATH:/usr/sbin:/sbin
# run_kselftest.sh's stdbuf would reach every program that the test starts.
unset LD_PRELOAD
# shellcheck disable=SC1091
. "$KSELFTEST_DIR/kselftest/ktap_helpers.sh"

skip() {
	ktap_print_header
	ktap_skip_all "$*"
	exit "$KSFT_SKIP"
}

check_options() {
	local option

	while read -r option; do
		case $option in
		guests=2) skip "it needs a second machine" ;;
		prepare=* | needs=*debian*) skip "it needs what 'make test' puts in its guests" ;;
		append=*) grep -qwF "${option#*=}" /proc/cmdline || skip "boot with ${option#*=}" ;;
		adapter=*) SOFTIB_ADAPTER=${option#*=} SOFTIB_ADAPTER=${SOFTIB_ADAPTER%%,*} ;;
		thorough) [ -n "${SOFTIB_THOROUGH-}" ] || skip "it needs SOFTIB_THOROUGH=1" ;;
		throwaway) [ -n "${SOFTIB_THROWAWAY-}" ] || skip "it needs SOFTIB_THROWAWAY=1" ;;
		esac
	done < <(sed -n 's/^# options://p' "$1" | xargs printf '%s\n')
}

loaded_modules() {
	cut -d' ' -f1 /proc/modules
}

# /proc/modules lists a module before those that it needs.
clear_up() {
	local module

	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount -t configfs none "$0" && find "$0"/softib -mindepth 1 -depth \
		-type d -exec rmdir {} +' /sys/kernel/config 2>/dev/null
	for module in $(loaded_modules | grep -vxF "$before"); do
		rmmod "$module" 2>/dev/null
	done
	[[ $before != *ib_umad* ]] || modprobe ib_umad
	[[ $before != *ib_ipoib* ]] || modprobe ib_ipoib
}

((EUID == 0)) || skip "it needs root"
{ modinfo softib && command -v softib; } >/dev/null || skip "softib is not installed"
command -v busybox >/dev/null || skip "it needs busybox"
[[ ! -e /sys/module/softib && -z $(ls /sys/class/infiniband 2>/dev/null) ]] ||
	skip "this machine has RDMA devices, or softib is in use"
check_options "$1"
[[ $(realpath "$1") != */connectx/* ]] || modprobe -c | grep -q '^options softib_connectx .*memory=' ||
	skip "boot with softib_connectx.memory"

before=$(loaded_modules)
trap clear_up EXIT
# They serve no device, and hold the names that ours need.
modprobe -qr ib_umad ib_ipoib
# shellcheck disable=SC2016
TMPDIR=/run/tmp OUT=/run/tmp unshare --mount --pid --fork --kill-child --mount-proc bash -c '
	mount -t tmpfs tmpfs /run && mkdir "$TMPDIR" || exit
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	cd "$TMPDIR" && ln -s "$SOFTIB_TOP/Documentation" . && bash "$0" </dev/null
	exit' "$(realpath "$1")"
