/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header. */
#ifndef SOFTIB_SHIM_SLAB_H
#define SOFTIB_SHIM_SLAB_H

#include <linux/types.h>

/* Weak, so that each file may define it. While it is set, every allocation fails. */
bool shim_out_of_memory __attribute__((weak));

#define kcalloc(count, size, gfp)	(shim_out_of_memory ? NULL : calloc(count, size))
#define kmalloc(size, gfp)		(shim_out_of_memory ? NULL : malloc(size))
#define kzalloc(size, gfp)		kcalloc(1, size, gfp)
#define kvzalloc(size, gfp)		kcalloc(1, size, gfp)
#define kfree				free
#define kvfree				free
/* The nodes' is the only one. */
#define kmem_cache_zalloc(cache, gfp)	kzalloc(SOFTIB_CACHED_NODE_BYTES, gfp)
#define kmem_cache_free(cache, object)	free(object)

#endif
