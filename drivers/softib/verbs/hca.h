/* SPDX-License-Identifier: GPL-2.0 */
/* An attached HCA, as the files that implement its verbs share it. */
#ifndef SOFTIB_VERBS_HCA_H
#define SOFTIB_VERBS_HCA_H

#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "mem/explain.h"
#include "transport/transport.h"

enum softib_object {
	SOFTIB_CONTEXTS,
	SOFTIB_PDS,
	SOFTIB_AHS,
	SOFTIB_CQS,
	SOFTIB_QPS,
	SOFTIB_SRQS,
	SOFTIB_MRS,
	SOFTIB_MWS,
	SOFTIB_OBJECT_KINDS
};

struct softib_hca {
	struct ib_device ibdev;
	struct softib_transport transport;
	struct platform_device *parent;
	struct device *function;	/* a PCI function between that and the HCA, or NULL */
	atomic_t objects[SOFTIB_OBJECT_KINDS];
	atomic64_t sg_offset_maps;
	struct mutex queues_lock;	/* guards the next two, and comes before a QP's mutexes */
	struct list_head cqs, srqs;

	spinlock_t event_lock;		/* guards transport.client.registered; a leaf */
};

struct softib_context {
	struct ib_ucontext ibucontext;
};

/* Each file of verbs adds its own to the device. */
extern const struct ib_device_ops softib_query_ops;
extern const struct ib_device_ops softib_context_ops;
extern const struct ib_device_ops softib_ah_ops;
extern const struct ib_device_ops softib_cq_ops;
extern const struct ib_device_ops softib_srq_ops;
extern const struct ib_device_ops softib_qp_ops;
extern const struct ib_device_ops softib_qp_attr_ops;
extern const struct ib_device_ops softib_post_ops;
extern const struct ib_device_ops softib_mr_ops;
extern const struct ib_device_ops softib_mw_ops;
extern const struct ib_device_ops softib_stats_ops;
extern const struct ib_device_ops softib_sysfs_ops;

void softib_stats_init(void);

static inline struct softib_hca *to_softib_hca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct softib_hca, ibdev);
}

static inline struct softib_transport *softib_transport_of(struct ib_device *ibdev)
{
	return &to_softib_hca(ibdev)->transport;
}

static inline u64 softib_limit(struct ib_device *ibdev, enum softib_limit limit)
{
	return softib_transport_of(ibdev)->limits[limit];
}

static inline bool softib_hca_can(const struct ib_device *ibdev, u64 capabilities)
{
	return ibdev->attrs.device_cap_flags & capabilities;
}

/* After a fatal error, all that a consumer can do is to tear down. */
static inline int softib_hca_check_alive(struct ib_device *ibdev)
{
	if (READ_ONCE(softib_transport_of(ibdev)->node->power) != SOFTIB_POWER_FAILED)
		return 0;
	return softib_refuse(ibdev, -EIO, "the device has had a fatal error");
}

/* limits.c */
int softib_object_add(struct ib_device *ibdev, enum softib_object kind);
int softib_check_limit(struct ib_device *ibdev, const char *what, u64 value,
		       enum softib_limit limit);
u32 softib_grant(struct ib_device *ibdev, u32 asked, u32 room, enum softib_limit limit);
void softib_describe_limits(struct ib_device *ibdev, struct ib_device_attr *attr);

static inline void softib_object_drop(struct ib_device *ibdev, enum softib_object kind)
{
	atomic_dec(&to_softib_hca(ibdev)->objects[kind]);
}

/* So that an event can be injected into it. */
static inline void softib_queue_list(struct ib_device *ibdev, struct list_head *link,
				     struct list_head *list)
{
	mutex_lock(&to_softib_hca(ibdev)->queues_lock);
	list_add_tail(link, list);
	mutex_unlock(&to_softib_hca(ibdev)->queues_lock);
}

static inline void softib_queue_unlist(struct ib_device *ibdev, struct list_head *link)
{
	mutex_lock(&to_softib_hca(ibdev)->queues_lock);
	list_del(link);
	mutex_unlock(&to_softib_hca(ibdev)->queues_lock);
}

/* The context of the user who makes a call, or NULL for a kernel consumer. */
static inline struct ib_ucontext *softib_caller(struct ib_udata *udata)
{
	return udata ? &rdma_udata_to_drv_context(udata, struct softib_context,
						  ibucontext)->ibucontext : NULL;
}

/* Gives a user the driver's part of a response. A kernel consumer gets none. */
static inline int softib_answer(struct ib_udata *udata, void *response, size_t size)
{
	if (!udata)
		return 0;
	return udata->outlen < size ? -EINVAL : ib_copy_to_udata(udata, response, size);
}

#endif /* SOFTIB_VERBS_HCA_H */
