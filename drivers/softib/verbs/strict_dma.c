// SPDX-License-Identifier: GPL-2.0
/* Strict DMA serves the DMA API of an HCA's parent device from bounce buffers. */

#include <linux/dma-map-ops.h>
#include <linux/slab.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <softib/compat.h>

#include "mem/bounce.h"
#include "verbs/hca.h"

/* User memory gets DMA addresses that lie in no bounce window and that the HCA never uses. */
#define USER_TAG_MASK	GENMASK_ULL(63, 56)
#define USER_TAG	BIT_ULL(63)

/**
 * struct strict_dma - the state behind one device's DMA API, kept as its driver data
 * @bounce: the address space
 * @merge: whether a list comes back with fewer entries, as from an IOMMU
 * @fail_every: if not 0, every such mapping call fails
 * @calls: mapping calls since @fail_every was set
 * @failed: how many were made to fail
 * @pinners_lock: protects @pinners
 * @pinners: the tasks now in ib_umem_get_va()
 */
struct strict_dma {
	struct softib_bounce bounce;
	bool merge;
	unsigned int fail_every;
	atomic_t calls;
	atomic_long_t failed;
	spinlock_t pinners_lock; /* taken in process context only */
	struct list_head pinners;
};

struct pinner {
	struct list_head link;
	const struct task_struct *task;
};

static struct strict_dma *strict_of(struct device *dev)
{
	return dev_get_drvdata(dev);
}

static bool inject_failure(struct strict_dma *strict)
{
	unsigned int every = READ_ONCE(strict->fail_every);

	if (!every || (unsigned int)atomic_inc_return(&strict->calls) % every)
		return false;
	atomic_long_inc(&strict->failed);
	return true;
}

static dma_addr_t strict_map_phys(struct device *dev, phys_addr_t phys, size_t size,
				  enum dma_data_direction dir, unsigned long attrs)
{
	struct strict_dma *strict = strict_of(dev);
	struct scatterlist sg;
	u64 addr;

	/* Another device's registers cannot be copied. */
	if (!pfn_valid(PHYS_PFN(phys)) || inject_failure(strict))
		return DMA_MAPPING_ERROR;
	sg_init_table(&sg, 1);
	sg_set_page(&sg, pfn_to_page(PHYS_PFN(phys)), size, offset_in_page(phys));
	return softib_bounce_map(&strict->bounce, &sg, size, dir, &addr) ? DMA_MAPPING_ERROR : addr;
}

SOFTIB_DEFINE_MAP_PHYS(strict_map_phys)

static void strict_unmap_phys(struct device *dev, dma_addr_t addr, size_t size,
			      enum dma_data_direction dir, unsigned long attrs)
{
	softib_bounce_unmap(&strict_of(dev)->bounce, addr, size, dir,
			    !(attrs & DMA_ATTR_SKIP_CPU_SYNC));
}

/**
 * struct run - the entries of a list that share one mapping
 * @first: the first of them
 * @dma: the entry that holds the mapping's address
 * @next: the entry after them
 * @left: the list's entries from there on
 * @size: their bytes
 */
struct run {
	struct scatterlist *first, *dma, *next;
	int left;
	size_t size;
};

/* Entries that adjoin in memory must still adjoin for the HCA. An IOMMU also joins whole pages. */
static bool run_takes(const struct strict_dma *strict, const struct run *run, phys_addr_t end)
{
	const phys_addr_t start = sg_phys(run->next);

	return run->size + run->next->length <= SOFTIB_BOUNCE_MAX_SIZE &&
	       (start == end || (strict->merge && PAGE_ALIGNED(start | end)));
}

static bool run_advance(const struct strict_dma *strict, struct run *run)
{
	phys_addr_t end;

	if (!run->next || run->left <= 0)
		return false;
	run->dma = strict->merge && run->dma ? sg_next(run->dma) : run->next;
	run->first = run->next;
	run->size = 0;
	do {
		run->size += run->next->length;
		end = sg_phys(run->next) + run->next->length;
		run->next = sg_next(run->next);
	} while (--run->left && run->next && run_takes(strict, run, end));
	return true;
}

static void strict_unmap_sg(struct device *dev, struct scatterlist *sgl, int nents,
			    enum dma_data_direction dir, unsigned long attrs)
{
	struct run run = { .next = sgl, .left = nents };

	if ((sg_dma_address(sgl) & USER_TAG_MASK) == USER_TAG)
		return;
	while (run_advance(strict_of(dev), &run))
		strict_unmap_phys(dev, sg_dma_address(run.dma), run.size, dir, attrs);
}

/*
 * A task that pins user memory may also map I/O buffers, while it reclaims memory. Only its call
 * for the user memory has this attribute.
 */
static bool is_user_memory(struct strict_dma *strict, unsigned long attrs)
{
	const struct pinner *pinner;
	bool found = false;

	if (!(attrs & DMA_ATTR_WEAK_ORDERING) || !in_task())
		return false;

	spin_lock(&strict->pinners_lock);
	list_for_each_entry(pinner, &strict->pinners, link)
		found |= pinner->task == current;
	spin_unlock(&strict->pinners_lock);
	return found;
}

static int map_user_sg(struct scatterlist *sgl, int nents)
{
	struct scatterlist *sg;
	int i;

	for_each_sg(sgl, sg, nents, i) {
		sg_dma_address(sg) = USER_TAG | sg_phys(sg);
		sg_dma_len(sg) = sg->length;
	}
	return nents;
}

static void run_publish(const struct strict_dma *strict, const struct run *run, u64 addr)
{
	struct scatterlist *sg;
	size_t offset = 0;

	for (sg = run->first; sg != run->next; offset += sg->length, sg = sg_next(sg)) {
		sg_dma_address(sg) = strict->merge ? DMA_MAPPING_ERROR : addr + offset;
		sg_dma_len(sg) = strict->merge ? 0 : sg->length;
	}
	if (strict->merge) {
		sg_dma_address(run->dma) = addr;
		sg_dma_len(run->dma) = run->size;
	}
}

static int strict_map_sg(struct device *dev, struct scatterlist *sgl, int nents,
			 enum dma_data_direction dir, unsigned long attrs)
{
	struct run run = { .next = sgl, .left = nents };
	struct strict_dma *strict = strict_of(dev);
	int runs, done = 0, err;
	u64 addr;

	if (is_user_memory(strict, attrs))
		return map_user_sg(sgl, nents);
	if (inject_failure(strict))
		return -ENOMEM;

	for (runs = 0; run_advance(strict, &run); runs++) {
		err = softib_bounce_map(&strict->bounce, run.first, run.size, dir, &addr);
		if (err) {
			strict_unmap_sg(dev, sgl, done, dir, DMA_ATTR_SKIP_CPU_SYNC);
			return err;
		}
		run_publish(strict, &run, addr);
		done = nents - run.left;
	}
	return strict->merge ? runs : nents;
}

static void strict_sync_single_for_cpu(struct device *dev, dma_addr_t addr, size_t size,
				       enum dma_data_direction dir)
{
	softib_bounce_sync(&strict_of(dev)->bounce, addr, size, dir, true);
}

static void strict_sync_single_for_device(struct device *dev, dma_addr_t addr, size_t size,
					  enum dma_data_direction dir)
{
	softib_bounce_sync(&strict_of(dev)->bounce, addr, size, dir, false);
}

static void strict_sync_sg_for_cpu(struct device *dev, struct scatterlist *sgl, int nents,
				   enum dma_data_direction dir)
{
	struct run run = { .next = sgl, .left = nents };

	while (run_advance(strict_of(dev), &run))
		strict_sync_single_for_cpu(dev, sg_dma_address(run.dma), run.size, dir);
}

static void strict_sync_sg_for_device(struct device *dev, struct scatterlist *sgl, int nents,
				      enum dma_data_direction dir)
{
	struct run run = { .next = sgl, .left = nents };

	while (run_advance(strict_of(dev), &run))
		strict_sync_single_for_device(dev, sg_dma_address(run.dma), run.size, dir);
}

static size_t strict_max_mapping_size(struct device *dev)
{
	return SOFTIB_BOUNCE_MAX_SIZE;
}

static const struct dma_map_ops strict_ops = {
	SOFTIB_MAP_PHYS_OPS(strict_map_phys, strict_unmap_phys),
	.map_sg = strict_map_sg,
	.unmap_sg = strict_unmap_sg,
	.sync_single_for_cpu = strict_sync_single_for_cpu,
	.sync_single_for_device = strict_sync_single_for_device,
	.sync_sg_for_cpu = strict_sync_sg_for_cpu,
	.sync_sg_for_device = strict_sync_sg_for_device,
	.max_mapping_size = strict_max_mapping_size,
};

struct counter_attribute {
	struct device_attribute attr;
	size_t offset;
};

static ssize_t counter_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	size_t offset = container_of(attr, struct counter_attribute, attr)->offset;

	return sysfs_emit(buf, "%ld\n", atomic_long_read((void *)strict_of(dev) + offset));
}

#define COUNTER_ATTR(name, member)				\
	static struct counter_attribute counter_##name = {	\
		__ATTR(name, 0444, counter_show, NULL),		\
		offsetof(struct strict_dma, member)		\
	}

COUNTER_ATTR(mappings, bounce.live);
COUNTER_ATTR(failed, failed);
COUNTER_ATTR(unmapped_access, bounce.violations[SOFTIB_DMA_UNMAPPED_ACCESS]);
COUNTER_ATTR(double_unmap, bounce.violations[SOFTIB_DMA_DOUBLE_UNMAP]);
COUNTER_ATTR(wrong_address, bounce.violations[SOFTIB_DMA_WRONG_ADDRESS]);
COUNTER_ATTR(wrong_size, bounce.violations[SOFTIB_DMA_WRONG_SIZE]);
COUNTER_ATTR(wrong_direction, bounce.violations[SOFTIB_DMA_WRONG_DIRECTION]);

static ssize_t violations_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	long sum = 0;
	int kind;

	for (kind = 0; kind < SOFTIB_DMA_VIOLATIONS; kind++)
		sum += atomic_long_read(&strict_of(dev)->bounce.violations[kind]);
	return sysfs_emit(buf, "%ld\n", sum);
}
static DEVICE_ATTR_RO(violations);

static ssize_t fail_every_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(strict_of(dev)->fail_every));
}

static ssize_t fail_every_store(struct device *dev, struct device_attribute *attr,
				const char *buf, size_t count)
{
	struct strict_dma *strict = strict_of(dev);
	unsigned int every;
	int err;

	err = kstrtouint(buf, 0, &every);
	if (err)
		return err;

	atomic_set(&strict->calls, 0);
	WRITE_ONCE(strict->fail_every, every);
	return count;
}
static DEVICE_ATTR_RW(fail_every);

static struct attribute *strict_attrs[] = {
	&counter_mappings.attr.attr,
	&dev_attr_violations.attr,
	&counter_unmapped_access.attr.attr,
	&counter_double_unmap.attr.attr,
	&counter_wrong_address.attr.attr,
	&counter_wrong_size.attr.attr,
	&counter_wrong_direction.attr.attr,
	&dev_attr_fail_every.attr,
	&counter_failed.attr.attr,
	NULL
};

static const struct attribute_group strict_group = {
	.name = "strict_dma",
	.attrs = strict_attrs,
};

static int take_over(struct device *parent)
{
	int err;

	/* The operations come first, since setting the mask decides from them about syncs. */
	set_dma_ops(parent, &strict_ops);
	if (get_dma_ops(parent) != &strict_ops || sizeof(dma_addr_t) < sizeof(u64)) {
		dev_err(parent,
			"strict DMA needs a kernel with 64-bit DMA addresses and dma_map_ops\n");
		return -EOPNOTSUPP;
	}

	/* The core maps user memory only for a coherent device. Ours is the CPU itself. */
	dev_set_dma_coherent(parent);
	err = dma_coerce_mask_and_coherent(parent, DMA_BIT_MASK(64));
	if (err)
		return err;
	dma_set_max_seg_size(parent, SOFTIB_BOUNCE_MAX_SIZE);
	return sysfs_create_group(&parent->kobj, &strict_group);
}

static void hand_back(struct device *parent)
{
	set_dma_ops(parent, NULL);
	dev_set_drvdata(parent, NULL);
}

/* @parent's driver data must be free. Returns the HCA's view of the mappings, or an ERR_PTR(). */
struct softib_bounce *softib_strict_dma_enable(struct device *parent, bool merge)
{
	struct strict_dma *strict;
	int err;

	strict = kzalloc(sizeof(*strict), GFP_KERNEL);
	if (!strict)
		return ERR_PTR(-ENOMEM);

	softib_bounce_init(&strict->bounce, parent);
	strict->merge = merge;
	spin_lock_init(&strict->pinners_lock);
	INIT_LIST_HEAD(&strict->pinners);

	dev_set_drvdata(parent, strict);
	err = take_over(parent);
	if (err) {
		hand_back(parent);
		kfree(strict);
		return ERR_PTR(err);
	}
	return &strict->bounce;
}

/* Reports what is still mapped. The IB device must be unregistered, and its parent not yet. */
void softib_strict_dma_disable(struct softib_bounce *bounce)
{
	if (!bounce)
		return;

	sysfs_remove_group(&bounce->dev->kobj, &strict_group);
	hand_back(bounce->dev);
	softib_bounce_destroy(bounce);
	kfree(container_of(bounce, struct strict_dma, bounce));
}

/*
 * This is ib_umem_get_va() without bouncing, since applications never sync, and the unmap would
 * overwrite their pages with a stale copy. The HCA may use the pages, but not their DMA addresses.
 */
struct ib_umem *softib_strict_dma_umem_get(struct softib_bounce *bounce, struct ib_device *ibdev,
					   unsigned long addr, size_t size, int access)
{
	struct pinner self = { .task = current };
	struct strict_dma *strict;
	struct ib_umem *umem;

	if (!bounce)
		return ib_umem_get_va(ibdev, addr, size, access);

	strict = container_of(bounce, struct strict_dma, bounce);
	spin_lock(&strict->pinners_lock);
	list_add(&self.link, &strict->pinners);
	spin_unlock(&strict->pinners_lock);

	umem = ib_umem_get_va(ibdev, addr, size, access | IB_ACCESS_RELAXED_ORDERING);

	spin_lock(&strict->pinners_lock);
	list_del(&self.link);
	spin_unlock(&strict->pinners_lock);
	return umem;
}
