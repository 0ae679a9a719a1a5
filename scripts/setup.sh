#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: setup.sh [--check] LIST...
#
# Installs those Debian packages of the lists that are missing. Their services are neither started
# nor enabled: a stray OpenSM could take over a real fabric. With --check, or without apt, it only
# says what to install.
#
# A line of a list has the package's name, then programs or files of which it provides one: by
# default a program of that name, and "-" if only Debian needs it.
set -euo pipefail
. "$(dirname "$0")/common.sh"

policy=/usr/sbin/policy-rc.d

entries() {
	sed 's/#.*//; /^\s*$/d' "$@" | sort -u
}

missing_packages() {
	comm -23 <(entries "$@" | cut -f 1 | sort -u) \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides}\n' |
			sed -n 's/^installed //p' | tr -s ', ' '\n' | sort -u)
}

check_provided() {
	local package signs sign missing=

	while read -r package signs; do
		for sign in ${signs:-$package}; do
			[[ $sign != - && ! ($sign == /* && -e $sign) ]] || continue 2
			! PATH=$PATH:/usr/sbin:/sbin command -v "$sign" >/dev/null || continue 2
		done
		missing+=$'\n'"  $package${signs:+ (for ${signs%% *})}"
	done < <(entries "$@")
	[ -z "$missing" ] || die "install these, by Debian's names, and try again:$missing"
}

enabled_units() {
	find /etc/systemd/system -path '*.target.wants/*.service' 2>/dev/null | sort || true
}

install_packages() {
	local apt=(apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0) before

	if [ ! -e $policy ]; then
		trap 'rm -f $policy' EXIT
		printf '#!/bin/sh\nexit 101\n' >$policy
		chmod +x $policy
	fi
	before=$(enabled_units)
	export DEBIAN_FRONTEND=noninteractive
	"${apt[@]}" update || echo "apt-get update failed; trying with the old package lists" >&2
	"${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
	comm -13 <(echo "$before") <(enabled_units) | while read -r unit; do
		echo "  DISABLE ${unit##*/}"
		rm "$unit"
	done
}

if [ "${1-}" = --as-root ]; then
	install_packages "${@:2}"
	exit
fi

[ $# -gt 0 ] || die "usage: setup.sh [--check] LIST..."
if [ "$1" = --check ] || ! command -v apt-get >/dev/null; then
	[ "$1" != --check ] || shift
	check_provided "$@"
	exit
fi
mkdir -p "$cache"
exec 9>"$cache/setup.lock"
[ -n "$(missing_packages "$@")" ] || exit 0
flock 9
mapfile -t missing < <(missing_packages "$@")
[ ${#missing[@]} -gt 0 ] || exit 0

echo "  INSTALL ${missing[*]}"
sudo=()
if [ "$EUID" -ne 0 ]; then
	command -v sudo >/dev/null || die "no sudo; as root, run: apt-get install ${missing[*]}"
	sudo=(sudo)
fi
"${sudo[@]}" "$0" --as-root "${missing[@]}" 9>&-
