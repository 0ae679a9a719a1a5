/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work requests, copied out of a ring and validated. Pure.
 *
 * The owner of a user ring can change a slot at any moment, so each byte of a
 * slot is read once, and only the private copy is ever checked or used.
 */
#ifndef SOFTIB_QUEUE_WQE_H
#define SOFTIB_QUEUE_WQE_H

#include <linux/bits.h>
#include <linux/types.h>
#include <softib/wq.h>

#include "proto/packet.h"
#include "proto/reason.h"

#define SOFTIB_MAX_MESSAGE	0x80000000U
#define SOFTIB_ATOMIC_BYTES	8

/* The opcodes of a send slot. All but the last have the values of the verbs ABI. */
enum softib_wr_opcode {
	SOFTIB_WR_WRITE		= 0,
	SOFTIB_WR_WRITE_IMM	= 1,
	SOFTIB_WR_SEND		= 2,
	SOFTIB_WR_SEND_IMM	= 3,
	SOFTIB_WR_READ		= 4,
	SOFTIB_WR_COMPARE_SWAP	= 5,
	SOFTIB_WR_FETCH_ADD	= 6,
	SOFTIB_WR_LOCAL_INV	= 7,
	SOFTIB_WR_BIND_MW	= 8,
	SOFTIB_WR_SEND_INV	= 9,
	SOFTIB_WR_LSO		= 10,
	SOFTIB_WR_FLUSH		= 14,
	SOFTIB_WR_ATOMIC_WRITE	= 15,
	SOFTIB_WR_REG_MR	= 32,
};

#define SOFTIB_WR_BIT(name)	BIT_ULL(SOFTIB_WR_##name)

#define SOFTIB_WRS_ATOMIC	(SOFTIB_WR_BIT(COMPARE_SWAP) | SOFTIB_WR_BIT(FETCH_ADD))

/* Those that send nothing, and those that the responder answers with data */
#define SOFTIB_WRS_LOCAL \
	(SOFTIB_WR_BIT(LOCAL_INV) | SOFTIB_WR_BIT(BIND_MW) | SOFTIB_WR_BIT(REG_MR))
#define SOFTIB_WRS_ANSWERED \
	(SOFTIB_WR_BIT(READ) | SOFTIB_WR_BIT(FLUSH) | SOFTIB_WRS_ATOMIC)

/* Send flags, with the values of the verbs ABI */
#define SOFTIB_WR_FENCE		BIT(0)
#define SOFTIB_WR_SIGNALED	BIT(1)
#define SOFTIB_WR_SOLICITED	BIT(2)
#define SOFTIB_WR_INLINE	BIT(3)
#define SOFTIB_WR_IP_CSUM	BIT(4)

/* What a large send, which only the kernel may post, has in its slot behind the entries */
struct softib_lso {
	u16 mss;
	u16 header_len;
	u8 header[124];		/* IPoIB, and IPv4 and TCP with all their options */
};

#define SOFTIB_LSO_OFFSET	(SOFTIB_MAX_SGE * sizeof(struct rxe_sge))

/* An address vector. A kernel QP's UD slot carries one in place of its rxe_av. */
struct softib_av {
	u16 dlid;
	u8 sl;
	u8 path_bits;
	bool has_grh;
	u32 static_mbps;	/* of data, or 0 for the port's rate */
	struct softib_grh grh;
};

/* What a fast registration or a bind asks for. Both use the slot's "mw" fields. */
struct softib_binding {
	u64 iova;
	u64 length;
	u32 key;		/* the region or window to change */
	u32 new_key;
	u32 access;
	union {
		u32 region_key;	/* bind */
		u32 page_size;	/* fast registration */
	};
};

struct softib_send_wqe {
	u64 wr_id;
	u8 opcode;
	u8 flags;
	bool checksummed;	/* it is an IP packet, whose checksums the HCA has computed */
	enum softib_reason error;
	u32 length;
	u32 first_seq;		/* the requester fills in these three */
	u32 packets;
	u32 checksum;		/* in strict mode, of its data as it was posted */
	union {
		__be32 imm;
		u32 invalidate_key;
	};
	union {
		struct {
			u64 va;
			u64 compare_add;
			u64 swap;
			u32 rkey;
			u32 flush_length;
			u8 flush_level;
			u8 flush_placement;
		} remote;
		struct {
			u32 qpn;
			u32 qkey;
			u32 ah_num;
			u16 pkey_index;
			struct softib_av av;
			const struct softib_lso *lso;
		} ud;
		struct softib_binding binding;
	};
	/* Entries that add up to length; with SOFTIB_WR_INLINE, the data itself */
	struct rxe_sge sge[];
};

struct softib_recv_wqe {
	u64 wr_id;
	enum softib_reason error;
	u32 length;		/* at most SOFTIB_MAX_MESSAGE, whatever the entries hold */
	struct rxe_sge sge[SOFTIB_MAX_SGE];
};

struct softib_send_rules {
	u64 opcodes;		/* from softib_send_opcodes() */
	u32 max_sge;
	u32 max_read_sge;
	u32 max_inline;
	u32 max_length;		/* at most SOFTIB_MAX_MESSAGE */
	bool datagram;
	bool checksums;
	bool user;
};

static inline bool softib_wr_among(u32 opcode, u64 set)
{
	return opcode <= SOFTIB_WR_REG_MR && (set & BIT_ULL(opcode));
}

u64 softib_send_opcodes(enum softib_service service, bool user);
size_t softib_send_wqe_size(const struct softib_send_rules *rules);
void softib_send_wqe_read(struct softib_send_wqe *wqe, const struct rxe_send_wqe *slot,
			  const struct softib_send_rules *rules);
void softib_recv_wqe_read(struct softib_recv_wqe *wqe, const struct rxe_recv_wqe *slot,
			  u32 max_sge);

#endif /* SOFTIB_QUEUE_WQE_H */
