/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work requests and completions in the one form that the transport knows. A front end decodes its
 * own format into these, and encodes its own from them. Constants have the values of the verbs
 * ABI. This file and work.c also compile in user space.
 */
#ifndef SOFTIB_QUEUE_WORK_H
#define SOFTIB_QUEUE_WORK_H

#include <linux/bits.h>
#include <linux/types.h>

#include "proto/packet.h"
#include "proto/reason.h"

#define SOFTIB_MAX_MESSAGE	0x80000000U
#define SOFTIB_ATOMIC_BYTES	8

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
	SOFTIB_WR_FRONT_END	= 31,	/* the front end carries it out, when its turn has come */
	SOFTIB_WR_REG_MR	= 32,
};

#define SOFTIB_WR_BIT(name)	BIT_ULL(SOFTIB_WR_##name)
#define SOFTIB_WRS_ATOMIC	(SOFTIB_WR_BIT(COMPARE_SWAP) | SOFTIB_WR_BIT(FETCH_ADD))

/* Local requests send nothing. The responder answers the next set with data. */
#define SOFTIB_WRS_LOCAL \
	(SOFTIB_WR_BIT(LOCAL_INV) | SOFTIB_WR_BIT(BIND_MW) | SOFTIB_WR_BIT(REG_MR) | \
	 SOFTIB_WR_BIT(FRONT_END))
#define SOFTIB_WRS_ANSWERED \
	(SOFTIB_WR_BIT(READ) | SOFTIB_WR_BIT(FLUSH) | SOFTIB_WRS_ATOMIC)

#define SOFTIB_WR_FENCE		BIT(0)
#define SOFTIB_WR_SIGNALED	BIT(1)
#define SOFTIB_WR_SOLICITED	BIT(2)
#define SOFTIB_WR_INLINE	BIT(3)
#define SOFTIB_WR_IP_CSUM	BIT(4)

/* A local read needs no right. */
#define SOFTIB_ACCESS_LOCAL_READ	0
#define SOFTIB_ACCESS_LOCAL_WRITE	BIT(0)
#define SOFTIB_ACCESS_REMOTE_WRITE	BIT(1)
#define SOFTIB_ACCESS_REMOTE_READ	BIT(2)
#define SOFTIB_ACCESS_REMOTE_ATOMIC	BIT(3)
#define SOFTIB_ACCESS_MW_BIND		BIT(4)
#define SOFTIB_ACCESS_ZERO_BASED	BIT(5)
#define SOFTIB_ACCESS_FLUSH_GLOBAL	BIT(8)
#define SOFTIB_ACCESS_RELAXED_ORDERING	BIT(20)
#define SOFTIB_ACCESS_REMOTE \
	(SOFTIB_ACCESS_REMOTE_READ | SOFTIB_ACCESS_REMOTE_WRITE | SOFTIB_ACCESS_REMOTE_ATOMIC)

enum softib_status {
	SOFTIB_WC_SUCCESS		= 0,
	SOFTIB_WC_LOC_LEN_ERR		= 1,
	SOFTIB_WC_LOC_QP_OP_ERR		= 2,
	SOFTIB_WC_LOC_PROT_ERR		= 4,
	SOFTIB_WC_FLUSH_ERR		= 5,
	SOFTIB_WC_MW_BIND_ERR		= 6,
	SOFTIB_WC_BAD_RESP_ERR		= 7,
	SOFTIB_WC_LOC_ACCESS_ERR	= 8,
	SOFTIB_WC_REM_INV_REQ_ERR	= 9,
	SOFTIB_WC_REM_ACCESS_ERR	= 10,
	SOFTIB_WC_REM_OP_ERR		= 11,
	SOFTIB_WC_RETRY_EXC_ERR		= 12,
	SOFTIB_WC_RNR_RETRY_EXC_ERR	= 13,
};

struct softib_sge {
	u64 addr;
	u32 length;
	u32 key;
};

struct softib_av {
	u16 dlid;
	u8 sl;
	u8 path_bits;
	bool has_grh;
	u32 static_mbps;	/* the data rate, or 0 for the port's */
	struct softib_grh grh;
};

/* The headers of a large TCP send have room for IPoIB's, and for IPv4 and TCP with all options. */
struct softib_lso {
	u16 mss;
	u16 header_len;
	u8 header[124];
};

/* A bind or a fast registration gives @key a range, rights and the tag of @new_key. */
struct softib_binding {
	u64 iova;
	u64 length;
	u32 key;
	u32 new_key;
	u32 access;
	u32 region_key;		/* for a bind */
	u32 page_size;		/* for a fast registration */
};

/* If @error is set, only @wr_id, @opcode and @flags mean anything. */
struct softib_send_wqe {
	u64 wr_id;
	u8 opcode;
	u8 flags;
	bool checksummed;	/* the HCA has found an IP packet, and computed its checksums */
	enum softib_reason error;
	u32 length;
	u32 first_seq;		/* the requester fills in this and the next */
	u32 packets;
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
			u32 srqn;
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
	/* The entries cover @length, and none is empty. An inline request has its data here. */
	struct softib_sge sge[];
};

struct softib_recv_wqe {
	u64 wr_id;
	enum softib_reason error;
	u32 length;		/* at most SOFTIB_MAX_MESSAGE, whatever the entries hold */
	struct softib_sge sge[];
};

/* For a receive, @opcode says what the sender posted, and the fields after it are valid. */
struct softib_cqe {
	u64 wr_id;
	u32 byte_len;
	u8 status;		/* enum softib_status */
	u8 reason;		/* enum softib_reason */
	u8 port_num;
	bool is_receive;
	u8 opcode;		/* enum softib_wr_opcode */
	u8 sl;
	u8 path_bits;
	bool has_grh;
	bool solicited;
	bool checksum_ok;
	u16 slid;
	u16 pkey_index;
	u32 src_qpn;
	union {
		__be32 imm;
		u32 invalidated_key;
	};
};

/* These say which requests one send queue accepts. */
struct softib_send_rules {
	u64 opcodes;		/* a bit for each */
	u32 max_sge;
	u32 max_read_sge;
	u32 max_inline;
	u32 max_length;		/* at most SOFTIB_MAX_MESSAGE */
	bool datagram;
	bool checksums;
};

static inline bool softib_wr_among(u32 opcode, u64 set)
{
	return opcode <= SOFTIB_WR_REG_MR && (set & BIT_ULL(opcode));
}

u64 softib_send_opcodes(enum softib_service service, bool user);
size_t softib_send_wqe_size(const struct softib_send_rules *rules);
enum softib_reason softib_send_wqe_set_inline(struct softib_send_wqe *wqe, const void *data,
					      u32 length, const struct softib_send_rules *rules);
enum softib_reason softib_send_wqe_set_sges(struct softib_send_wqe *wqe,
					    const struct softib_sge *sges, u32 count,
					    const struct softib_send_rules *rules);
void softib_recv_wqe_set_sges(struct softib_recv_wqe *wqe, const struct softib_sge *sges,
			      u32 count, u32 max_sge);

#endif /* SOFTIB_QUEUE_WORK_H */
