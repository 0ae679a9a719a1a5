// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/softib/verbs/wqe.c drivers/softib/queue/work.c */
#include "wqe_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_send_wqe((struct input) { data, size });
	check_recv_wqe((struct input) { data, size });
	return 0;
}
