// SPDX-License-Identifier: GPL-2.0

#include "queue/cpu.h"
#include "transport/kick.h"

/* From this size on, a post is worth waking another CPU, which copies while its poster goes on. */
#define BULK_BYTES		SZ_32K

/* SMPs wait for each other until there are so many, or for so long. */
#define BATCH_SMPS		32
#define BATCH_US		500

/* An SMP that is further back in its batch than this earns credit, and one further up costs. */
#define BREAK_EVEN		4
#define FIRST_CREDIT		8
#define MAX_CREDIT		64
/* Without credit, so many go at once before waiting is tried again. */
#define PAUSE_SMPS		1024

/* A client that waits for its answers after a few SMPs would only be held up. */
static bool smp_waits(struct softib_qp *qp)
{
	struct softib_sq *sq = &qp->sq;
	const int place = softib_ring_used(&sq->ring);

	if (sq->batch_credit <= 0) {
		if (--sq->batch_credit == -PAUSE_SMPS)
			sq->batch_credit = FIRST_CREDIT;
		return false;
	}
	sq->batch_credit = min(sq->batch_credit + place - BREAK_EVEN, MAX_CREDIT);
	return place < BATCH_SMPS;
}

/* Call after a post of @bytes in all. */
void softib_kick_requester(struct softib_qp *qp, u64 bytes)
{
	struct softib_task *task = &qp->req.task;

	lockdep_assert_held(&qp->sq.post_lock);

	if (qp->qpn == SOFTIB_QPN_SMI && smp_waits(qp))
		softib_task_run_by(task, ktime_add_us(ktime_get(), BATCH_US));
	else if (bytes >= BULK_BYTES)
		queue_work_on(softib_next_cpu(), task->wq, &task->work);
	else
		softib_task_kick(task);
}
