# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Process 1 of a guest, or a service of its systemd. /run/out/job holds the job's variables, and the
# kernel's command line sets $role: "main" runs the job, "peer" runs what the job sends to
# peer-command.sh.

# shellcheck disable=SC1091
. /run/out/job
control_port=7000

# `sleep` without starting a program, which is dear under emulation.
nap() {
	read -r -t "$1" <>/dev/ptmx
}

# eth0 is the tests' to break; eth1 carries `peer` commands.
link_guests() {
	local host=1

	[ "$role" = main ] || host=2
	modprobe virtio_net
	ip -batch - <<-EOF
		addr add 192.0.2.$host/24 dev eth0
		addr add 198.51.100.$host/24 dev eth1
		link set eth0 up
		link set eth1 up
	EOF
	export LOCAL_ADDR=192.0.2.$host PEER_ADDR=192.0.2.$((3 - host))
	export PEER_CONTROL=198.51.100.2/$control_port
}

# The kernel patches its receive path whenever the first socket asks for timestamps, as ping's does,
# and when the last one closes. If another CPU runs that code just then, QEMU 7.2 can keep the
# patch's temporary breakpoint in its translation, and the kernel dies of "Oops: int3". So one
# socket (AF_INET, SOCK_DGRAM) has SO_TIMESTAMP from start to end.
hold_timestamps() {
	LC_ALL=C perl -e '$0 = "hold_timestamps";
		socket(S, 2, 2, 0); setsockopt(S, 1, 29, 1); fork or sleep'
}

# A guest that crashes, or whose job takes the fabric down, still leaves its logs.
follow_logs() {
	busybox cat /proc/kmsg >"$OUT/$role.kmsg" &
	busybox tail -F -n +1 /run/softib/opensm.log >"$OUT/opensm.tail" 2>/dev/null &
	disown -a
}

copy_opensm_logs() {
	local log name

	for log in /run/softib/{,subnet*/}opensm.log; do
		name=${log#/run/softib/}
		[ ! -e "$log" ] || busybox cp "$log" "$OUT/${name/\//-}"
	done
}

power_off() {
	[ -z "$keep_logs" ] || copy_opensm_logs
	busybox dmesg >"$OUT/$role.dmesg"
	: >"$OUT/$role.finished"
	busybox reboot -f
}

# Says where everything is stuck before giving up.
watchdog() {
	nap "$timeout"
	: >"$OUT/$role.timeout"
	echo 7 >/proc/sys/kernel/printk
	echo w >/proc/sysrq-trigger
	echo l >/proc/sysrq-trigger
	ps --ppid 2 -p 2 --deselect -o pid,stat,time,wchan:24,args >"$OUT/$role.timeout" ||
		busybox ps >"$OUT/$role.timeout"
	power_off
}

# kill_all_but PID...: kernel threads have no exe.
kill_all_but() {
	local process

	for process in /proc/[0-9]*; do
		[[ " $* " == *" ${process#/proc/} "* || ! -e $process/exe ]] ||
			kill -KILL "${process#/proc/}"
	done 2>/dev/null
}

# The other end is in relay.py.
feed_input() {
	while [ -n "$stdin" ]; do
		until [ -e "$OUT/stdin" ]; do
			nap 0.1
		done
		[ -s "$OUT/stdin" ] && busybox cat "$OUT/stdin" || return
		busybox rm "$OUT/stdin"
	done
}

# The job writes to pipes, since reopening /dev/stderr would truncate a file.
run_job() {
	local copiers=() status

	exec 3> >(exec busybox cat >>"$OUT/stdout")
	copiers+=($!)
	exec 4> >(exec busybox cat >>"$OUT/$stderr" 3>&-)
	copiers+=($!)
	bash -c "$job" < <(exec 3>&- 4>&- && feed_input) >&3 2>&4 3>&- 4>&-
	status=$?
	exec 3>&- 4>&-
	# What the job left running holds the pipes open, and may be forking.
	while [[ -e /proc/${copiers[0]}/exe || -e /proc/${copiers[1]}/exe ]]; do
		kill_all_but 1 $$ "$guard" "${copiers[@]}"
		nap 0.05
	done
	return $status
}

run_terminal() {
	modprobe virtio_console
	until [ -e /dev/hvc0 ] && : </dev/hvc0; do
		nap 0.05
	done 2>/dev/null
	# shellcheck disable=SC2094
	setsid -wc bash -c "$job" </dev/hvc0 >/dev/hvc0 2>&1
}

run_main() {
	until [ "$guests" = 1 ] || [ -e "$OUT/peer.ready" ]; do
		nap 0.2
	done
	if [ -n "$interactive" ]; then
		run_terminal
	else
		run_job
	fi
	echo $? >"$OUT/status"
	[ "$guests" = 1 ] || echo quit >"/dev/tcp/$PEER_CONTROL"
}

run_peer() {
	busybox mkfifo /run/quit
	busybox nc -ll -p $control_port -e bash /run/bin/peer-command.sh &
	until [[ $(</proc/net/tcp)$(</proc/net/tcp6) == *":$(printf %04X $control_port) "* ]]; do
		nap 0.1
	done
	: >"$OUT/peer.ready"
	read -r </run/quit
}

export OUT=/run/out TMPDIR=/run/tmp HOME=/root LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
export PATH=$PATH:/run/bin
# The guest reads the machine's files with the rights of whoever started it.
busybox ls "$HOME" &>/dev/null || { HOME=/run/home && busybox mkdir "$HOME"; }
: >"$OUT/$role.booted"
[ -n "$measuring" ] || hold_timestamps
[ -z "$keep_logs" ] || follow_logs
[ "$guests" = 1 ] || link_guests
cd "$directory" || power_off
guard=
if [ "$timeout" -gt 0 ]; then
	watchdog &
	guard=$!
fi
"run_$role"
power_off
