/* SPDX-License-Identifier: GPL-2.0 */
/* The files that implement the verbs share this view of an attached HCA. */
#ifndef SOFTIB_VERBS_HCA_H
#define SOFTIB_VERBS_HCA_H

#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "mem/explain.h"
#include "transport/qp.h"
#include "verbs/inject.h"

/* Gives the reason in words, and evaluates to @err. */
#define softib_refuse(ibdev, err, ...)	(softib_explain(&(ibdev)->dev, __VA_ARGS__), (err))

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
	struct xarray addresses;	/* users' address handles, by number */
	u32 next_address;
	struct softib_injection failed_request, failed_verb;

	struct mutex queues_lock;	/* guards the next two, and comes before a QP's mutexes */
	struct list_head cqs, srqs;

	spinlock_t event_lock;		/* guards transport.client.registered; a leaf */
};

struct softib_context {
	struct ib_ucontext ibucontext;
};

struct softib_ah {
	struct ib_ah ibah;
	struct softib_av av;
	struct rdma_ah_attr attr;	/* the same, for queries */
	u32 number;			/* 0 for a kernel consumer's */
};

/* A size that a consumer asks for is checked against one of the HCA's limits. */
struct softib_size {
	const char *name;
	u64 value;
	enum softib_limit limit;
};

/* Each file of verbs adds its own to the device. */
extern const struct ib_device_ops softib_query_ops, softib_ah_ops, softib_cq_ops, softib_mr_ops;
extern const struct ib_device_ops softib_qp_ops, softib_modify_ops;
extern const struct ib_device_ops softib_send_ops, softib_recv_ops;

static inline struct softib_hca *to_softib_hca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct softib_hca, ibdev);
}

static inline struct softib_ah *to_softib_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct softib_ah, ibah);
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

static inline void softib_object_drop(struct ib_device *ibdev, enum softib_object kind)
{
	atomic_dec(&to_softib_hca(ibdev)->objects[kind]);
}

/* CQs and SRQs are listed so that events can be injected into them. */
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

/* Returns the context of the user who makes a call, or NULL for a kernel consumer. */
static inline struct ib_ucontext *softib_caller(struct ib_udata *udata)
{
	if (!udata)
		return NULL;
	return &rdma_udata_to_drv_context(udata, struct softib_context, ibucontext)->ibucontext;
}

/* Gives a user the driver's part of a response. A kernel consumer gets none. */
static inline int softib_answer(struct ib_udata *udata, void *response, size_t size)
{
	if (!udata)
		return 0;
	return udata->outlen < size ? -EINVAL : ib_copy_to_udata(udata, response, size);
}

/* limits.c */
int softib_hca_check_alive(struct ib_device *ibdev);
int softib_object_add(struct ib_device *ibdev, enum softib_object kind);
int softib_check_sizes(struct ib_device *ibdev, const struct softib_size *sizes, size_t count);
u32 softib_grant(struct ib_device *ibdev, u32 asked, u32 room, enum softib_limit limit);
void softib_describe_limits(struct ib_device *ibdev, struct ib_device_attr *attr);

/* ah.c */
int softib_av_check(struct ib_device *ibdev, const struct rdma_ah_attr *attr);
void softib_av_set(struct softib_av *av, struct rdma_ah_attr *kept,
		   const struct rdma_ah_attr *attr);
bool softib_av_find(const struct ib_pd *pd, u32 number, struct softib_av *av);

/* query.c */
void softib_stats_init(void);

/* strict_dma.c */
struct softib_bounce *softib_strict_dma_enable(struct device *parent, bool merge);
void softib_strict_dma_disable(struct softib_bounce *bounce);
struct ib_umem *softib_strict_dma_umem_get(struct softib_bounce *bounce, struct ib_device *ibdev,
					   unsigned long addr, size_t size, int access);

/* rxe_guard.c */
int softib_rxe_guard_init(void);
void softib_rxe_guard_exit(void);
void softib_rxe_guard_get(void);
void softib_rxe_guard_put(void);

#endif /* SOFTIB_VERBS_HCA_H */
