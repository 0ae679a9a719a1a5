# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Modules, users and the second guest.

module_loaded() {
	[ -e "/sys/module/$1/initstate" ]
}

# load_module NAME [PARAMETER...]: one of the checkout's, after what it needs, or else an installed one.
load_module() {
	local file=${SOFTIB_TEST_MODULES:-$SOFTIB_MODULE_DIR}/$1.ko needs need words word options=()

	[ -n "${SOFTIB_KERNEL-}" ] || fail "run tests with selftests/run or run_kselftest.sh"
	if [ ! -e "$file" ]; then
		# modprobe takes any EEXIST to mean that the module is loaded.
		modprobe "$@" && { [[ $1 != softib* ]] || module_loaded "$1"; }
		return
	fi
	needs=$(modinfo -F depends "$file")
	for need in ${needs//,/ }; do
		module_loaded "${need//-/_}" || load_module "$need" || return
	done
	# Unlike modprobe, insmod does not read the kernel's command line.
	read -ra words </proc/cmdline
	for word in "${words[@]}"; do
		[[ $word != "$1".* ]] || options+=("${word#*.}")
	done
	insmod "$file" "${options[@]}" "${@:2}"
}

# unload_modules NAME...: those that are loaded, in this order.
unload_modules() {
	local module

	for module; do
		! module_loaded "$module" || rmmod "$module" || return
	done
}

# For a case that changes the machine for good.
need_throwaway_machine() {
	[[ $SOFTIB_KERNEL != installed || ${SOFTIB_THROWAWAY-} ]] || skip "it needs SOFTIB_THROWAWAY=1"
}

mount_configfs() {
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
}

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=-all "$@"
}

# port_listening PORT [NAMESPACE]: for waiting on a TCP server.
port_listening() {
	[ -n "$(ss ${2:+-N "$2"} -Hltn "sport = $1")" ]
}

# peer COMMAND...
# Runs a command, or any function defined so far, in the second guest, and returns its output and
# status. Variables do not travel, but for that of fabric.sh: pass them as arguments.
peer() {
	local request=$OUT/peer.$BASHPID.$SRANDOM connection status=

	{
		declare -f
		declare -p "default_nodes"
		echo "set -e -o pipefail"
		printf '%q ' "$@"
	} >"$request"
	exec {connection}<>"/dev/tcp/$PEER_CONTROL" || return
	echo "$request" >&"$connection"
	read -r status <&"$connection" || status=255
	exec {connection}>&-
	busybox cat "$request.out"
	busybox cat "$request.err" >&2
	return "$status"
}
