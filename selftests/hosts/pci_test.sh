#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# HCAs on PCI, as Kubernetes' device plugins need them.
# options: timeout=120 cpus=1
# shellcheck disable=SC2317
. "$(dirname "$0")/lib.sh"

# A ConnectX-4 Lx, for which the kernel has a quirk, and pci-stub as the vendor's driver.
appears_on_pci() {
	modprobe pci-stub ids=15b3:1015
	softib up --pci 15b3:1015 --strict-dma
	assert_eq "$(lspci -Dn -d 15b3: | xargs)" \
		"5100:00:00.0 0207: 15b3:1015 5101:00:00.0 0207: 15b3:1015"
	test /sys/class/infiniband/softib1/device -ef $function
	ibv_rc_pingpong -e -d softib1 -n 10 &
	wait_for 30 ibv_rc_pingpong -e -d softib0 -n 10 localhost
}

lstopo_shows_all() {
	assert_match "$(lstopo-no-graphics --of console)" \
		'PCI 5101:00:00.0 \(InfiniBand\)\s+Net "ib1"\s+OpenFabrics "softib1"'
}

# What k8s-rdma-shared-dev-plugin reads, itself and through ghw and rdmamap.
plugin_finds_all() {
	assert_match "$(<$function/modalias)" '^pci:v000015B3d00001015sv.*bc02sc07i00$'
	assert_eq "$(cat $function/{vendor,device,class} | xargs)" "0x15b3 0x1015 0x020700"
	[ ! -d /sys/devices/system/node ] || assert_eq "$(<$function/numa_node)" -1
	assert_eq "$(basename "$(readlink $function/driver)")" softib
	assert_eq "$(cd $function && echo {net,infiniband,infiniband_verbs,infiniband_mad}/*)" \
		"net/ib1 infiniband/softib1 infiniband_verbs/uverbs1 infiniband_mad/issm1 infiniband_mad/umad1"
	assert_eq "$(readlink /sys/class/net/ib1/device)" ../../../5101:00:00.0
	assert_eq "$(cat /sys/class/infiniband_{verbs/uverbs1,mad/{umad,issm}1}/ibdev | uniq)" softib1
	test -c /dev/infiniband/rdma_cm
	ip link show ib1 | grep link/infiniband
}

stays_ours() {
	assert_fails tee /sys/bus/pci/drivers/pci-stub/bind <<<5101:00:00.0
	assert_fails test -e $function/remove
	echo 1 >/sys/bus/pci/rescan
	softib node softib1 off
	assert_fails test -e $function
	softib node softib1 on
	plugin_finds_all
	softib down
	assert_silent lspci -d 15b3:
	assert_fails test -e /sys/class/pci_bus/5100:00
}

fails_and_returns() {
	softib inject softib1 fail create_cq
	fails_with 'create CQ' ibv_rc_pingpong -d softib1
	softib inject softib1 event device_fatal
	assert_eq "$(shown '.nodes[2].power')" '"failed"'
	softib node softib1 on
	softib wait
	all_ports_active
}

function=/sys/bus/pci/devices/5101:00:00.0
require "--pci: lspci shows each HCA" appears_on_pci
check "sysfs has all that Kubernetes' device plugin reads" plugin_finds_all
check "lstopo shows each HCA" lstopo_shows_all
check "an injected failure, and a fatal error" fails_and_returns
check "no real driver binds, and it goes away cleanly" stays_ours
check "the checkers have found nothing" assert_checkers_clean
finish
