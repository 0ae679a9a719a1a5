#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The configfs interface does what Documentation/ABI/configfs-softib says.
# options: timeout=180
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/configfs.sh"

# refused FILE VALUE STRERROR REASON: the write fails, says why, and leaves the fabric as it was.
refused() {
	local before

	before=$(<$root/topology)
	if echo "$2" 2>"$TMPDIR/stderr" >"$root/$1"; then
		fail "$1 took '$2'"
	fi
	assert_match "$(<"$TMPDIR/stderr")" "$3"
	assert_match "$(<$root/error)" "$4"
	assert_eq "$(<$root/topology)" "$before"
}

default_fabric() {
	load_module softib hcas=3
	assert_eq "$(grep -acvE '^(node|port|cable) [[:print:]]+$' $root/topology || true)" 0
	has "node sw0" ports=36
	has "node softib2" device=softib2
	has "cable softib2:1 sw0:3" state=init
	assert_fails rmdir $root/default/softib2
	echo 0 >$root/default/softib2/live
	[ ! -e /sys/class/infiniband/softib2 ]
	assert_fails record "cable softib2:1"
	rmmod softib
	assert_fails load_module softib hcas=255
}

# Runs the manual's own lines.
manual_example() {
	load_module softib hcas=0
	assert_silent cat $root/topology
	eval "$(sed -n '/^\t\t  cd \/sys/,/^$/p' "$SOFTIB_TOP/Documentation/ABI/configfs-softib")"
	assert_eq "$(<lab/bob/device)" softib1
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/rate)" "200 Gb/sec (4X HDR)"
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/state)" "2: INIT"
	assert_fails rmmod softib
}

identity() {
	local hca=/sys/class/infiniband/mine

	add_node lab/full ports=2 guid=0xabc0 system_guid=0xdef0 vendor_id=0x2c9 device_id=010 \
		"description=50% é" "address=2 0xabc9 12 2"
	echo mine >$root/lab/full/device
	has "node full" device_id=0xa
	has "node full" description=50%25%20%C3%A9
	has "port full:1" guid=0x000000000000abc1
	assert_eq "$(<$hca/node_guid) $(<$hca/sys_image_guid)" \
		"0000:0000:0000:abc0 0000:0000:0000:def0"
	assert_eq "$(port_guid mine 2) $(port_lid mine 2) $(<$hca/ports/2/lid_mask_count)" \
		"0x000000000000abc9 12 2"
	echo -n renamed >$hca/node_desc
	assert_eq "$(<$root/lab/full/description)" renamed
	echo >$root/lab/full/device
	[ ! -e $hca ]
}

bad_identities() {
	mkdir -p $root/lab/new $root/other/leaf
	refused lab/new/type hub Invalid "ca, switch or router"
	refused lab/new/ports 255 Invalid "1 to 254"
	refused lab/new/ports -1 Invalid "1 to 254"
	refused lab/new/guid 0 Invalid guid
	refused lab/new/vendor_id 0x1000000 Invalid 16777215
	refused lab/new/description "$(printf %065d 0)" Invalid "64 bytes"
	refused lab/new/description "$(printf %01100d 0)" Invalid "1024 bytes"
	refused lab/new/address "2 5" Invalid "not an end port"
	refused lab/new/address "1 5 49152" Invalid LID
	refused lab/new/address "1 5 3 1" Invalid "does not suit"
	refused lab/new/address 1 Invalid "expected PORT GUID"
	refused lab/new/connect "1 leaf:3" "No such device" "not live"
	refused lab/leaf/ports 9 busy "identity is fixed"
	refused other/leaf/live 1 exists "named leaf"
	echo 0xabc0 >$root/lab/new/guid
	refused lab/new/live 1 exists "GUID of full"
	assert_fails mkdir "$root/lab/a b" "$root/lab/a:b" "$root/$(printf %0128d 0)" \
		$root/lab/leaf/{0,9,01,+1,x}
	assert_eq "$(echo $root/*/ $root/lab/a*/ $root/lab/leaf/*/)" \
		"$root/lab/ $root/other/ $root/lab/alice/ $root/lab/leaf/*/"
}

bad_cables() {
	refused lab/leaf/connect "3 nobody:1" "No such file" nobody
	refused lab/leaf/connect "3 leaf:9" Invalid "ports 1 to 8"
	refused lab/leaf/connect "0 leaf:3" Invalid "ports 1 to 8"
	refused lab/leaf/connect "3 leaf" Invalid NODE:PORT
	refused lab/leaf/connect "3 leaf:3" Invalid itself
	refused lab/leaf/connect "3 bob:1" busy "bob:1 already"
	refused lab/leaf/connect "1 full:1" busy "leaf:1 already"
	refused lab/leaf/connect "3 leaf:4 4xGDR" Invalid rate
	refused lab/leaf/connect "3 leaf:4 4xEDR more" Invalid expected
	refused lab/leaf/connect "3 udp 127.0.0.1:1" Invalid expected
	refused lab/leaf/connect "3 udp 127.0.0.1:0 127.0.0.1:1" Invalid "an address is"
	refused lab/leaf/connect "3 udp [::1:1 [::1]:2" Invalid "an address is"
	refused lab/leaf/connect "3 udp 127.0.0.1:1 [::1]:2" Invalid IPv6
	refused lab/leaf/connect "3 udp 127.0.0.1:1 0.0.0.0:2" Invalid "one host"
	refused lab/leaf/disconnect 3 "not connected" "no cable"
	mkdir $root/lab/leaf/{1,3}
	refused lab/leaf/3/drop 1 "not connected" "no cable"
	refused lab/leaf/1/drop 1000001 Invalid 1000000
	refused lab/leaf/1/delay 60000001 Invalid 60000000
	refused lab/leaf/1/link sideways Invalid "up or down"
}

bad_devices() {
	refused lab/leaf/device x Invalid "not a CA"
	refused lab/bob/device x busy "attached as softib1"
	refused lab/bob/strict_dma 1 busy attached
	refused lab/full/device softib0 . "cannot register"
	refused lab/full/device "a%s" Invalid "device name"
	refused lab/full/device "a%d%d" Invalid "device name"
	refused lab/full/device ../a Invalid "device name"
}

settings_belong_to_the_cable() {
	set_cable lab/alice/1 drop=5 link=down
	rmdir $root/lab/alice/1
	assert_eq "$(<$root/lab/leaf/1/drop) $(<$root/lab/leaf/1/link)" "5 down"
	assert_eq "$(</sys/class/infiniband/softib0/ports/1/state)" "1: DOWN"
	echo 1 >$root/lab/leaf/disconnect
	echo "1 alice:1" >$root/lab/leaf/connect
	assert_eq "$(<$root/lab/leaf/1/drop) $(<$root/lab/leaf/1/link)" "0 up"
	has "cable leaf:1 alice:1" state=init
}

# traits DEVICE: whether it is strict, and two of its limits.
traits() {
	[ ! -e "/sys/class/infiniband/$1/device/strict_dma" ] || echo -n "strict "
	ibv_devinfo -v -d "$1" | sed -nE 's/^\s*(max_qp|max_mtu):\s+([0-9]+).*/\2/p' | xargs
}

power_cycles_keep_each_hca_as_it_was_attached() {
	echo 7 >$root/strict
	echo "max_qp=99 max_mtu=1024" >$root/limits
	echo special >$root/lab/full/device
	echo off | tee $root/lab/{bob,full}/power
	echo on >$root/lab/bob/power
	echo 0 >$root/strict
	echo >$root/limits
	echo on >$root/lab/full/power
	assert_eq "$(traits softib1)" "65536 4096"
	assert_eq "$(traits special)" "strict 99 1024 1024"
	refused lab/full/power failed Invalid "on, off or hang"

	echo >$root/lab/full/device
	echo special >$root/lab/full/device
	assert_eq "$(traits special)" "65536 4096 4096"
}

removal() {
	rmdir $root/lab/leaf/{1,3} $root/lab/leaf
	assert_eq "$(</sys/class/infiniband/softib1/ports/1/state)" "1: DOWN"
	assert_fails record cable
	remove_group lab
	remove_group other
	assert_silent cat $root/topology
	assert_silent ls /sys/class/infiniband
	rmmod softib
}

check "the default fabric follows hcas, takes changes and unloads" default_fabric
require "the manual's example builds a fabric" manual_example
check "a node's identity reaches its device" identity
check "bad identities and names are refused, with a reason" bad_identities
check "bad cables and faults are refused, with a reason" bad_cables
check "bad attachments are refused, with a reason" bad_devices
check "settings belong to the cable, and go with it" settings_belong_to_the_cable
check "an HCA keeps its own strict mode and limits through a power cycle" \
	power_cycles_keep_each_hca_as_it_was_attached
check "removing nodes unplugs and detaches them" removal
finish
