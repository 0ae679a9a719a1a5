# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's storage drivers, unmodified: each target on softib1 and each initiator on softib0.
# Every target serves the file $backing.

. "$(dirname "${BASH_SOURCE[0]}")/../verbs/verbs.sh"

store=/run/store
backing=$store/disk
size=$((${STORAGE_MIB:-4} << 20))
lio=/sys/kernel/config/target
nqn=nqn.2026-12.org.example:softib
nvme_subsystem=/sys/kernel/config/nvmet/subsystems/$nqn
nvme_port=/sys/kernel/config/nvmet/ports/1

store_up() {
	addresses_up
	echo 2 >/proc/sys/vm/nr_hugepages
	mkdir -p $store
	mountpoint -q $store || mount -t tmpfs none $store
	truncate -s $size $backing
}

# storage_up STRICT: as for lab_up.
storage_up() {
	# No divisor or multiple of 64 KiB, which newer kernels make the longest entry of an SRP request.
	softib_parameters=(max_fast_reg_pages=28)
	lab_up 1 "$1"
	store_up
}

# Under strict DMA, no driver may have broken a rule or left a mapping.
storage_down() {
	local hca

	for hca in softib0 softib1; do
		[ ! -d /sys/class/infiniband/$hca/device/strict_dma ] ||
			assert_eq "$(dma_counter $hca violations)" 0
	done
	verbs_down
	assert_eq "$(dmesg | grep -c 'strict DMA')" 0
}

# verify PATH: what is written there reaches the backing file, and what is there can be read.
verify() {
	head -c $size /dev/urandom >"$TMPDIR/data"
	crosses $size direct_copy write "$1" "$TMPDIR/data" $size
	cmp "$TMPDIR/data" $backing

	head -c $size /dev/urandom 1<>$backing
	crosses $size direct_copy read "$1" "$TMPDIR/data" $size
	cmp "$TMPDIR/data" $backing
}

# with_offsets DEVICE COMMAND...: that HCA maps MRs from non-zero SG offsets meanwhile.
with_offsets() {
	local before maps

	# mlx5 does not count them.
	if on_connectx; then
		"${@:2}"
		return
	fi
	before=$(counter "$1" sg_offset_maps)
	"${@:2}"
	maps=$(($(counter "$1" sg_offset_maps) - before))
	note "$maps calls of ib_map_mr_sg() with an offset on $1"
	[ $maps -gt 0 ]
}

has_disk() {
	compgen -G "$1" >/dev/null
}

# The host's driver removes a controller whose device goes away, so the target's HCA is the one to die.
nvme_survives_injections() {
	local injection copier

	for injection in "softib0 event qp_fatal" "softib0 completion retry_exc_err --after 5" \
		"softib1 event device_fatal"; do
		head -c $size /dev/urandom >"$TMPDIR/data"
		softib fault softib1:1 --delay 5
		direct_copy write /dev/nvme0n* "$TMPDIR/data" $size &
		copier=$!
		wait_for 30 cmp -s -n 512 "$TMPDIR/data" $backing
		# shellcheck disable=SC2086
		softib inject $injection
		wait_for 60 grep -qv live /sys/class/nvme/nvme0/state
		kill -0 $copier
		softib fault softib1:1 --clear
		softib node softib1 on
		wait $copier
		cmp "$TMPDIR/data" $backing
	done
}

# nvme_up ADDRESS: a target there, and its disk.
nvme_up() {
	local namespace=$nvme_subsystem/namespaces/1

	modprobe -a nvmet-rdma nvme-rdma
	mkdir $nvme_subsystem $namespace $nvme_port
	echo 1 >$nvme_subsystem/attr_allow_any_host
	echo -n $backing >$namespace/device_path
	echo 1 >$namespace/buffered_io
	echo 1 >$namespace/enable
	echo rdma >$nvme_port/addr_trtype
	echo ipv4 >$nvme_port/addr_adrfam
	echo "$1" >$nvme_port/addr_traddr
	echo 4420 >$nvme_port/addr_trsvcid
	ln -s $nvme_subsystem $nvme_port/subsystems/

	echo "transport=rdma,traddr=$1,trsvcid=4420,nqn=$nqn,queue_size=32,reconnect_delay=1" \
		>/dev/nvme-fabrics
	wait_for 30 has_disk '/dev/nvme0n*'
}

nvme_down() {
	echo 1 >/sys/class/nvme/nvme0/delete_controller
	rm $nvme_port/subsystems/$nqn
	rmdir $nvme_port $nvme_subsystem/namespaces/1 $nvme_subsystem
}

# run_nvme [COMMAND]: which runs while there is a disk.
run_nvme() {
	nvme_up "$address1"
	verify /dev/nvme0n*
	"$@"
	nvme_down
}

# run_nfs VERSION
run_nfs() {
	local mountd

	modprobe -a nfsd rpcrdma nfsv4
	mkdir -p /run/nfs
	mountpoint -q /proc/fs/nfsd || mount -t nfsd none /proc/fs/nfsd
	exportfs -i -o rw,insecure,no_root_squash,fsid=0 "$address0:$store"
	setsid rpc.mountd -F -N 3 --no-udp --no-tcp &
	mountd=$!
	echo "-3 +4" >/proc/fs/nfsd/versions
	echo 10 >/proc/fs/nfsd/nfsv4gracetime
	echo "rdma 20049" >/proc/fs/nfsd/portlist
	echo 2 >/proc/fs/nfsd/threads

	mount -t nfs -o "vers=$1,proto=rdma,port=20049" "$address1:/" /run/nfs
	assert_match "$(grep /run/nfs /proc/mounts)" proto=rdma
	verify /run/nfs/disk

	umount /run/nfs
	echo 0 >/proc/fs/nfsd/threads
	exportfs -ua
	kill $mountd
}

# lun_add PORTAL-GROUP: for any initiator.
lun_add() {
	mkdir -p $lio/core/fileio_0/disk "$1/lun/lun_0"
	echo "fd_dev_name=$backing,fd_dev_size=$size" >$lio/core/fileio_0/disk/control
	echo 1 >$lio/core/fileio_0/disk/enable
	ln -s $lio/core/fileio_0/disk "$1/lun/lun_0/disk"
}

lun_remove() {
	echo 0 >"$1/enable"
	rm "$1/lun/lun_0/disk"
	rmdir "$1/lun/lun_0" "$1" "${1%/*}" $lio/core/fileio_0/disk $lio/core/fileio_0
}

# With a small max_fast_reg_pages, the initiator's MRs fill in mid-entry.
run_srp() {
	local gid group acl service initiator

	modprobe -a target_core_file ib_srpt ib_srp sd_mod
	gid=$(</sys/class/infiniband/softib1/ports/1/gids/0)
	service=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	initiator=$(port_guid softib0)
	gid=${gid//:/}
	group=$lio/srpt/0x$gid/tpgt_1
	acl=$group/acls/0x0000000000000000${initiator#0x}
	lun_add "$group"
	mkdir -p "$acl/lun_0"
	ln -s "$group/lun/lun_0" "$acl/lun_0/disk"
	echo 1 >"$group/enable"

	service=${service#0x}
	echo "id_ext=$service,ioc_guid=$service,service_id=$service,dgid=$gid,pkey=ffff" \
		>/sys/class/infiniband_srp/srp-softib0-1/add_target
	wait_for 30 has_disk '/dev/sd?'
	with_offsets softib0 verify /dev/sd?

	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	wait_for 30 eval '! has_disk "/sys/class/srp_host/*"'
	rm "$acl/lun_0/disk"
	rmdir "$acl/lun_0" "$acl"
	lun_remove "$group"
}

# With ib_core.force_mr=1, the target reads what follows the immediate data through an MR.
run_iser() {
	local name=iqn.2026-12.org.example:softib iscsid
	local group=$lio/iscsi/$name/tpgt_1 node=(iscsiadm -m node -T "$name" -p "$address1" -I iser)
	local portal=$group/np/$address1:3260

	modprobe -a target_core_file iscsi_target_mod ib_isert ib_iser sd_mod
	lun_add $group
	echo 0 | tee $group/attrib/{authentication,demo_mode_write_protect}
	echo 1 >$group/attrib/generate_node_acls
	echo 6144 >$group/param/FirstBurstLength
	mkdir "$portal"
	echo 1 >"$portal/iser"
	echo 1 >$group/enable

	mkdir -p /run/lock/iscsi
	echo "InitiatorName=$name-initiator" >/etc/iscsi/initiatorname.iscsi
	# It passes SIGTERM on to its whole process group.
	setsid iscsid -f &
	iscsid=$!
	wait_for 30 eval 'ss -Hlx | grep -q ISCSIADM'
	"${node[@]}" -o new
	"${node[@]}" --login
	wait_for 30 has_disk '/dev/sd?'
	with_offsets softib1 verify /dev/sd?

	"${node[@]}" --logout
	"${node[@]}" -o delete
	kill $iscsid
	rmdir "$portal"
	lun_remove $group
}
