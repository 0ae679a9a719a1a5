#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's cluster software on four hosts.
# options: timeout=300 cpus=2 memory=2048 needs=debian once thorough
# options: prepare=selftests/cluster/mpich.sh
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

job=$(command -v mpich_exchange)

pdsh_reaches_all() {
	assert_eq "$(on node001 pdsh -R ssh -w 'node00[1-4]' ibstat -l | sort | xargs)" \
		"node001: softib0 node002: softib1 node003: softib2 node004: softib3"
}

ucx_sees_its_own() {
	assert_eq "$(on node002 ucx_info -d | sed -n 's/.*Device: \(softib.*\)/\1/p' | sort -u)" softib1:1
}

scrape() {
	on node001 busybox wget -qO "$TMPDIR/metrics" http://node003:9100/metrics
}

exporter_reports_its_host() {
	softib exec node003 prometheus-node-exporter --collector.disable-defaults \
		--collector.infiniband 7>&- &
	wait_for 60 scrape
	kill $!
	assert_eq "$(grep -o 'device="[^"]*"' "$TMPDIR/metrics" | sort -u)" 'device="softib2"'
	grep -E 'port_data_received_bytes_total.* [1-9][.0-9]*e\+0[67]' "$TMPDIR/metrics"
}

all_are_idle() {
	[ "$(on node001 sinfo -h -o '%D %t')" = "4 idle" ]
}

starts_slurm() {
	local host daemon

	# As the packages' own scripts would.
	for daemon in /usr/sbin/slurm*-wlm; do
		ln -sf "$daemon" "${daemon%-wlm}"
	done
	mkdir -p /etc/slurm /run/munge "$TMPDIR"/slurm/node00{1..4}
	# The plugin that needs no systemd. Nothing below uses it.
	echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
	cat >/etc/slurm/slurm.conf <<-EOF
		ClusterName=softib
		SlurmctldHost=node001
		ProctrackType=proctrack/pgid
		TaskPlugin=task/none
		MpiDefault=pmi2
		MessageTimeout=60
		StateSaveLocation=$TMPDIR/slurm
		SlurmdSpoolDir=$TMPDIR/slurm/%n
		SlurmdPidFile=$TMPDIR/slurm/%n.pid
		SlurmdLogFile=$OUT/%n.log
		SlurmctldLogFile=$OUT/slurmctld.log
		NodeName=$four_hosts
		PartitionName=all Nodes=ALL Default=YES
	EOF
	mungekey --create --keyfile "$TMPDIR/munge.key"
	on node001 munged --force --key-file "$TMPDIR/munge.key" --log-file "$OUT/munged.log" 7>&-
	on node001 slurmctld 7>&-
	for host in ${four_hosts//,/ }; do
		on "$host" slurmd 7>&-
	done
	wait_for 60 all_are_idle
}

install_guest_packages
require "up" four_hosts_up
check "pdsh" pdsh_reaches_all
check "UCX lists only the host's HCA" ucx_sees_its_own
check "MPICH" runs_the_job mpirun.mpich -hosts $four_hosts -n 4 "$job"
check "the node exporter reports its own host's port" exporter_reports_its_host
require "Slurm has a daemon on each host" starts_slurm
check "srun" runs_the_job srun -N 4 "$job"
check "down" softib down
finish
