/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header. */
#ifndef SOFTIB_SHIM_KTIME_H
#define SOFTIB_SHIM_KTIME_H

#include <linux/list.h>

typedef s64 ktime_t;
typedef unsigned int gfp_t;

#endif
