// SPDX-License-Identifier: GPL-2.0
/* sources: drivers/softib/mem/map_sg.c */
#include "sgmap_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_sgmap((struct input) { data, size });
	return 0;
}
