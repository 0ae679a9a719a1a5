#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong usage, and that help, man page, manual and completion describe the same command.
# No command line here is both valid and able to change anything: this runs on the host.
# shellcheck disable=SC2317
. "$(dirname "$0")/../lib/lib.sh"

commands=(up down show check exec generate save apply wait sm node link fault counter capture cable
	inject audit)
dist=$SOFTIB_TOP/packaging
# Were a wrong "up" ever accepted, it would find no module to load.
export SOFTIB_MODULE_DIR=/nonexistent

# wrong MESSAGE ARGUMENT...
wrong() {
	local status=0 errors

	errors=$(softib "${@:2}" 2>&1 >/dev/null) || status=$?
	assert_eq "$status" 2
	assert_match "$errors" "$1"
	assert_match "$errors" --help
}

wrong_commands() {
	wrong Usage
	wrong 'unknown command "sideways"' sideways
	wrong 'unexpected argument "now"' down now
	wrong 'unknown option --force' down --force
	wrong 'either --json or --dot' show --json --dot
	wrong 'unknown option -x' show -x
	wrong missing check
}

wrong_up() {
	local count

	for count in 0 255 -1 2x '' 99999999999999999999; do
		wrong 'from 1 to 254' up --hcas "$count"
	done
	wrong 'needs a value' up --hcas
	wrong 'softib or stock' up --ulp other
	wrong hexadecimal up --guid-base 0xfg
	wrong hexadecimal up --guid-base 0
	wrong hexadecimal up --guid-base 0x10000000000000000
	wrong 'of a FILE' up --attach a
	wrong 'either --attach or --hcas' up file --attach a --hcas 1
	wrong 'either --netns or --hosts' up --netns --hosts
	wrong 'two hexadecimal ids' up --pci 15b3
	wrong 'two hexadecimal ids' up --pci ffff:0001
	wrong 'no OpenSM' up --no-sm --routing-engine ftree
	wrong 'no OpenSM' up --no-sm --sm softib1
	wrong 'unexpected argument' up one two
	wrong 'from 1 to 1000000' up --pace 0
	wrong 'goes with --strict' up --seed 1
	wrong 'softib or connectx, not "mlx5"' up --adapter connectx,mlx5
	wrong 'softib or connectx, not ""' up --adapter connectx,
	wrong 'at most 254' up --adapter "$(printf 'softib,%.0s' {1..254})softib"
	wrong 'goes with --adapter connectx' up --vfs 2
	wrong 'from 0 to 15' up --adapter connectx --vfs 16
	wrong 'cannot be strict' up --adapter connectx --strict
	wrong 'cannot be strict' up --adapter softib,connectx --strict-dma
	wrong 'works out its limits' up --adapter connectx --like file
	wrong 'by its ids' up --adapter connectx --pci 15b3:101b
}

wrong_injections() {
	wrong 'event, completion or fail' inject softib0 error cq_err
	wrong 'device_fatal.*none of them is "fatal"' inject softib0 event fatal
	wrong 'does not go with "event"' inject softib0 event cq_err --after 1
	wrong 'does not go with "fail"' inject softib0 fail reg_mr --qp 2
	wrong 'only one of' inject softib0 event qp_fatal --qp 2 --cq 3
	wrong 'such as ENOMEM' inject softib0 fail reg_mr --errno 12
	wrong missing inject softib0 fail
}

wrong_ports() {
	local port

	for port in sw0 sw0: :1 sw0:x sw0:-1; do
		wrong NODE:PORT link "$port" down
	done
	wrong 'up or down' link sw0:1 sideways
	wrong 'where to write' capture sw0:1
}

wrong_designs() {
	local size

	wrong 'fat-tree, rail, dragonfly or torus' generate ring
	wrong 'rail needs --rails' generate rail --hosts 4
	wrong 'torus takes no --radix' generate torus --size 2x2 --hosts 4 --radix 8
	wrong 'as in 4xEDR' generate fat-tree --radix 4 --rate 3xEDR
	for size in 4 4x 4x0 4x4x 4x4x0 4x4x4x4 x4 99999999999x2; do
		wrong XxY generate torus --hosts 1 --size $size
	done
}

wrong_incidents() {
	local ratio

	wrong 'off, on or hang' node sw0 reboot
	wrong 'as in 4xEDR' link sw0:1 --rate EDR
	wrong 'NAME=VALUE' counter sw0:1 SymbolErrorCounter
	wrong 'VL15Dropped.*no counter is named "Symbols"' counter sw0:1 PortXmitWait=1 Symbols=1
	wrong 'takes a number' counter sw0:1 PortXmitWait+=-1
	for ratio in 1 1e-19 -1e-9 nan 1e-9x ''; do
		wrong 'a ratio from' fault sw0:1 --ber "$ratio"
	done
	wrong 'restart or stop' sm start
	wrong 'only restart' sm stop --routing-engine ftree
	wrong 'takes a number' wait --timeout soon
	wrong 'host is missing' exec -- true
}

wrong_faults() {
	local share

	for share in 101 -1 nan 1e1 0x10 1,5 '' 0.00001; do
		wrong 'to 100' fault sw0:1 --drop "$share"
	done
	wrong 'to 60000' fault sw0:1 --delay 60001
	wrong 'takes a number' fault sw0:1 --seed -1
	wrong 'either faults or --clear' fault sw0:1
	wrong 'either faults or --clear' fault sw0:1 --clear --drop 1
}

wrong_cables() {
	local address

	for address in 127.0.0.1 127.0.0.1:0 127.0.0.1:65536 localhost:1 ::1:1 '[::1]' '[]:1' :1; do
		wrong 'takes the form' cable sw0:3 --local "$address" --remote 127.0.0.1:1
	done
	wrong 'both --local and --remote' cable sw0:3 --local 127.0.0.1:1
	wrong 'both be IPv4' cable sw0:3 --local 127.0.0.1:1 --remote '[::1]:1'
}

# completions LINE
completions() {
	COMP_LINE=$1 COMP_POINT=${#1}
	# shellcheck source=/dev/null
	. "$dist/softib.bash"
	set +e
	trap - ERR
	_softib
	printf '%s\n' "${COMPREPLY[@]}" | sort | xargs
}

every_option_is_described() {
	local command options option page

	page=$(MANWIDTH=200 LC_ALL=C man --warnings -l "$dist/softib.8" 2>&1)
	assert_fails grep -i 'warning:' <<<"$page"
	for command in "${commands[@]}"; do
		options=$(sed -n 's/^\t{ "\([a-z-]*\)", .*_argument.*/--\1/p' \
			"$SOFTIB_TOP/tools/cmd/$command.c")
		for option in $options; do
			softib "$command" --help | grep -e "^  $option "
			softib --help | grep -e "$option"
			grep -e "$option" <<<"$page"
			grep -e "\`$option" "$SOFTIB_TOP/Documentation/cli.md"
		done
		assert_eq "$(completions "softib $command --")" "$(printf '%s\n' "$options" --help |
			sort | xargs)"
	done
}

completes() {
	assert_eq "$(completions 'softib c')" "cable capture check counter"
	assert_eq "$(completions 'softib up --ulp st')" stock
	assert_eq "$(completions 'softib up --adapter softib,c')" softib,connectx
	assert_eq "$(completions 'softib link sw0:1 ')" "down up"
	assert_eq "$(completions 'softib check COPY')" COPYING
}

versions_agree() {
	assert_eq "$(softib --version)" "softib $(sed -n 's/^## //p' CHANGELOG.md | head -n 1)"
}

lost_output_is_a_failure() {
	assert_match "$(softib --help 2>&1 >/dev/full || echo "status $?")" 'No space.*status 1'
}

check "wrong commands" wrong_commands
check "wrong arguments of up" wrong_up
check "wrong ports" wrong_ports
check "wrong designs" wrong_designs
check "wrong incidents" wrong_incidents
check "wrong injections" wrong_injections
check "wrong faults" wrong_faults
check "wrong cables" wrong_cables
check "help, man page, manual and completion have every option" every_option_is_described
check "completion" completes
check "the changelog begins with this version" versions_agree
check "output that cannot be written is a failure" lost_output_is_a_failure
finish
