/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The format of an InfiniBand packet: its headers in host order, its opcodes, its sequence
 * numbers, and the codec between those and the bytes from LRH to VCRC.
 */
#ifndef SOFTIB_PROTO_PACKET_H
#define SOFTIB_PROTO_PACKET_H

#include <linux/bits.h>
#include <linux/types.h>

#define SOFTIB_LRH_BYTES	8
#define SOFTIB_GRH_BYTES	40
#define SOFTIB_BTH_BYTES	12
#define SOFTIB_ICRC_BYTES	4
#define SOFTIB_VCRC_BYTES	2
#define SOFTIB_GID_BYTES	16
#define SOFTIB_MAX_MTU		4096

#define SOFTIB_SLS		16
#define SOFTIB_VL_MANAGEMENT	15
#define SOFTIB_LID_MULTICAST	0xc000
#define SOFTIB_LID_PERMISSIVE	0xffff
#define SOFTIB_QPN_SMI		0
#define SOFTIB_QPN_GSI		1
#define SOFTIB_QPN_MULTICAST	0xffffff

static inline bool softib_lid_is_multicast(u16 lid)
{
	return lid >= SOFTIB_LID_MULTICAST && lid != SOFTIB_LID_PERMISSIVE;
}

struct softib_grh {
	u32 flow_label;
	u8 traffic_class;
	u8 hop_limit;
	u8 sgid[SOFTIB_GID_BYTES];
	u8 dgid[SOFTIB_GID_BYTES];
};

/*
 * The opcode decides which extension headers are present, and the fields of
 * the others mean nothing. On the direct path one such structure stands for
 * a run of packets, so that payload_len may exceed the MTU.
 */
struct softib_hdr {
	/* LRH */
	u16 dlid;
	u16 slid;
	u8 sl;
	u8 vl;
	bool has_grh;

	/* BTH */
	u8 opcode;
	bool solicited;
	bool ack_req;
	bool migrated;
	bool fecn;
	bool becn;
	bool xrc;		/* the opcode is RC's here, and XRC's on the wire */
	u16 pkey;
	u32 dest_qpn;
	u32 psn;

	/* The length excludes the padding. */
	u32 payload_len;

	/* DETH */
	u32 qkey;
	u32 src_qpn;

	/* XRCETH, which every request of XRC has */
	u32 srqn;

	/* FETH */
	u8 flush_level;
	u8 flush_placement;

	/* RETH and AtomicETH */
	u64 va;
	u32 rkey;
	u32 dma_len;
	u64 swap_add;
	u64 compare;

	/* AETH and AtomicAckETH */
	u8 syndrome;
	u32 msn;
	u64 original;

	/* ImmDt and IETH */
	__be32 imm;
	u32 invalidate_rkey;

	struct softib_grh grh;

	/* The last three fields are not on the wire. */
	u32 static_mbps;	/* the data rate to which the sender must keep, or 0 */
	bool ip_checksum_ok;	/* the sending HCA has computed the IP checksums */
	u8 vport;		/* the virtual port whose QP1 is meant */
};

/* An opcode is a service ORed with an operation. */
enum softib_service {
	SOFTIB_RC = 0x00,
	SOFTIB_UC = 0x20,
	SOFTIB_UD = 0x60,
};

/* XRC follows the rules of RC, so only the codec knows its opcodes. */
#define SOFTIB_XRC		0xa0
#define SOFTIB_SERVICE_MASK	0xe0
#define SOFTIB_SERVICE_SHIFT	5

/* The congestion notification packet belongs to no service. Its payload is reserved. */
#define SOFTIB_CNP		0x80
#define SOFTIB_CNP_BYTES	16

enum softib_operation {
	SOFTIB_SEND_FIRST		= 0x00,
	SOFTIB_SEND_MIDDLE		= 0x01,
	SOFTIB_SEND_LAST		= 0x02,
	SOFTIB_SEND_LAST_IMM		= 0x03,
	SOFTIB_SEND_ONLY		= 0x04,
	SOFTIB_SEND_ONLY_IMM		= 0x05,
	SOFTIB_WRITE_FIRST		= 0x06,
	SOFTIB_WRITE_MIDDLE		= 0x07,
	SOFTIB_WRITE_LAST		= 0x08,
	SOFTIB_WRITE_LAST_IMM		= 0x09,
	SOFTIB_WRITE_ONLY		= 0x0a,
	SOFTIB_WRITE_ONLY_IMM		= 0x0b,
	SOFTIB_READ_REQUEST		= 0x0c,
	SOFTIB_READ_RESPONSE_FIRST	= 0x0d,
	SOFTIB_READ_RESPONSE_MIDDLE	= 0x0e,
	SOFTIB_READ_RESPONSE_LAST	= 0x0f,
	SOFTIB_READ_RESPONSE_ONLY	= 0x10,
	SOFTIB_ACKNOWLEDGE		= 0x11,
	SOFTIB_ATOMIC_ACKNOWLEDGE	= 0x12,
	SOFTIB_COMPARE_SWAP		= 0x13,
	SOFTIB_FETCH_ADD		= 0x14,
	SOFTIB_SEND_LAST_INV		= 0x16,
	SOFTIB_SEND_ONLY_INV		= 0x17,
	SOFTIB_FLUSH			= 0x1c,
	SOFTIB_ATOMIC_WRITE		= 0x1d,
};

/* Extension headers, in wire order, and the payload */
#define SOFTIB_HAS_DETH		BIT(0)
#define SOFTIB_HAS_RETH		BIT(1)
#define SOFTIB_HAS_ATOMIC_ETH	BIT(2)
#define SOFTIB_HAS_AETH		BIT(3)
#define SOFTIB_HAS_ATOMIC_ACK	BIT(4)
#define SOFTIB_HAS_IMM		BIT(5)
#define SOFTIB_HAS_IETH		BIT(6)
#define SOFTIB_HAS_PAYLOAD	BIT(7)
/* The packet's place in its message */
#define SOFTIB_IS_FIRST		BIT(8)
#define SOFTIB_IS_LAST		BIT(9)
/* The kind of message: exactly one of these */
#define SOFTIB_IS_SEND		BIT(10)
#define SOFTIB_IS_WRITE		BIT(11)
#define SOFTIB_IS_READ		BIT(12)
#define SOFTIB_IS_ATOMIC	BIT(13)
#define SOFTIB_IS_ATOMIC_WRITE	BIT(14)
#define SOFTIB_IS_RESPONSE	BIT(15)

#define SOFTIB_DETH_BYTES	8
#define SOFTIB_XRCETH_BYTES	4
#define SOFTIB_FETH_BYTES	4
#define SOFTIB_RETH_BYTES	16
#define SOFTIB_ATOMIC_ETH_BYTES	28
#define SOFTIB_AETH_BYTES	4
#define SOFTIB_ATOMIC_ACK_BYTES	8
#define SOFTIB_IMM_BYTES	4
#define SOFTIB_IETH_BYTES	4

struct softib_opcode_info {
	u16 flags;
	u8 extension_bytes;
};

extern const struct softib_opcode_info softib_opcodes[256];

/* Returns 0 for an opcode that softib does not know. */
static inline u16 softib_opcode_flags(u8 opcode)
{
	return softib_opcodes[opcode].flags;
}

static inline bool softib_hdr_has_xrceth(const struct softib_hdr *hdr)
{
	return hdr->xrc && !(softib_opcode_flags(hdr->opcode) & SOFTIB_IS_RESPONSE);
}

/* Returns the bytes from LRH to ICRC that are neither payload nor padding. */
static inline u32 softib_hdr_overhead(const struct softib_hdr *hdr)
{
	return SOFTIB_LRH_BYTES + (hdr->has_grh ? SOFTIB_GRH_BYTES : 0) + SOFTIB_BTH_BYTES +
	       (softib_hdr_has_xrceth(hdr) ? SOFTIB_XRCETH_BYTES : 0) +
	       softib_opcodes[hdr->opcode].extension_bytes + SOFTIB_ICRC_BYTES;
}

u8 softib_opcode_slice(u8 opcode, bool first, bool last);

/* Packet sequence numbers have 24 bits, and wrap. */
#define SOFTIB_PSN_MASK		0xffffffU
#define SOFTIB_PSN_HALF		0x800000U

static inline u32 softib_psn_add(u32 psn, u32 count)
{
	return (psn + count) & SOFTIB_PSN_MASK;
}

/* Returns how far @psn is ahead of @base. Half of the numbers count as behind it. */
static inline s32 softib_psn_diff(u32 psn, u32 base)
{
	return (s32)((psn - base + SOFTIB_PSN_HALF) & SOFTIB_PSN_MASK) - (s32)SOFTIB_PSN_HALF;
}

/* Returns how many PSNs @bytes take: one for each MTU, and one for an empty message. */
static inline u32 softib_psn_count(u32 bytes, u8 mtu_shift)
{
	return bytes ? ((bytes - 1) >> mtu_shift) + 1 : 1;
}

/* The syndrome of an acknowledgment */
#define SOFTIB_AETH_KIND_MASK		0x60
#define SOFTIB_AETH_VALUE_MASK		0x1f

#define SOFTIB_AETH_ACK			0x00
#define SOFTIB_AETH_RNR			0x20
#define SOFTIB_AETH_NAK			0x60

/* The credit count that means "this responder does not count credits" */
#define SOFTIB_ACK_NO_CREDITS		(SOFTIB_AETH_ACK | 0x1f)
#define SOFTIB_NAK_SEQUENCE		(SOFTIB_AETH_NAK | 0)
#define SOFTIB_NAK_INVALID_REQUEST	(SOFTIB_AETH_NAK | 1)
#define SOFTIB_NAK_ACCESS		(SOFTIB_AETH_NAK | 2)
#define SOFTIB_NAK_OPERATIONAL		(SOFTIB_AETH_NAK | 3)

#define SOFTIB_MAX_TIMER_CODE		31
#define SOFTIB_MAX_RETRY		7
#define SOFTIB_RNR_RETRY_FOREVER	7

/* Codes 1, 2, 3, 4, 5, ... wait 1, 2, 3, 4, 6, 8, 12, ... times 10 us; 0 stands for 32. */
static inline u64 softib_rnr_delay_ns(u8 code)
{
	const u64 unit = 10000;

	if (code == 1)
		return unit;
	if (!code)
		code = SOFTIB_MAX_TIMER_CODE + 1;
	return (2 + code % 2) * unit << (code / 2 - 1);
}

/* Returns the local ACK timeout. @code must not be 0, which means that there is none. */
static inline u64 softib_ack_timeout_ns(u8 code)
{
	return 4096ULL << code;
}

/* The most bytes that go before and after a payload */
#define SOFTIB_MAX_HEAD_BYTES \
	(SOFTIB_LRH_BYTES + SOFTIB_GRH_BYTES + SOFTIB_BTH_BYTES + SOFTIB_XRCETH_BYTES + \
	 SOFTIB_ATOMIC_ETH_BYTES)
#define SOFTIB_MAX_TAIL_BYTES	(3 + SOFTIB_ICRC_BYTES + SOFTIB_VCRC_BYTES)

#define SOFTIB_MIN_WIRE_BYTES \
	(SOFTIB_LRH_BYTES + SOFTIB_BTH_BYTES + SOFTIB_ICRC_BYTES + SOFTIB_VCRC_BYTES)
#define SOFTIB_MAX_WIRE_BYTES	(SOFTIB_MAX_HEAD_BYTES + SOFTIB_MAX_MTU + SOFTIB_MAX_TAIL_BYTES)

/* Returns the number of bytes before the payload. */
static inline u32 softib_head_bytes(const struct softib_hdr *hdr)
{
	return softib_hdr_overhead(hdr) - SOFTIB_ICRC_BYTES;
}

/* Returns the length from LRH to ICRC, which is what the LRH and the port counters count. */
static inline u32 softib_packet_bytes(const struct softib_hdr *hdr)
{
	return softib_hdr_overhead(hdr) + ((hdr->payload_len + 3) & ~3U);
}

void softib_grh_encode(const struct softib_hdr *hdr, u8 *out);
u32 softib_wire_encode(const struct softib_hdr *hdr, u8 *wire);
int softib_wire_decode(struct softib_hdr *hdr, const u8 *wire, u32 len);

/* Both CRCs go on the wire with the low byte first. */
u32 softib_icrc(const u8 *packet, u32 len, bool has_grh);
u16 softib_vcrc(const u8 *packet, u32 len);

#endif /* SOFTIB_PROTO_PACKET_H */
