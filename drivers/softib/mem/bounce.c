// SPDX-License-Identifier: GPL-2.0
/*
 * The upper half of a DMA address names a window, which holds one mapping.
 * Windows are handed out in rotation, so a stale address stays invalid for two
 * thousand million mappings, and an overrun never reaches a neighbour. Neither a
 * physical nor a kernel virtual address falls in a window.
 */
#include <linux/device.h>
#include <linux/highmem.h>
#include <linux/ratelimit.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "mem/bounce.h"

#define WINDOW_SHIFT	32
#define FIRST_WINDOW	0x00100000
#define LAST_WINDOW	0x7fffffff

/* Addresses keep these low bits, so that lists have no new gaps at any usual MR page size. */
#define KEPT_ALIGNMENT	SZ_1G

#define CALLER_DEPTH	6
#define BOUNCE_GFP	(GFP_ATOMIC | __GFP_NOWARN)

/* Once a mapping is in the xarray, only the contents of its pages change. */
struct bounce_mapping {
	struct rcu_head rcu;
	phys_addr_t phys;
	u32 size;
	enum dma_data_direction dir;
	unsigned int ncallers;
	unsigned long callers[CALLER_DEPTH];
	unsigned int npages;
	struct {
		void *copy;
		struct page *original;
	} pages[];
};

static const char * const direction_names[] = {
	[DMA_BIDIRECTIONAL] = "DMA_BIDIRECTIONAL",
	[DMA_TO_DEVICE] = "DMA_TO_DEVICE",
	[DMA_FROM_DEVICE] = "DMA_FROM_DEVICE",
};

static u32 window_offset(const struct bounce_mapping *map)
{
	return map->phys & (KEPT_ALIGNMENT - 1);
}

/* The result is at least map->size if @addr lies outside the mapping, on either side. */
static u32 mapping_offset(const struct bounce_mapping *map, u64 addr)
{
	return lower_32_bits(addr) - window_offset(map);
}

/* Returns the copy of the byte at @offset, and cuts *@len to its page and to the mapping. */
static void *mapping_bytes(const struct bounce_mapping *map, u32 offset, u32 *len)
{
	u32 position = offset_in_page(map->phys) + offset;

	*len = min3(*len, map->size - offset, (u32)(PAGE_SIZE - offset_in_page(position)));
	return map->pages[position >> PAGE_SHIFT].copy + offset_in_page(position);
}

static void mapping_copy(const struct bounce_mapping *map, u32 offset, u32 size, bool to_cpu)
{
	while (size) {
		u32 position = offset_in_page(map->phys) + offset;
		struct page *page = map->pages[position >> PAGE_SHIFT].original;
		u32 len = size;
		void *copy = mapping_bytes(map, offset, &len);

		if (to_cpu)
			memcpy_to_page(page, offset_in_page(position), copy, len);
		else
			memcpy_from_page(copy, page, offset_in_page(position), len);
		offset += len;
		size -= len;
	}
}

static void mapping_free(struct bounce_mapping *map)
{
	while (map->npages)
		free_page((unsigned long)map->pages[--map->npages].copy);
	kfree(map);
}

static void mapping_free_rcu(struct rcu_head *rcu)
{
	mapping_free(container_of(rcu, struct bounce_mapping, rcu));
}

static struct bounce_mapping *mapping_alloc(struct scatterlist *sg, u32 size)
{
	phys_addr_t phys = sg_phys(sg);
	unsigned int npages = PFN_UP(offset_in_page(phys) + size);
	struct bounce_mapping *map;

	map = kzalloc(struct_size(map, pages, npages), BOUNCE_GFP);
	if (!map)
		return NULL;

	map->phys = phys;
	map->size = size;
	for (; map->npages < npages; map->npages++, phys = PFN_PHYS(PHYS_PFN(phys) + 1)) {
		/* This moves on to the entry that has the first byte of the page. */
		while (map->npages && phys >= sg_phys(sg) + sg->length) {
			const phys_addr_t beyond = phys - (sg_phys(sg) + sg->length);

			sg = sg_next(sg);
			phys = sg_phys(sg) + beyond;
		}
		map->pages[map->npages].original = pfn_to_page(PHYS_PFN(phys));
		map->pages[map->npages].copy = (void *)__get_free_page(BOUNCE_GFP);
		if (!map->pages[map->npages].copy) {
			mapping_free(map);
			return NULL;
		}
	}
	return map;
}

static void mapping_describe(const struct softib_bounce *bounce, const struct bounce_mapping *map,
			     u32 window)
{
	unsigned int i;

	dev_err(bounce->dev, "  %u bytes at %#llx were mapped %s by:\n", map->size,
		(u64)window << WINDOW_SHIFT | window_offset(map), direction_names[map->dir]);
	for (i = 0; i < map->ncallers; i++)
		dev_err(bounce->dev, "    %pB\n", (void *)map->callers[i]);
}

/* @map is what the window of @addr holds, and may be NULL. */
static __printf(5, 6) void report(struct softib_bounce *bounce, enum softib_dma_violation kind,
				  const struct bounce_mapping *map, u64 addr, const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	va_list args;

	atomic_long_inc(&bounce->violations[kind]);
	if (!__ratelimit(&bounce->ratelimit))
		return;

	va_start(args, fmt);
	vaf.va = &args;
	dev_err(bounce->dev, "strict DMA: address %#llx: %pV\n", addr, &vaf);
	va_end(args);
	if (map)
		mapping_describe(bounce, map, upper_32_bits(addr));
}

static bool direction_allows(const struct bounce_mapping *map, enum dma_data_direction dir)
{
	return map->dir == dir || map->dir == DMA_BIDIRECTIONAL;
}

/* Gives the HCA a copy of @sg, whose entries adjoin or meet at page boundaries. */
int softib_bounce_map(struct softib_bounce *bounce, struct scatterlist *sg, size_t size,
		      enum dma_data_direction dir, u64 *addr)
{
	struct bounce_mapping *map;
	unsigned long flags;
	u32 window;
	int err;

	if (size > SOFTIB_BOUNCE_MAX_SIZE)
		return -EINVAL;
	map = mapping_alloc(sg, size);
	if (!map)
		return -ENOMEM;

	map->dir = dir;
#ifdef CONFIG_STACKTRACE
	map->ncallers = stack_trace_save(map->callers, CALLER_DEPTH, 1);
#endif
	/* Every direction copies, as bytes that the HCA does not write must survive the unmap. */
	mapping_copy(map, 0, size, false);

	xa_lock_irqsave(&bounce->mappings, flags);
	err = __xa_alloc_cyclic(&bounce->mappings, &window, map,
				XA_LIMIT(FIRST_WINDOW, LAST_WINDOW), &bounce->next_window,
				BOUNCE_GFP);
	xa_unlock_irqrestore(&bounce->mappings, flags);
	if (err < 0) {
		mapping_free(map);
		return -ENOMEM;
	}

	atomic_long_inc(&bounce->live);
	*addr = (u64)window << WINDOW_SHIFT | window_offset(map);
	return 0;
}

/* Takes out the mapping that starts at @addr, or reports that there is none. */
static struct bounce_mapping *bounce_unpublish(struct softib_bounce *bounce, u64 addr)
{
	u32 window = upper_32_bits(addr);
	struct bounce_mapping *map;
	unsigned long flags;
	bool found, issued;

	xa_lock_irqsave(&bounce->mappings, flags);
	map = xa_load(&bounce->mappings, window);
	found = map && !mapping_offset(map, addr);
	if (found)
		__xa_erase(&bounce->mappings, window);
	issued = window >= FIRST_WINDOW && window < bounce->next_window;
	xa_unlock_irqrestore(&bounce->mappings, flags);

	if (found)
		return map;
	if (!map && issued)
		report(bounce, SOFTIB_DMA_DOUBLE_UNMAP, NULL, addr, "unmapped twice");
	else
		report(bounce, SOFTIB_DMA_WRONG_ADDRESS, map, addr,
		       "unmapped, but no mapping starts there");
	return NULL;
}

/* A wrong @size or @dir is reported, and the mapping then ends as if they were right. */
void softib_bounce_unmap(struct softib_bounce *bounce, u64 addr, size_t size,
			 enum dma_data_direction dir, bool sync)
{
	struct bounce_mapping *map;

	rcu_read_lock();
	map = bounce_unpublish(bounce, addr);
	rcu_read_unlock();
	if (!map)
		return;

	if (size != map->size)
		report(bounce, SOFTIB_DMA_WRONG_SIZE, map, addr, "unmapped as %zu bytes", size);
	if (dir != map->dir)
		report(bounce, SOFTIB_DMA_WRONG_DIRECTION, map, addr, "unmapped as %s",
		       direction_names[dir]);
	if (sync && map->dir != DMA_TO_DEVICE)
		mapping_copy(map, 0, map->size, true);

	atomic_long_dec(&bounce->live);
	call_rcu(&map->rcu, mapping_free_rcu);
}

/* Passes part of a mapping to the CPU or the HCA. A wrong call is reported and copies nothing. */
void softib_bounce_sync(struct softib_bounce *bounce, u64 addr, size_t size,
			enum dma_data_direction dir, bool for_cpu)
{
	const struct bounce_mapping *map;

	rcu_read_lock();
	map = xa_load(&bounce->mappings, upper_32_bits(addr));
	if (!map || mapping_offset(map, addr) > map->size)
		report(bounce, SOFTIB_DMA_WRONG_ADDRESS, map, addr, "synced, but not mapped");
	else if (size > map->size - mapping_offset(map, addr))
		report(bounce, SOFTIB_DMA_WRONG_SIZE, map, addr, "synced as %zu bytes", size);
	else if (!direction_allows(map, dir))
		report(bounce, SOFTIB_DMA_WRONG_DIRECTION, map, addr, "synced as %s",
		       direction_names[dir]);
	else if (dir != (for_cpu ? DMA_TO_DEVICE : DMA_FROM_DEVICE))
		mapping_copy(map, mapping_offset(map, addr), size, for_cpu);
	rcu_read_unlock();
}

/*
 * Returns the memory that the HCA sees at a DMA address, and cuts *@len to what is contiguous. It
 * is valid under RCU. An access that is not allowed is reported, and gets NULL.
 */
void *softib_bounce_translate(struct softib_bounce *bounce, u64 addr, u32 *len, bool write)
{
	const struct bounce_mapping *map = xa_load(&bounce->mappings, upper_32_bits(addr));
	const char *access = write ? "written" : "read";

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "bounce memory used outside RCU");

	if (!map || mapping_offset(map, addr) >= map->size) {
		report(bounce, SOFTIB_DMA_UNMAPPED_ACCESS, map, addr,
		       "%s by the HCA, but not mapped", access);
		return NULL;
	}
	if (!direction_allows(map, write ? DMA_FROM_DEVICE : DMA_TO_DEVICE)) {
		report(bounce, SOFTIB_DMA_WRONG_DIRECTION, map, addr,
		       "%s by the HCA against its direction", access);
		return NULL;
	}
	return mapping_bytes(map, mapping_offset(map, addr), len);
}

void softib_bounce_init(struct softib_bounce *bounce, struct device *dev)
{
	*bounce = (struct softib_bounce) { .dev = dev };
	xa_init_flags(&bounce->mappings, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_IRQ);
	ratelimit_default_init(&bounce->ratelimit);
}

/* Reports and frees the mappings that are left. Nothing is copied, as buffers may be gone. */
void softib_bounce_destroy(struct softib_bounce *bounce)
{
	long left = atomic_long_read(&bounce->live);
	unsigned int described = 0;
	struct bounce_mapping *map;
	unsigned long window;

	if (left)
		dev_err(bounce->dev, "strict DMA: mappings left at removal: %ld\n", left);
	xa_for_each(&bounce->mappings, window, map) {
		if (described++ < DEFAULT_RATELIMIT_BURST)
			mapping_describe(bounce, map, window);
		mapping_free(map);
	}
	xa_destroy(&bounce->mappings);

	/* The module may go next, and mapping_free_rcu() with it. */
	rcu_barrier();
}
