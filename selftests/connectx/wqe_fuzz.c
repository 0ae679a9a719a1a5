// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/connectx/wqe.c drivers/softib/queue/work.c */
#include "wqe_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_send((struct input) { data, size });
	check_receive((struct input) { data, size });
	return 0;
}
