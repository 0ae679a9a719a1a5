/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an adapter's limits from the output of "ibv_devinfo -v". */
#ifndef SOFTIB_TOPOLOGY_DEVINFO_H
#define SOFTIB_TOPOLOGY_DEVINFO_H

#include <stddef.h>
#include <stdint.h>

#include "diag.h"

#define LIMITS_TEXT_MAX	1000

int devinfo_parse(char limits[LIMITS_TEXT_MAX], const uint8_t *data, size_t size,
		  struct diag *diag);

#endif
