// SPDX-License-Identifier: GPL-2.0
#include "link/cable.h"
#include "link/packet.h"
#include "proto/crc.h"

struct workqueue_struct *softib_fabric_wq;

int softib_cables_init(void)
{
	int err = softib_packet_init();

	if (err)
		return err;
	softib_crc_init();
	softib_fabric_wq = alloc_workqueue("softib_fabric", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (softib_fabric_wq)
		return 0;
	softib_packet_exit();
	return -ENOMEM;
}

void softib_cables_exit(void)
{
	destroy_workqueue(softib_fabric_wq);
	softib_packet_exit();
}
