#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's recipes, but for the one in systemd_test.sh. The driver's has --kernel DIR.
# options: host guests=1 timeout=3600 needs=debian thorough
# shellcheck disable=SC2016,SC2317
. "$(dirname "$0")/vm.sh"

verbs_library() {
	recipe "A verbs library"
	exits 0 softib-vm --cpus 1 --up '--netns --strict' --timeout 600 bash -e test.sh
	assert_match "$output" 'rdma-ping-2'
}

kernel_driver() {
	local tree

	tree=$(from_vm 'fetch.get("debug").headers')
	mkdir "$work/driver"
	cd "$work/driver" || return
	cp "$SOFTIB_TOP/selftests/rig/my_driver.c" .
	echo 'obj-m += my_driver.o' >Kbuild
	make -s -C "$tree" M="$PWD" modules
	recipe "A kernel driver"
	touch "$work/before"
	exits 0 softib-vm --cpus 1 --kernel "$tree" --up '--netns --strict-dma' --logs logs \
		--timeout 100 bash -e test.sh
	grep -F "Linux version $(<"$tree/include/config/kernel.release") " logs/kernel.log
	grep 'my_driver: has softib1' logs/kernel.log
	assert_silent find "$tree" -newer "$work/before"
}

cni_plugin() {
	recipe "A CNI plugin"
	exits 0 softib-vm --cpus 1 --root "$(other_root cni containernetworking-plugins)" --up '' \
		--timeout 600 bash -e test.sh
	assert_match "$output" '"name": "net1".* 1 received.*ib0: '
}

check "a verbs library" verbs_library
check "a kernel driver, on a built tree that stays as it was" kernel_driver
check "a CNI plugin" cni_plugin
finish
