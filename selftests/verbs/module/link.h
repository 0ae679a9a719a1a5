/* SPDX-License-Identifier: GPL-2.0 */
/* A connected pair of kernel QPs, and memory for them. All of it lasts until test_cleanup(). */
#ifndef SOFTIB_TEST_LINK_H
#define SOFTIB_TEST_LINK_H

#include "case.h"

#define LINK_MTU	1024
#define LINK_QKEY	0x1234
#define LINK_DEPTH	64
#define LINK_PATIENCE	(30 * HZ)
#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

struct end {
	struct ib_device *hca;
	struct ib_pd *pd;
	bool owns_pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_ah *ah;	/* of the other end, for datagrams */
};

/* The zero value is RC without an SRQ. */
struct link_options {
	bool unreliable;
	bool datagram;
	bool offloads;
	bool srq;
	/* An older link, whose PDs this one uses. */
	const struct link *beside;
	/* For end a's CQ. End b's does nothing. */
	ib_comp_handler handler;
	void *handler_context;
	/* For both QPs, with the same context. */
	void (*event_handler)(struct ib_event *event, void *context);
};

/* End a is on softib0 and end b on softib1. */
struct link {
	struct end a, b;
};

/* Physically contiguous, aligned to its size, and full of random bytes. */
struct buffer {
	struct end *end;
	u8 *cpu;
	u32 size;
	u64 dma;
	enum dma_data_direction dir;
	bool mapped;
};

struct link *link_create(struct test *t, const struct link_options *options);

struct buffer *buffer_alloc(struct test *t, struct end *end, u32 size);
struct buffer *buffer_create(struct test *t, struct end *end, u32 size,
			     enum dma_data_direction dir);
void buffer_unmap(struct buffer *buffer);
const u8 *buffer_for_cpu(struct buffer *buffer);
struct ib_sge buffer_sge(const struct buffer *buffer, u32 length);

struct ib_mr *mr_create_as(struct test *t, struct ib_pd *pd, enum ib_mr_type type, u32 entries);
struct ib_mr *mr_create(struct test *t, struct ib_pd *pd, u32 pages);
void mr_map(struct test *t, struct ib_mr *mr, const struct buffer *buffer);
enum ib_wc_status mr_register(struct test *t, struct end *end, struct ib_mr *mr, int access);
struct ib_mr *buffer_expose(struct test *t, const struct buffer *buffer, int access);

void post_receive(struct test *t, struct end *end, struct ib_sge *sge);
struct ib_wc next_completion(struct test *t, struct end *end);

/* These post one signalled request and return the status of the next completion. */
enum ib_wc_status run_request(struct test *t, struct end *end, struct ib_send_wr *wr);
enum ib_wc_status run_send(struct test *t, struct end *end, struct ib_sge sge);
enum ib_wc_status run_rdma(struct test *t, enum ib_wr_opcode opcode, const struct buffer *local,
			   u32 length, u64 remote_addr, u32 rkey);

#endif /* SOFTIB_TEST_LINK_H */
