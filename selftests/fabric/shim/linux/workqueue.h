/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header, for what only points to its types. */
#ifndef SOFTIB_SHIM_WORKQUEUE_H
#define SOFTIB_SHIM_WORKQUEUE_H

#include <linux/atomic.h>

struct workqueue_struct;

#endif
