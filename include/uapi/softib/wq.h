/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Queue geometry: the one calculation of stride, depth and buffer size, for the
 * kernel and for user space alike.
 *
 * A queue is a struct rxe_queue_buf followed by a power of two of slots, each a
 * power of two of bytes. One slot always stays empty. What the rounding leaves
 * over is granted to the caller, so asking for a grant again changes nothing.
 */
#ifndef _UAPI_SOFTIB_WQ_H
#define _UAPI_SOFTIB_WQ_H

#include <linux/errno.h>
#include <linux/types.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>

#define SOFTIB_MAX_WR		32767U
#define SOFTIB_MAX_CQE		1048575U
#define SOFTIB_MAX_SGE		32U
#define SOFTIB_MAX_INLINE	1024U

/* The kernel leaves this struct rxe_sge where the data goes, in each free slot of a send queue. */
#define SOFTIB_UNWRITTEN_SGE	{ 0x9b3ce5a1f68dc2d7, 0xa7f1c9e3, 0xffffffff }

enum softib_wq_type {
	SOFTIB_WQ_SEND_RC,
	SOFTIB_WQ_SEND_UC,
	SOFTIB_WQ_SEND_UD,
	SOFTIB_WQ_RECV,		/* a QP's own receive queue, or an SRQ */
};

/**
 * struct softib_wq_geometry - the shape of a queue, and what it grants
 * @stride_shift: log2 of the bytes from one slot to the next
 * @depth: entries that the queue holds
 * @bytes: size of header and slots, which a mapping rounds up to whole pages
 * @max_sge: scatter entries that a work request may have
 * @max_inline: bytes that a send may carry inline
 * @mask: one less than the number of slots
 */
struct softib_wq_geometry {
	__u32 stride_shift;
	__u32 depth;
	__u32 bytes;
	__u32 max_sge;
	__u32 max_inline;
	__u32 mask;
};

/* The smallest shift that reaches @n, which is at most 2^31. */
static inline __u32 __softib_wq_order(__u32 n)
{
	__u32 shift = 0;

	while ((1U << shift) < n)
		shift++;
	return shift;
}

static inline void __softib_wq_shape(struct softib_wq_geometry *geo, __u32 entries,
				     __u32 entry_bytes)
{
	__u32 slots = 1U << __softib_wq_order((entries ? entries : 1) + 1);

	geo->stride_shift = __softib_wq_order(entry_bytes);
	geo->depth = slots - 1;
	geo->mask = slots - 1;
	geo->bytes = (__u32)sizeof(struct rxe_queue_buf) + (slots << geo->stride_shift);
	geo->max_sge = 0;
	geo->max_inline = 0;
}

/**
 * softib_wq_geometry() - size a work queue
 * @geo: the result
 * @type: which kind of queue
 * @max_wr: work requests wanted
 * @max_sge: scatter entries wanted in each
 * @max_inline: inline bytes wanted in each; zero for a receive queue
 *
 * Return: 0, or -EINVAL for an unknown type or a size beyond the limits.
 */
static inline int softib_wq_geometry(struct softib_wq_geometry *geo, enum softib_wq_type type,
				     __u32 max_wr, __u32 max_sge, __u32 max_inline)
{
	const __u32 sge_bytes = sizeof(struct rxe_sge);
	__u32 inline_limit = SOFTIB_MAX_INLINE;
	__u32 head = sizeof(struct rxe_send_wqe);
	__u32 room;

	switch (type) {
	case SOFTIB_WQ_SEND_RC:
		/* An atomic's operands are in the head; its result needs one entry. */
		if (!max_sge)
			max_sge = 1;
		break;
	case SOFTIB_WQ_SEND_UC:
	case SOFTIB_WQ_SEND_UD:
		break;
	case SOFTIB_WQ_RECV:
		head = sizeof(struct rxe_recv_wqe);
		inline_limit = 0;
		break;
	default:
		return -EINVAL;
	}
	if (max_wr > SOFTIB_MAX_WR || max_sge > SOFTIB_MAX_SGE || max_inline > inline_limit)
		return -EINVAL;

	/* Scatter entries and inline data share the room behind the head. */
	room = max_sge * sge_bytes > max_inline ? max_sge * sge_bytes : max_inline;
	__softib_wq_shape(geo, max_wr, head + room);

	room = (1U << geo->stride_shift) - head;
	geo->max_sge = room / sge_bytes < SOFTIB_MAX_SGE ? room / sge_bytes : SOFTIB_MAX_SGE;
	geo->max_inline = room < inline_limit ? room : inline_limit;
	return 0;
}

/**
 * softib_cq_geometry() - size a completion queue
 * @geo: the result
 * @cqe: completions wanted
 * @cqe_bytes: size of one; in user space, that of struct ib_uverbs_wc
 *
 * Return: 0, or -EINVAL for a size beyond the limits.
 */
static inline int softib_cq_geometry(struct softib_wq_geometry *geo, __u32 cqe, __u8 cqe_bytes)
{
	if (!cqe || cqe > SOFTIB_MAX_CQE)
		return -EINVAL;
	/* A second empty slot stops a provider that reads past the last completion. */
	__softib_wq_shape(geo, cqe + 1, cqe_bytes);
	if (geo->mask / 2 == cqe)
		geo->depth = cqe;
	return 0;
}

#endif /* _UAPI_SOFTIB_WQ_H */
