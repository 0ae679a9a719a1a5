#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# softib-vm as installed outside the checkout, and "make shell" on top of it.
# options: host guests=1 timeout=1200
# shellcheck disable=SC2016 # The guest expands them.
. "$(dirname "$0")/../lib/lib.sh"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
project="$work/my project, \$HOME"
topology=$SOFTIB_TOP/selftests/topology/samples/back-to-back.topo
PATH=$work/prefix/bin:/usr/bin:/bin
unset PYTHONPATH
mkdir "$project"
cd "$project" || exit

# exits STATUS COMMAND...: leaves what it printed in $output.
exits() {
	local status=0

	output=$("${@:2}" 2>&1 </dev/null) || status=$?
	[ $status -eq "$1" ] || fail "status $status, not $1: $output"
}

runs_a_command() {
	local word=$'it\'s "$a" \\ *\n\xff'

	WORD=$word exits 7 softib-vm bash -c '
		printf "%s" "$1" >argument; printf "%s" "$WORD" >variable; touch ../outside
		readlink -f "$(command -v softib)" "$SOFTIB_MODULE_DIR"/softib.ko >paths
		ip netns exec softib0 ping -c 1 -w 60 10.0.0.2 && exit 7' - "$word"
	assert_eq "$(<argument)" "$word"
	assert_eq "$(<variable)" "$word"
	assert_fails test -e ../outside
	assert_eq "$(head -n 1 paths)" "$work/prefix/bin/softib"
	assert_fails grep -F "$SOFTIB_TOP/build" paths
}

takes_its_options() {
	local figures

	mkdir other
	figures=$(softib-vm --topology <(cat "$topology") --up --no-sm --dir other --cpus 1 \
		--memory 700 -- sh -c 'echo "${PWD##*/}" $(nproc) $(pgrep -c opensm)
			softib show | head -n 1; grep MemTotal /proc/meminfo')
	assert_match "$figures" $'^other 1 0\n0 switches, 2 CAs.*\nMemTotal: +[56][0-9]{5} kB$'
}

gives_a_shell() {
	local screen=$work/screen status=0

	: >"$screen"
	{
		wait_for 200 grep -q 'softib:.*# ' "$screen"
		echo 'test -t 0 && softib exec host1 ssh host0 "hostname; ibstat -l"; exit 3'
	} | script -qefc "softib-vm --up --hosts" "$screen" || status=$?
	assert_eq $status 3
	assert_match "$(tr -d '\r' <"$screen")" $'host0\nsoftib0\nexit'
}

reports_a_failed_guest() {
	exits 125 softib-vm sh -c 'echo "WARNING: on purpose" >/dev/kmsg'
	assert_match "$output" 'kernel reported.*on purpose'
	exits 125 softib-vm --timeout 1 sleep 1000
	assert_match "$output" 'timed out'
	exits 125 softib-vm --up '--hcas many' true
	assert_match "$output" 'softib up.*many|many.*softib up|--hcas'
	exits 125 softib-vm --cpus 100000 true
	assert_match "$output" 'did not boot'
}

refuses_wrong_usage() {
	local arguments

	for arguments in --nonsense '--kernel ../x' '--kernel 6.12-vax' '--dir /' '--dir absent' \
		'--topology absent' '--cpus 0' '--memory -1' '--timeout soon'; do
		# shellcheck disable=SC2086
		exits 2 softib-vm $arguments true
		assert_match "$output" 'softib-vm: '
	done
	exits 2 softib-vm --up "'" true
}

# with_kernel MODULES IMAGE COMMAND...: as on a machine where only that kernel is installed.
with_kernel() {
	local release=${1##*/}

	mkdir -p "$work/lib/modules"
	unshare -rm bash -ec '
		mount -t overlay -o "lowerdir=$0/lib:/usr/lib" overlay /usr/lib
		mount -t tmpfs tmpfs /usr/lib/modules
		mkdir "/usr/lib/modules/$3"
		mount --bind "$1" "/usr/lib/modules/$3"
		mount -t tmpfs tmpfs /boot
		cp "$2" "/boot/vmlinuz-$3"
		exec "${@:4}"' "$work" "$1" "$2" "$release" "${@:3}"
}

boots_the_machines_kernel() {
	local modules image

	unshare -rm true || skip "there are no user namespaces"
	{ read -r modules && read -r image; } < <(cd "$SOFTIB_TOP" && python3 -B -c \
		'from vm import fetch; k = fetch.get("default"); print(k.modules, k.image, sep="\n")')
	exits 0 with_kernel "$modules" "$image" softib-vm --kernel host sh -c 'uname -r >release'
	assert_eq "$(<release)" "${modules##*/}"

	mkdir -p "$work/bare/9.0"
	touch "$work/bare/9.0/modules.dep"
	exits 125 with_kernel "$work/bare/9.0" "$image" softib-vm --kernel host true
	assert_match "$output" 'no headers; install linux-headers-9.0'
}

make_shell_works() {
	cp "$topology" .
	make -s -C "$SOFTIB_TOP" shell TOPOLOGY=back-to-back.topo \
		CMD='echo "$(ibhosts | wc -l) $(ibswitches | wc -l)" >nodes'
	assert_eq "$(<nodes)" "2 0"
	exits 7 "$SOFTIB_TOP/selftests/shell" 'ip link show ib1 && exit 7'
}

require "make install" make -C "$SOFTIB_TOP" install PREFIX="$work/prefix"
require "a command gets its arguments, environment and folder, and gives its status" runs_a_command
check "the options reach the guest" takes_its_options
check "without a command there is a shell, here with hosts" gives_a_shell
check "a warning, a hang, no fabric and no boot each give 125 and the cause" reports_a_failed_guest
check "wrong usage gives 2" refuses_wrong_usage
check "--kernel host boots an installed kernel, or says what it lacks" boots_the_machines_kernel
check "make shell and selftests/shell" make_shell_works
finish
