/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This is an HCA's DMA address space under strict DMA. Each mapping has a private
 * copy of its buffer, and that copy is all that the HCA can reach.
 */
#ifndef SOFTIB_MEM_BOUNCE_H
#define SOFTIB_MEM_BOUNCE_H

#include <linux/atomic.h>
#include <linux/dma-direction.h>
#include <linux/ratelimit_types.h>
#include <linux/sizes.h>
#include <linux/types.h>
#include <linux/xarray.h>

struct scatterlist;

#define SOFTIB_BOUNCE_MAX_SIZE	SZ_64M

enum softib_dma_violation {
	SOFTIB_DMA_UNMAPPED_ACCESS,
	SOFTIB_DMA_DOUBLE_UNMAP,
	SOFTIB_DMA_WRONG_ADDRESS,
	SOFTIB_DMA_WRONG_SIZE,
	SOFTIB_DMA_WRONG_DIRECTION,
	SOFTIB_DMA_VIOLATIONS
};

/**
 * struct softib_bounce - a DMA address space
 * @dev: the device that reports name
 * @mappings: the live mappings, by window
 * @next_window: where the search for a free window starts; under the xarray's lock
 * @live: the number of @mappings
 * @violations: counts, by enum softib_dma_violation
 * @ratelimit: bounds the reports
 */
struct softib_bounce {
	struct device *dev;
	struct xarray mappings;
	u32 next_window;
	atomic_long_t live;
	atomic_long_t violations[SOFTIB_DMA_VIOLATIONS];
	struct ratelimit_state ratelimit;
};

void softib_bounce_init(struct softib_bounce *bounce, struct device *dev);
void softib_bounce_destroy(struct softib_bounce *bounce);

/* The DMA API calls these, in any context. */
int softib_bounce_map(struct softib_bounce *bounce, struct scatterlist *sg, size_t size,
		      enum dma_data_direction dir, u64 *addr);
void softib_bounce_unmap(struct softib_bounce *bounce, u64 addr, size_t size,
			 enum dma_data_direction dir, bool sync);
void softib_bounce_sync(struct softib_bounce *bounce, u64 addr, size_t size,
			enum dma_data_direction dir, bool for_cpu);

/* The transport calls this. */
void *softib_bounce_translate(struct softib_bounce *bounce, u64 addr, u32 *len, bool write);

#endif /* SOFTIB_MEM_BOUNCE_H */
