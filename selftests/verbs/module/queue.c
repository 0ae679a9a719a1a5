// SPDX-License-Identifier: GPL-2.0
/* Kernel QPs and CQs: byte counts, calling contexts, notification and full queues. */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/sizes.h>

#include "link.h"

#define SMALL_RECEIVE	16
#define RELAYED		500

/* The memory is registered through another link, which is always RC. */
static void write_with_immediate(struct test *t, bool unreliable, bool srq)
{
	static const u32 lengths[] = { 0, 1, LINK_MTU - 1, LINK_MTU, LINK_MTU + 1, SZ_1M };
	struct link *rc = link_create(t, NULL);
	struct link_options options = { .unreliable = unreliable, .srq = srq, .beside = rc };
	struct link *link = link_create(t, &options);
	struct buffer *target = buffer_create(t, &rc->b, SZ_1M, DMA_BIDIRECTIONAL);
	struct buffer *source = buffer_create(t, &link->a, SZ_1M + 64, DMA_TO_DEVICE);
	struct buffer *unused = buffer_create(t, &link->b, SMALL_RECEIVE, DMA_FROM_DEVICE);
	struct ib_mr *mr = buffer_expose(t, target, ALL_ACCESS);
	struct ib_sge receive = buffer_sge(unused, SMALL_RECEIVE);
	u8 before[SMALL_RECEIVE];
	u32 round;

	memcpy(before, unused->cpu, sizeof(before));
	for (round = 0; round < 2 * ARRAY_SIZE(lengths); round++) {
		struct ib_sge sge = buffer_sge(source, lengths[round / 2]);
		struct ib_rdma_wr wr = {
			.wr = { .opcode = IB_WR_RDMA_WRITE_WITH_IMM, .sg_list = &sge,
				.num_sge = !!sge.length, .ex.imm_data = cpu_to_be32(round) },
			.remote_addr = mr->iova,
			.rkey = mr->rkey,
		};
		struct ib_wc wc;

		test_context(t, "%u bytes, %u receive SGEs", sge.length, round % 2);
		sge.addr += round;
		post_receive(t, &link->b, round % 2 ? &receive : NULL);
		check_eq(t, run_request(t, &link->a, &wr.wr), IB_WC_SUCCESS);

		wc = next_completion(t, &link->b);
		check_eq(t, wc.status, IB_WC_SUCCESS);
		check_eq(t, wc.opcode, IB_WC_RECV_RDMA_WITH_IMM);
		check_eq(t, wc.byte_len, sge.length);
		check(t, wc.wc_flags & IB_WC_WITH_IMM);
		check_eq(t, be32_to_cpu(wc.ex.imm_data), round);
		check(t, !memcmp(buffer_for_cpu(target), source->cpu + round, sge.length));
		check(t, !memcmp(buffer_for_cpu(unused), before, sizeof(before)));
	}
}

static void byte_len_rc(struct test *t)
{
	write_with_immediate(t, false, false);
}

static void byte_len_rc_srq(struct test *t)
{
	write_with_immediate(t, false, true);
}

static void byte_len_uc(struct test *t)
{
	write_with_immediate(t, true, false);
}

static void byte_len_uc_srq(struct test *t)
{
	write_with_immediate(t, true, true);
}

struct caller {
	struct link *link;
	struct tasklet_struct tasklet;
	struct irq_work irq_work;
	struct completion done;
	int err;
};

/* Every verb that may be called where sleeping is not allowed. */
static void use_atomic_verbs(struct caller *caller)
{
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct rdma_ah_attr ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = 1 };
	struct link *link = caller->link;
	struct ib_recv_wr receive = {};
	struct ib_ah *ah;
	struct ib_wc wc;

	caller->err = ib_poll_cq(link->a.cq, 1, &wc) ?:
		      ib_req_notify_cq(link->b.cq, IB_CQ_SOLICITED) ?:
		      ib_post_recv(link->b.qp, &receive, NULL) ?:
		      ib_post_send(link->a.qp, &send, NULL);

	ah = rdma_create_ah(link->a.pd, &ah_attr, 0);
	if (IS_ERR(ah))
		caller->err = PTR_ERR(ah);
	else
		rdma_destroy_ah(ah, 0);
	complete(&caller->done);
}

static void in_tasklet(struct tasklet_struct *tasklet)
{
	use_atomic_verbs(container_of(tasklet, struct caller, tasklet));
}

static void in_irq_work(struct irq_work *work)
{
	use_atomic_verbs(container_of(work, struct caller, irq_work));
}

static void check_call(struct test *t, struct caller *caller, const char *context)
{
	test_context(t, "%s", context);
	wait_for_completion(&caller->done);
	tasklet_kill(&caller->tasklet);
	irq_work_sync(&caller->irq_work);
	check_eq(t, caller->err, 0);
	check_eq(t, next_completion(t, &caller->link->a).status, IB_WC_SUCCESS);
	check_eq(t, next_completion(t, &caller->link->b).status, IB_WC_SUCCESS);
}

static void every_context(struct test *t)
{
	struct caller *caller = test_alloc(t, sizeof(*caller), NULL);

	caller->link = link_create(t, NULL);
	init_completion(&caller->done);
	tasklet_setup(&caller->tasklet, in_tasklet);
	init_irq_work(&caller->irq_work, in_irq_work);

	use_atomic_verbs(caller);
	check_call(t, caller, "process");

	local_bh_disable();
	use_atomic_verbs(caller);
	local_bh_enable();
	check_call(t, caller, "bottom halves off");

	local_irq_disable();
	use_atomic_verbs(caller);
	local_irq_enable();
	check_call(t, caller, "interrupts off");

	tasklet_schedule(&caller->tasklet);
	check_call(t, caller, "softirq");

	irq_work_queue(&caller->irq_work);
	check_call(t, caller, "hard interrupt");
}

struct relay {
	struct ib_qp *qp;
	/* Held around every verb, as ULPs do, so a handler called from a verb deadlocks. */
	spinlock_t lock;
	atomic_t inside;
	atomic_t calls;
	bool overlapped;
	int posted, succeeded;
	struct completion done;
};

static void relay_post(struct relay *relay)
{
	struct ib_rdma_wr wr = {
		.wr = { .opcode = IB_WR_RDMA_WRITE, .send_flags = IB_SEND_SIGNALED },
	};

	lockdep_assert_held(&relay->lock);
	if (relay->posted < RELAYED && !ib_post_send(relay->qp, &wr.wr, NULL))
		relay->posted++;
}

static void relay_handler(struct ib_cq *cq, void *context)
{
	struct relay *relay = context;
	unsigned long flags;
	struct ib_wc wc;

	atomic_inc(&relay->calls);
	if (atomic_inc_return(&relay->inside) > 1)
		relay->overlapped = true;

	spin_lock_irqsave(&relay->lock, flags);
	do {
		while (ib_poll_cq(cq, 1, &wc) == 1) {
			relay_post(relay);
			if (wc.status == IB_WC_SUCCESS && ++relay->succeeded == RELAYED)
				complete(&relay->done);
		}
	} while (ib_req_notify_cq(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0);
	spin_unlock_irqrestore(&relay->lock, flags);
	atomic_dec(&relay->inside);
}

static struct link *relay_create(struct test *t, struct relay *relay)
{
	struct link_options options = { .handler = relay_handler, .handler_context = relay };
	struct link *link;

	spin_lock_init(&relay->lock);
	init_completion(&relay->done);
	link = link_create(t, &options);
	relay->qp = link->a.qp;
	return link;
}

static void posting_from_the_handler(struct test *t)
{
	struct relay *relay = test_alloc(t, sizeof(*relay), NULL);
	struct link *link = relay_create(t, relay);
	int i;

	check_eq(t, ib_req_notify_cq(link->a.cq, IB_CQ_NEXT_COMP), 0);
	spin_lock_irq(&relay->lock);
	for (i = 0; i < 4; i++)
		relay_post(relay);
	spin_unlock_irq(&relay->lock);

	check(t, wait_for_completion_timeout(&relay->done, LINK_PATIENCE));
	check(t, !relay->overlapped);
}

static void unarmed_cq_is_silent(struct test *t)
{
	struct relay *relay = test_alloc(t, sizeof(*relay), NULL);
	struct link *link = relay_create(t, relay);
	struct ib_rdma_wr wr = { .wr.opcode = IB_WR_RDMA_WRITE };
	int i;

	for (i = 0; i < 10; i++)
		check_eq(t, run_request(t, &link->a, &wr.wr), IB_WC_SUCCESS);
	check_eq(t, atomic_read(&relay->calls), 0);
}

static void missed_events(struct test *t)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct link *link = link_create(t, NULL);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };

	/* An RC send completes after its receive has. */
	post_receive(t, &link->b, NULL);
	check_eq(t, run_request(t, &link->a, &wr), IB_WC_SUCCESS);
	check(t, ib_req_notify_cq(link->b.cq, flags) > 0);
	next_completion(t, &link->b);
	check_eq(t, ib_req_notify_cq(link->b.cq, flags), 0);
}

/* The peer has no receives, so nothing leaves the send queue until the flush. */
static void full_queue_and_flush(struct test *t)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	struct link *link = link_create(t, NULL);
	const struct ib_send_wr *bad = NULL;
	struct ib_qp_init_attr granted;
	struct ib_qp_attr attr;
	u32 i;

	check_eq(t, ib_query_qp(link->a.qp, &attr, IB_QP_CAP, &granted), 0);
	check(t, granted.cap.max_send_wr >= LINK_DEPTH);
	for (; wr.wr_id < granted.cap.max_send_wr; wr.wr_id++)
		check_eq(t, ib_post_send(link->a.qp, &wr, NULL), 0);
	check_eq(t, ib_post_send(link->a.qp, &wr, &bad), -ENOMEM);
	check(t, bad == &wr);

	attr.qp_state = IB_QPS_ERR;
	check_eq(t, ib_modify_qp(link->a.qp, &attr, IB_QP_STATE), 0);
	for (i = 0; i < granted.cap.max_send_wr; i++) {
		struct ib_wc wc = next_completion(t, &link->a);

		check_eq(t, wc.status, IB_WC_WR_FLUSH_ERR);
		check_eq(t, wc.wr_id, i);
	}

	/* What ib_drain_qp() relies on. */
	check_eq(t, run_request(t, &link->a, &wr), IB_WC_WR_FLUSH_ERR);
	post_receive(t, &link->a, NULL);
	check_eq(t, next_completion(t, &link->a).status, IB_WC_WR_FLUSH_ERR);
}

static void too_many_sges(struct test *t)
{
	struct link *link = link_create(t, NULL);
	int count = max(link->a.hca->attrs.max_send_sge, link->a.hca->attrs.max_recv_sge) + 1;
	struct ib_sge *sges = test_alloc(t, count * sizeof(*sges), NULL);
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = count };
	struct ib_recv_wr receive = { .sg_list = sges, .num_sge = count };

	check_eq(t, ib_post_send(link->a.qp, &send, NULL), -EINVAL);
	check_eq(t, ib_post_recv(link->a.qp, &receive, NULL), -EINVAL);
	send.num_sge = -1;
	receive.num_sge = -1;
	check_eq(t, ib_post_send(link->a.qp, &send, NULL), -EINVAL);
	check_eq(t, ib_post_recv(link->a.qp, &receive, NULL), -EINVAL);
}

/* On each of these, some real driver crashes, refuses, or sends the wrong thing. */
static void what_mlx5_cannot_take(struct test *t)
{
	struct link *link = link_create(t, &(struct link_options) { .unreliable = true });
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = mr_create(t, link->a.pd, 1) };

	check_eq(t, ib_req_notify_cq(link->a.cq, IB_CQ_NEXT_COMP), -EINVAL);
	check_eq(t, ib_post_send(link->a.qp, &wr.wr, NULL), -EINVAL);
	wr.wr.opcode = IB_WR_LOCAL_INV;
	check_eq(t, ib_post_send(link->a.qp, &wr.wr, NULL), -EINVAL);
}

static void what_real_drivers_cannot_take(struct test *t)
{
	struct link *link = link_create(t, &(struct link_options) { .datagram = true });
	struct buffer *source = buffer_create(t, &link->a, 64, DMA_TO_DEVICE);
	struct link *other = link_create(t, &(struct link_options) { .datagram = true });
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ib_sge sge = buffer_sge(source, 64), empty = buffer_sge(source, 0);
	const struct ib_ud_wr sound = {
		.wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 },
		.ah = link->a.ah,
	};
	struct ib_ud_wr wrong[] = { sound, sound, sound, sound, sound, sound };
	int in_error, i;

	wrong[0].wr.opcode = IB_WR_RDMA_WRITE;
	wrong[1].ah = NULL;
	wrong[2].ah = other->a.ah;
	wrong[3].wr.send_flags = IB_SEND_IP_CSUM;
	wrong[4].wr.opcode = IB_WR_LSO;
	wrong[5].wr.sg_list = &empty;
	for (in_error = 0; in_error < 2; in_error++) {
		for (i = 0; i < ARRAY_SIZE(wrong); i++) {
			test_context(t, "request %d%s", i, in_error ? ", in ERR" : "");
			check_eq(t, ib_post_send(link->a.qp, &wrong[i].wr, NULL), -EINVAL);
		}
		check_eq(t, ib_post_send(link->a.qp, &sound.wr, NULL), 0);
		check_eq(t, ib_modify_qp(link->a.qp, &attr, IB_QP_STATE), 0);
	}
}

/* In the error state every request completes at once. */
static void a_slot_is_free_once_it_is_polled(struct test *t)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ib_send_wr send = { .opcode = IB_WR_SEND };
	struct link *link = link_create(t, NULL);
	struct ib_recv_wr receive = {};
	struct ib_qp_init_attr granted;
	u32 i;

	check_eq(t, ib_modify_qp(link->a.qp, &attr, IB_QP_STATE), 0);
	check_eq(t, ib_modify_qp(link->b.qp, &attr, IB_QP_STATE), 0);
	check_eq(t, ib_query_qp(link->a.qp, &attr, IB_QP_CAP, &granted), 0);
	for (i = 0; i < granted.cap.max_send_wr; i++)
		check_eq(t, ib_post_send(link->a.qp, &send, NULL), 0);
	for (i = 0; i < granted.cap.max_recv_wr; i++)
		check_eq(t, ib_post_recv(link->b.qp, &receive, NULL), 0);
	check_eq(t, ib_modify_qp(link->a.qp, &attr, IB_QP_STATE), 0);
	check_eq(t, ib_modify_qp(link->b.qp, &attr, IB_QP_STATE), 0);

	check_eq(t, ib_post_send(link->a.qp, &send, NULL), -ENOMEM);
	check_eq(t, ib_post_recv(link->b.qp, &receive, NULL), -ENOMEM);
	next_completion(t, &link->a);
	next_completion(t, &link->b);
	check_eq(t, ib_post_send(link->a.qp, &send, NULL), 0);
	check_eq(t, ib_post_recv(link->b.qp, &receive, NULL), 0);
}

struct event_watch {
	struct completion seen;
	struct task_struct *caller;
	int state;
};

/* Called from within the verb, the query would wait for the QP's lock for ever. */
static void query_on_event(struct ib_event *event, void *context)
{
	struct event_watch *watch = context;
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	if (current != watch->caller && !ib_query_qp(event->element.qp, &attr, IB_QP_STATE, &init))
		watch->state = attr.qp_state;
	complete(&watch->seen);
}

static void event_handler_may_call_verbs(struct test *t)
{
	struct event_watch *watch = test_alloc(t, sizeof(*watch), NULL);
	struct link_options options = {
		.srq = true, .event_handler = query_on_event, .handler_context = watch,
	};
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	init_completion(&watch->seen);
	watch->caller = current;
	check_eq(t, ib_modify_qp(link_create(t, &options)->a.qp, &attr, IB_QP_STATE), 0);
	check(t, wait_for_completion_timeout(&watch->seen, LINK_PATIENCE));
	check_eq(t, watch->state, IB_QPS_ERR);
}

const struct test_case queue_cases[] = {
	CASE(byte_len_rc),
	CASE(byte_len_rc_srq),
	CASE(byte_len_uc),
	CASE(byte_len_uc_srq),
	CASE(every_context),
	CASE(posting_from_the_handler),
	CASE(unarmed_cq_is_silent),
	CASE(missed_events),
	CASE(full_queue_and_flush),
	CASE(too_many_sges),
	CASE(what_mlx5_cannot_take),
	CASE(what_real_drivers_cannot_take),
	CASE(a_slot_is_free_once_it_is_polled),
	CASE(event_handler_may_call_verbs),
	{}
};
