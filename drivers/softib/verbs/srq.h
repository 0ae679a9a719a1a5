/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_VERBS_SRQ_H
#define SOFTIB_VERBS_SRQ_H

#include "queue/rq.h"

struct softib_srq {
	struct ib_srq ibsrq;
	struct softib_events events;
	struct softib_rq rq;
	struct list_head link;		/* among its HCA's */
	bool failed;
};

static inline struct softib_srq *to_softib_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct softib_srq, ibsrq);
}

static inline struct softib_rq *softib_srq_queue(struct ib_srq *ibsrq)
{
	return &to_softib_srq(ibsrq)->rq;
}

#endif /* SOFTIB_VERBS_SRQ_H */
