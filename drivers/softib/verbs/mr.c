// SPDX-License-Identifier: GPL-2.0
/* This file has memory windows, and regions: of user pages, of all DMA addresses, and fast ones. */

#include <linux/scatterlist.h>
#include <linux/sched/mm.h>
#include <rdma/ib_umem.h>
#include <softib/compat.h>

#include "mem/map_sg.h"
#include "verbs/hca.h"
#include "verbs/ring.h"

#define USER_ACCESS	(IB_ACCESS_LOCAL_WRITE | SOFTIB_ACCESS_REMOTE | IB_ACCESS_MW_BIND | \
			 IB_ZERO_BASED | IB_ACCESS_HUGETLB | IB_ACCESS_ON_DEMAND | \
			 IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_OPTIONAL)

static_assert(IB_ZERO_BASED == SOFTIB_ACCESS_ZERO_BASED);
static_assert(IB_ACCESS_FLUSH_GLOBAL == SOFTIB_ACCESS_FLUSH_GLOBAL);
static_assert(IB_ACCESS_RELAXED_ORDERING == SOFTIB_ACCESS_RELAXED_ORDERING);

struct softib_mr {
	struct ib_mr ibmr;
	struct softib_key *key;
	struct ib_umem *umem;
	struct mm_struct *mm;	/* of an on-demand region */
	u64 *pages;
	u32 max_pages;		/* of a fast region, which has two lists of that length */
};

struct softib_mw {
	struct ib_mw ibmw;
	struct softib_key *key;
};

static struct softib_mr *to_softib_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct softib_mr, ibmr);
}

static void free_mr(struct softib_mr *mr)
{
	softib_object_drop(mr->ibmr.device, SOFTIB_MRS);
	ib_umem_release(mr->umem);
	if (mr->mm)
		mmdrop(mr->mm);
	kvfree(mr->pages);
	kfree(mr->key);
	kfree(mr);
}

static struct softib_mr *new_mr(struct ib_pd *pd, enum softib_key_kind kind)
{
	struct softib_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	int err = mr ? softib_object_add(pd->device, SOFTIB_MRS) : -ENOMEM;

	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.device = pd->device;
	mr->key = softib_key_alloc(kind, pd);
	if (!mr->key) {
		free_mr(mr);
		return ERR_PTR(-ENOMEM);
	}
	return mr;
}

/* Makes @mr usable, or frees it if that fails or @err says that something already has. */
static struct ib_mr *finish_mr(struct softib_mr *mr, int err)
{
	if (!err)
		err = softib_key_publish(&softib_transport_of(mr->ibmr.device)->keys, mr->key);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->key->value;
	mr->ibmr.rkey = mr->key->value;
	return &mr->ibmr;
}

/* Here a DMA address is a kernel address, so no peer gets a key to all of them. */
static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct softib_mr *mr;

	if (access & SOFTIB_ACCESS_REMOTE)
		return ERR_PTR(softib_refuse(pd->device, -EOPNOTSUPP, "there is no global rkey"));

	mr = new_mr(pd, SOFTIB_KEY_DMA);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->key->access = access;
	mr->key->length = U64_MAX;
	return finish_mr(mr, 0);
}

/* A software device depends on !HIGHMEM, so every pinned page has a kernel address. */
static int pin_pages(struct softib_mr *mr, u64 start, u64 length, int access)
{
	struct ib_device *ibdev = mr->ibmr.device;
	struct sg_page_iter iter;
	struct ib_umem *umem;
	size_t count = 0;

	softib_user_rings_make_room(PFN_UP(offset_in_page(start) + length));
	umem = softib_strict_dma_umem_get(softib_transport_of(ibdev)->keys.bounce, ibdev, start,
					  length, access);
	if (IS_ERR(umem))
		return softib_refuse(ibdev, PTR_ERR(umem),
				     "cannot pin %llu bytes at %#llx: %pe; is memlock enough?",
				     length, start, umem);
	mr->umem = umem;

	mr->pages = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*mr->pages),
				   GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!mr->pages)
		return -ENOMEM;

	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[count++] = (uintptr_t)page_address(sg_page_iter_page(&iter));

	mr->key->pages = mr->pages;
	mr->key->page_shift = PAGE_SHIFT;
	mr->key->offset = ib_umem_offset(umem);
	return 0;
}

/* An implicit region is all of the address space. */
static int check_user_region(struct ib_device *ibdev, u64 start, u64 length, u64 iova, int access)
{
	const struct softib_size size = { "a region's length", length, SOFTIB_LIMIT_MR_SIZE };

	if (access & ~USER_ACCESS)
		return softib_refuse(ibdev, -EOPNOTSUPP, "no region has the access flags %#x",
				     (u32)(access & ~USER_ACCESS));
	if (!length || iova + (length - 1) < iova || start + (length - 1) < start)
		return softib_refuse(ibdev, -EINVAL,
				     "%llu bytes at %#llx, iova %#llx, are no range",
				     length, start, iova);
	if (access & IB_ACCESS_ON_DEMAND && !start && length == SIZE_MAX &&
	    ibdev->attrs.odp_caps.general_caps & IB_ODP_SUPPORT_IMPLICIT)
		return 0;
	if (access & IB_ACCESS_ON_DEMAND && start + (length - 1) >= TASK_SIZE_MAX)
		return softib_refuse(ibdev, -EINVAL, "the region leaves the address space");
	return softib_check_sizes(ibdev, &size, 1);
}

static void page_on_demand(struct softib_mr *mr, u64 start)
{
	mr->mm = current->mm;
	mmgrab(mr->mm);
	mr->key->mm = mr->mm;
	mr->key->offset = start;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 SOFTIB_REG_MR_ARGS)
{
	int err = check_user_region(pd->device, start, length, iova, access);
	struct softib_mr *mr;

	if (err)
		return ERR_PTR(err);

	mr = new_mr(pd, SOFTIB_KEY_USER);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->key->access = access;
	mr->key->iova = access & IB_ZERO_BASED ? 0 : iova;
	mr->key->length = length;
	if (access & IB_ACCESS_ON_DEMAND)
		page_on_demand(mr, start);
	else
		err = pin_pages(mr, start, length, access);
	return finish_mr(mr, err);
}

/* A page may be slow to come, so the key is let go before the faults are taken. */
static int advise_range(struct ib_pd *pd, const struct ib_sge *sge,
			enum ib_uverbs_advise_mr_advice advice)
{
	const bool write = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE;
	struct softib_key_user user = { .keys = &softib_transport_of(pd->device)->keys };
	const struct softib_sge range = { sge->addr, sge->length, sge->lkey };
	struct mm_struct *mm;
	int err = 0;
	u64 addr;

	if (softib_key_hold(&user, pd, &range, write ? SOFTIB_ACCESS_LOCAL_WRITE : 0))
		return -EFAULT;
	mm = user.held->mm;
	addr = softib_key_position(user.held, range.addr);
	if (mm)
		mmgrab(mm);
	softib_key_release(&user);
	if (!mm)
		return softib_refuse(pd->device, -EINVAL, "key %#x is not on demand", range.key);

	if (advice != IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		err = softib_pages_prefetch(mm, addr, range.length, write);
	mmdrop(mm);
	if (err)
		return softib_refuse(pd->device, err, "%u bytes at %#llx cannot all be paged in",
				     range.length, range.addr);
	return 0;
}

/* The work is done before this returns, whether or not the caller asks for that. */
static int advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		     struct ib_sge *sges, u32 count, struct uverbs_attr_bundle *attrs)
{
	int err = advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT ? -EOPNOTSUPP : 0;

	while (!err && count--)
		err = advise_range(pd, sges++, advice);
	return err;
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct softib_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(softib_refuse(pd->device, -EOPNOTSUPP, "no MR has the type %u",
					     type));
	if (!max_pages || max_pages > pd->device->attrs.max_fast_reg_page_list_len)
		return ERR_PTR(softib_refuse(pd->device, -EINVAL,
					     "%u pages are not from 1 to max_fast_reg_pages",
					     max_pages));

	mr = new_mr(pd, SOFTIB_KEY_FAST);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->pages = kvcalloc(2 * max_pages, sizeof(*mr->pages), GFP_KERNEL);
	if (!mr->pages)
		return finish_mr(mr, -ENOMEM);

	mr->max_pages = max_pages;
	mr->key->pages = mr->pages;
	mr->key->staged = mr->pages + max_pages;
	return finish_mr(mr, 0);
}

static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_nents,
		     unsigned int *sg_offset)
{
	struct softib_mr *mr = to_softib_mr(ibmr);
	const bool has_offset = sg_offset && *sg_offset;
	struct softib_sgmap map;
	int mapped;

	if (!mr->max_pages || !is_power_of_2(ibmr->page_size) ||
	    !(ibmr->page_size & ibmr->device->attrs.page_size_cap))
		return -EINVAL;

	softib_sgmap_init(&map, mr->key->staged, mr->max_pages, ibmr->page_size);
	mapped = softib_map_sg(&map, sg, sg_nents, sg_offset);
	if (mapped < 0)
		return mapped;

	WRITE_ONCE(mr->key->staged_count, map.npages);
	ibmr->iova = map.iova;
	ibmr->length = map.length;
	if (has_offset)
		atomic64_inc(&to_softib_hca(ibmr->device)->sg_offset_maps);
	return mapped;
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct softib_mr *mr = to_softib_mr(ibmr);
	int err;

	err = softib_key_remove(&softib_transport_of(ibmr->device)->keys, mr->key);
	if (err)
		return softib_refuse(ibmr->device, err, "windows are bound to key %#x", ibmr->lkey);

	mr->key = NULL;
	free_mr(mr);
	return 0;
}

static int alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct softib_mw *mw = container_of(ibmw, struct softib_mw, ibmw);
	const bool type_1 = ibmw->type == IB_MW_TYPE_1;
	struct ib_device *ibdev = ibmw->device;
	int err;

	if (!softib_hca_can(ibdev, type_1 ? IB_DEVICE_MEM_WINDOW : IB_DEVICE_MEM_WINDOW_TYPE_2B))
		return softib_refuse(ibdev, -EOPNOTSUPP, "no window has the type %u", ibmw->type);
	err = softib_object_add(ibdev, SOFTIB_MWS);
	if (err)
		return err;

	mw->key = softib_key_alloc(type_1 ? SOFTIB_KEY_WINDOW_1 : SOFTIB_KEY_WINDOW_2, ibmw->pd);
	err = mw->key ? softib_key_publish(&softib_transport_of(ibdev)->keys, mw->key) : -ENOMEM;
	if (err) {
		kfree(mw->key);
		softib_object_drop(ibdev, SOFTIB_MWS);
		return err;
	}
	ibmw->rkey = mw->key->value;
	return 0;
}

static int dealloc_mw(struct ib_mw *ibmw)
{
	struct softib_mw *mw = container_of(ibmw, struct softib_mw, ibmw);

	softib_object_drop(ibmw->device, SOFTIB_MWS);
	return softib_key_remove(&softib_transport_of(ibmw->device)->keys, mw->key);
}

const struct ib_device_ops softib_mr_ops = {
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.advise_mr = advise_mr,
	.alloc_mr = alloc_mr,
	.map_mr_sg = map_mr_sg,
	.dereg_mr = dereg_mr,
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, softib_mw, ibmw),
};
