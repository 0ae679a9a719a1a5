# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paced fabrics and perftest's flows on them, for the tests and the benchmark.
# shellcheck disable=SC2034
examples=$SOFTIB_TOP/Documentation/examples
flow_port=19000
flows=()
declare -A devices

# paced_up DIVISOR FILE [OPTION...]: with every CA attached.
paced_up() {
	softib up "$2" --pace "$1" --hcas "$(grep -cE '^(Hca|Ca)' "$2")" "${@:3}" >/dev/null
	find_devices
}

find_devices() {
	local id device

	while read -r device id; do
		devices[${id%% *}]=$device
	done < <(sed -n 's/^node \([^ %]*\).* device=\([^ ]\+\) .*/\2 \1/p' \
		/sys/kernel/config/softib/topology)
}

# lid_of NODE: of its first port.
lid_of() {
	sed -n "s/^port $1:[01] .* lid=\([0-9]*\) .*/\1/p" /sys/kernel/config/softib/topology
}

# port_counter NAME NODE PORT [PERFQUERY-OPTION]
port_counter() {
	perfquery "${@:4}" "$(lid_of "$2")" "$3" | sed -n "s/^$1:\.*//p"
}

has_counted() {
	[ "$(port_counter "$@")" -gt 0 ]
}

# flow FROM TO PROGRAM [ARGUMENT...]: in the background. Its output is in $TMPDIR/flow.FROM.
flow() {
	local arguments=(-F -m 4096 -Q 1 -t 16 -N -p $((flow_port + ${#flows[@]})) "${@:4}")

	"$3" "${arguments[@]}" -d "${devices[$2]}" >/dev/null &
	wait_for 60 port_listening $((flow_port + ${#flows[@]}))
	flows+=($!)
	nice "$3" "${arguments[@]}" -d "${devices[$1]}" 127.0.0.1 >"$TMPDIR/flow.$1" &
	flows+=($!)
}

await_flows() {
	local pid

	for pid in "${flows[@]}"; do
		wait "$pid"
	done
	flows=()
}

stop_flows() {
	kill "${flows[@]}" 2>/dev/null || true
	wait "${flows[@]}" || true
	flows=()
}

# Seven switches in a ring, sN with the host hN.
ring_topology() {
	local n

	for n in {0..6}; do
		printf 'Switch 4 "s%d"\n[1] "h%d"[1]\n[2] "s%d"[3]\n\nHca 1 "h%d"\n\n' \
			"$n" "$n" $(((n + 1) % 7)) "$n"
	done
}

# path_sl FROM TO: as the subnet administrator gives it.
path_sl() {
	echo $(($(saquery -p --src-to-dst "$(lid_of "$1"):$(lid_of "$2")" | sed -n 's/^\s*sl\.\+//p')))
}

# ring_flows PROGRAM [ARGUMENT...]: each host sends three switches on.
ring_flows() {
	local n

	for n in {0..6}; do
		flow "h$n" "h$(((n + 3) % 7))" "$@" -S "$(path_sl "h$n" "h$(((n + 3) % 7))")"
	done
}

ring_discards() {
	local n port sum=0

	for n in {0..6}; do
		for port in 2 3; do
			sum=$((sum + $(port_counter PortSwHOQLifetimeLimitDiscards "s$n" $port -D)))
		done
	done
	echo $sum
}
