// SPDX-License-Identifier: GPL-2.0
/* User contexts and protection domains. A PD is nothing but its address. */

#include "queue/user_ring.h"
#include "verbs/hca.h"

struct softib_pd {
	struct ib_pd ibpd;
};

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return softib_object_add(context->device, SOFTIB_CONTEXTS);
}

static void dealloc_ucontext(struct ib_ucontext *context)
{
	softib_object_drop(context->device, SOFTIB_CONTEXTS);
}

/*
 * Having this operation lets the core remove the device under a live process.
 * There is nothing to revoke: mapped rings are ordinary pages.
 */
static void disassociate_ucontext(struct ib_ucontext *context)
{
}

static int alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return softib_object_add(pd->device, SOFTIB_PDS);
}

static int dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	softib_object_drop(pd->device, SOFTIB_PDS);
	return 0;
}

const struct ib_device_ops softib_context_ops = {
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = dealloc_ucontext,
	.disassociate_ucontext = disassociate_ucontext,
	.mmap = softib_user_ring_mmap,
	.mmap_free = softib_user_ring_release,
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, softib_context, ibucontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, softib_pd, ibpd),
};
