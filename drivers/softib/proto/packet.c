// SPDX-License-Identifier: GPL-2.0
/* The opcodes, the two CRCs, and the codec of packets. This file compiles in user space. */
#include <linux/crc32.h>
#include <linux/errno.h>
#include <linux/string.h>
#include <softib/compat.h>

#include "proto/layout.h"
#include "proto/packet.h"

#define EXTENSION_BYTES(f)						\
	(((f) & SOFTIB_HAS_DETH ? SOFTIB_DETH_BYTES : 0) +		\
	 ((f) & SOFTIB_HAS_RETH ? SOFTIB_RETH_BYTES : 0) +		\
	 ((f) & SOFTIB_HAS_ATOMIC_ETH ? SOFTIB_ATOMIC_ETH_BYTES : 0) +	\
	 ((f) & SOFTIB_HAS_AETH ? SOFTIB_AETH_BYTES : 0) +		\
	 ((f) & SOFTIB_HAS_ATOMIC_ACK ? SOFTIB_ATOMIC_ACK_BYTES : 0) +	\
	 ((f) & SOFTIB_HAS_IMM ? SOFTIB_IMM_BYTES : 0) +		\
	 ((f) & SOFTIB_HAS_IETH ? SOFTIB_IETH_BYTES : 0))

#define INFO(f)		{ (f), EXTENSION_BYTES(f) }

#define ONLY		(SOFTIB_IS_FIRST | SOFTIB_IS_LAST)
#define SENDS		(SOFTIB_IS_SEND | SOFTIB_HAS_PAYLOAD)
#define WRITES		(SOFTIB_IS_WRITE | SOFTIB_HAS_PAYLOAD)
#define READ_DATA	(SOFTIB_IS_RESPONSE | SOFTIB_HAS_PAYLOAD)
#define ACKS		(SOFTIB_IS_RESPONSE | ONLY | SOFTIB_HAS_AETH)

const struct softib_opcode_info softib_opcodes[256] = {
	[SOFTIB_RC | SOFTIB_SEND_FIRST] = INFO(SENDS | SOFTIB_IS_FIRST),
	[SOFTIB_RC | SOFTIB_SEND_MIDDLE] = INFO(SENDS),
	[SOFTIB_RC | SOFTIB_SEND_LAST] = INFO(SENDS | SOFTIB_IS_LAST),
	[SOFTIB_RC | SOFTIB_SEND_LAST_IMM] = INFO(SENDS | SOFTIB_IS_LAST | SOFTIB_HAS_IMM),
	[SOFTIB_RC | SOFTIB_SEND_ONLY] = INFO(SENDS | ONLY),
	[SOFTIB_RC | SOFTIB_SEND_ONLY_IMM] = INFO(SENDS | ONLY | SOFTIB_HAS_IMM),
	[SOFTIB_RC | SOFTIB_SEND_LAST_INV] = INFO(SENDS | SOFTIB_IS_LAST | SOFTIB_HAS_IETH),
	[SOFTIB_RC | SOFTIB_SEND_ONLY_INV] = INFO(SENDS | ONLY | SOFTIB_HAS_IETH),

	[SOFTIB_RC | SOFTIB_WRITE_FIRST] = INFO(WRITES | SOFTIB_IS_FIRST | SOFTIB_HAS_RETH),
	[SOFTIB_RC | SOFTIB_WRITE_MIDDLE] = INFO(WRITES),
	[SOFTIB_RC | SOFTIB_WRITE_LAST] = INFO(WRITES | SOFTIB_IS_LAST),
	[SOFTIB_RC | SOFTIB_WRITE_LAST_IMM] = INFO(WRITES | SOFTIB_IS_LAST | SOFTIB_HAS_IMM),
	[SOFTIB_RC | SOFTIB_WRITE_ONLY] = INFO(WRITES | ONLY | SOFTIB_HAS_RETH),
	[SOFTIB_RC | SOFTIB_WRITE_ONLY_IMM] =
		INFO(WRITES | ONLY | SOFTIB_HAS_RETH | SOFTIB_HAS_IMM),

	[SOFTIB_RC | SOFTIB_READ_REQUEST] = INFO(SOFTIB_IS_READ | ONLY | SOFTIB_HAS_RETH),
	[SOFTIB_RC | SOFTIB_COMPARE_SWAP] = INFO(SOFTIB_IS_ATOMIC | ONLY | SOFTIB_HAS_ATOMIC_ETH),
	[SOFTIB_RC | SOFTIB_FETCH_ADD] = INFO(SOFTIB_IS_ATOMIC | ONLY | SOFTIB_HAS_ATOMIC_ETH),
	/* A FLUSH is answered as an empty READ is. No other opcode has an FETH. */
	[SOFTIB_RC | SOFTIB_FLUSH] = {
		SOFTIB_IS_READ | ONLY | SOFTIB_HAS_RETH, SOFTIB_FETH_BYTES + SOFTIB_RETH_BYTES },
	[SOFTIB_RC | SOFTIB_ATOMIC_WRITE] =
		INFO(SOFTIB_IS_ATOMIC_WRITE | ONLY | SOFTIB_HAS_RETH | SOFTIB_HAS_PAYLOAD),

	[SOFTIB_RC | SOFTIB_READ_RESPONSE_FIRST] =
		INFO(READ_DATA | SOFTIB_IS_FIRST | SOFTIB_HAS_AETH),
	[SOFTIB_RC | SOFTIB_READ_RESPONSE_MIDDLE] = INFO(READ_DATA),
	[SOFTIB_RC | SOFTIB_READ_RESPONSE_LAST] =
		INFO(READ_DATA | SOFTIB_IS_LAST | SOFTIB_HAS_AETH),
	[SOFTIB_RC | SOFTIB_READ_RESPONSE_ONLY] = INFO(READ_DATA | ONLY | SOFTIB_HAS_AETH),
	[SOFTIB_RC | SOFTIB_ACKNOWLEDGE] = INFO(ACKS),
	[SOFTIB_RC | SOFTIB_ATOMIC_ACKNOWLEDGE] = INFO(ACKS | SOFTIB_HAS_ATOMIC_ACK),

	[SOFTIB_UC | SOFTIB_SEND_FIRST] = INFO(SENDS | SOFTIB_IS_FIRST),
	[SOFTIB_UC | SOFTIB_SEND_MIDDLE] = INFO(SENDS),
	[SOFTIB_UC | SOFTIB_SEND_LAST] = INFO(SENDS | SOFTIB_IS_LAST),
	[SOFTIB_UC | SOFTIB_SEND_LAST_IMM] = INFO(SENDS | SOFTIB_IS_LAST | SOFTIB_HAS_IMM),
	[SOFTIB_UC | SOFTIB_SEND_ONLY] = INFO(SENDS | ONLY),
	[SOFTIB_UC | SOFTIB_SEND_ONLY_IMM] = INFO(SENDS | ONLY | SOFTIB_HAS_IMM),
	[SOFTIB_UC | SOFTIB_WRITE_FIRST] = INFO(WRITES | SOFTIB_IS_FIRST | SOFTIB_HAS_RETH),
	[SOFTIB_UC | SOFTIB_WRITE_MIDDLE] = INFO(WRITES),
	[SOFTIB_UC | SOFTIB_WRITE_LAST] = INFO(WRITES | SOFTIB_IS_LAST),
	[SOFTIB_UC | SOFTIB_WRITE_LAST_IMM] = INFO(WRITES | SOFTIB_IS_LAST | SOFTIB_HAS_IMM),
	[SOFTIB_UC | SOFTIB_WRITE_ONLY] = INFO(WRITES | ONLY | SOFTIB_HAS_RETH),
	[SOFTIB_UC | SOFTIB_WRITE_ONLY_IMM] =
		INFO(WRITES | ONLY | SOFTIB_HAS_RETH | SOFTIB_HAS_IMM),

	[SOFTIB_UD | SOFTIB_SEND_ONLY] = INFO(SENDS | ONLY | SOFTIB_HAS_DETH),
	[SOFTIB_UD | SOFTIB_SEND_ONLY_IMM] = INFO(SENDS | ONLY | SOFTIB_HAS_IMM | SOFTIB_HAS_DETH),

	[SOFTIB_CNP] = INFO(ONLY | SOFTIB_HAS_PAYLOAD),
};

/*
 * Returns the opcode for a piece of what @opcode carries: a segment of a message, or a
 * packet of a segment. @first and @last say which ends the piece includes.
 */
u8 softib_opcode_slice(u8 opcode, bool first, bool last)
{
	const u16 flags = softib_opcode_flags(opcode);
	const u16 ends = flags & ((first ? SOFTIB_IS_FIRST : 0) | (last ? SOFTIB_IS_LAST : 0));
	u8 family = opcode & SOFTIB_SERVICE_MASK;

	if (ends == (flags & ONLY))
		return opcode;

	/* LAST is just below ONLY, or two below where each has a variant with an immediate. */
	if (ends == SOFTIB_IS_LAST)
		return opcode - (flags & (SOFTIB_IS_RESPONSE | SOFTIB_HAS_IETH) ? 1 : 2);

	if (flags & SOFTIB_IS_SEND)
		return family | (ends ? SOFTIB_SEND_FIRST : SOFTIB_SEND_MIDDLE);
	if (flags & SOFTIB_IS_WRITE)
		return family | (ends ? SOFTIB_WRITE_FIRST : SOFTIB_WRITE_MIDDLE);
	return family | (ends ? SOFTIB_READ_RESPONSE_FIRST : SOFTIB_READ_RESPONSE_MIDDLE);
}

/**
 * softib_icrc() - compute the invariant CRC
 * @packet: the packet from its LRH on, at least to the end of the BTH
 * @len: bytes before the ICRC
 * @has_grh: whether a GRH follows the LRH
 *
 * Return: the CRC, with ones standing for the fields that may change on the way.
 */
u32 softib_icrc(const u8 *packet, u32 len, bool has_grh)
{
	u8 masked[SOFTIB_LRH_BYTES + SOFTIB_GRH_BYTES + SOFTIB_BTH_BYTES];
	u32 bth = SOFTIB_LRH_BYTES + (has_grh ? SOFTIB_GRH_BYTES : 0);
	u32 head = bth + SOFTIB_BTH_BYTES;

	memcpy(masked, packet, head);
	if (has_grh) {
		memset(masked, 0xff, SOFTIB_LRH_BYTES);
		iba_set(masked + SOFTIB_LRH_BYTES, GRH_TRAFFIC_CLASS, ~0ULL);
		iba_set(masked + SOFTIB_LRH_BYTES, GRH_FLOW_LABEL, ~0ULL);
		iba_set(masked + SOFTIB_LRH_BYTES, GRH_HOP_LIMIT, ~0ULL);
	} else {
		iba_set(masked, LRH_VL, ~0ULL);
	}
	iba_set(masked + bth, BTH_VARIANT, ~0ULL);

	return ~crc32_le(crc32_le(~0U, masked, head), packet + head, len - head);
}

/*
 * Returns the variant CRC, which covers all @len bytes before it. The kernel has no CRC with its
 * polynomial, x^16 + x^12 + x^3 + x + 1.
 *
 * Dividing by that cancels each bit by adding it to those 4, 13, 15 and 16 places further on. Its
 * eighth power, which has the same terms eight times as far apart, cancels a whole word in a few
 * shifts. @next and @after are what has been added to the following two words.
 */
u16 softib_vcrc(const u8 *packet, u32 len)
{
	u64 next = 0xffff, after = 0, bits;
	u32 nibble;

	for (; len >= 3 * sizeof(u64); len -= sizeof(u64), packet += sizeof(u64)) {
		bits = get_unaligned_le64(packet) ^ next;
		bits ^= bits << 32;
		next = after ^ bits >> 32 ^ bits << 40 ^ bits << 56;
		after = bits >> 24 ^ bits >> 8 ^ bits;
	}
	for (nibble = 0; nibble < 2 * len; nibble++) {
		bits = (next ^ packet[nibble / 2] >> nibble % 2 * 4) & 0xf;
		next = (next >> 4 | after << 60) ^ bits ^ bits << 9 ^ bits << 11 ^ bits << 12;
		after >>= 4;
	}
	return ~next;
}

static void encode_lrh(const struct softib_hdr *hdr, u8 *out)
{
	iba_set(out, LRH_VL, hdr->vl);
	iba_set(out, LRH_SL, hdr->sl);
	iba_set(out, LRH_NEXT_HEADER, hdr->has_grh ? LRH_NEXT_IS_GRH : LRH_NEXT_IS_BTH);
	iba_set(out, LRH_DLID, hdr->dlid);
	iba_set(out, LRH_WORDS, softib_packet_bytes(hdr) / 4);
	iba_set(out, LRH_SLID, hdr->slid);
}

/* Writes the SOFTIB_GRH_BYTES of @hdr's GRH. */
void softib_grh_encode(const struct softib_hdr *hdr, u8 *out)
{
	memset(out, 0, GRH_SGID_OFFSET);
	iba_set(out, GRH_VERSION, GRH_VERSION_6);
	iba_set(out, GRH_TRAFFIC_CLASS, hdr->grh.traffic_class);
	iba_set(out, GRH_FLOW_LABEL, hdr->grh.flow_label);
	iba_set(out, GRH_PAYLOAD_BYTES,
		softib_packet_bytes(hdr) - SOFTIB_LRH_BYTES - SOFTIB_GRH_BYTES);
	iba_set(out, GRH_NEXT_HEADER, GRH_NEXT_IS_BTH);
	iba_set(out, GRH_HOP_LIMIT, hdr->grh.hop_limit);
	memcpy(out + GRH_SGID_OFFSET, hdr->grh.sgid, SOFTIB_GID_BYTES);
	memcpy(out + GRH_DGID_OFFSET, hdr->grh.dgid, SOFTIB_GID_BYTES);
}

static void encode_bth(const struct softib_hdr *hdr, u8 *out)
{
	iba_set(out, BTH_OPCODE, hdr->opcode | (hdr->xrc ? SOFTIB_XRC : 0));
	iba_set(out, BTH_SOLICITED, hdr->solicited);
	iba_set(out, BTH_MIG_REQ, hdr->migrated);
	iba_set(out, BTH_PAD, -hdr->payload_len % 4);
	iba_set(out, BTH_PKEY, hdr->pkey);
	iba_set(out, BTH_FECN, hdr->fecn);
	iba_set(out, BTH_BECN, hdr->becn);
	iba_set(out, BTH_DEST_QPN, hdr->dest_qpn);
	iba_set(out, BTH_ACK_REQ, hdr->ack_req);
	iba_set(out, BTH_PSN, hdr->psn);
}

static void encode_extensions(const struct softib_hdr *hdr, u8 *out)
{
	u16 flags = softib_opcode_flags(hdr->opcode);

	if (flags & SOFTIB_HAS_DETH) {
		iba_set(out, DETH_QKEY, hdr->qkey);
		iba_set(out, DETH_SRC_QPN, hdr->src_qpn);
		out += SOFTIB_DETH_BYTES;
	}
	if (softib_hdr_has_xrceth(hdr)) {
		iba_set(out, XRCETH_SRQN, hdr->srqn);
		out += SOFTIB_XRCETH_BYTES;
	}
	if (hdr->opcode == SOFTIB_FLUSH) {
		iba_set(out, FETH_LEVEL, hdr->flush_level);
		iba_set(out, FETH_PLACEMENT, hdr->flush_placement);
		out += SOFTIB_FETH_BYTES;
	}
	if (flags & SOFTIB_HAS_RETH) {
		iba_set(out, RETH_VA, hdr->va);
		iba_set(out, RETH_RKEY, hdr->rkey);
		iba_set(out, RETH_DMA_LEN, hdr->dma_len);
		out += SOFTIB_RETH_BYTES;
	}
	if (flags & SOFTIB_HAS_AETH) {
		iba_set(out, AETH_SYNDROME, hdr->syndrome);
		iba_set(out, AETH_MSN, hdr->msn);
		out += SOFTIB_AETH_BYTES;
	}

	/* Each of the remaining headers is the last one of its packet. */
	if (flags & SOFTIB_HAS_ATOMIC_ETH) {
		iba_set(out, ATOMIC_ETH_VA, hdr->va);
		iba_set(out, ATOMIC_ETH_RKEY, hdr->rkey);
		iba_set(out, ATOMIC_ETH_SWAP_ADD, hdr->swap_add);
		iba_set(out, ATOMIC_ETH_COMPARE, hdr->compare);
	} else if (flags & SOFTIB_HAS_ATOMIC_ACK) {
		iba_set(out, ATOMIC_ACK_ORIGINAL, hdr->original);
	} else if (flags & SOFTIB_HAS_IMM) {
		memcpy(out, &hdr->imm, SOFTIB_IMM_BYTES);
	} else if (flags & SOFTIB_HAS_IETH) {
		iba_set(out, IETH_RKEY, hdr->invalidate_rkey);
	}
}

/**
 * softib_wire_encode() - put headers, padding and CRCs around a payload
 * @hdr: the headers
 * @wire: the packet's first byte. The payload is already softib_head_bytes()
 *        further on, with SOFTIB_MAX_TAIL_BYTES of room after it.
 *
 * Return: the packet's length, VCRC included.
 */
u32 softib_wire_encode(const struct softib_hdr *hdr, u8 *wire)
{
	u32 head = softib_head_bytes(hdr), len = softib_packet_bytes(hdr);
	u32 icrc_at = len - SOFTIB_ICRC_BYTES;
	u8 *out = wire + SOFTIB_LRH_BYTES;

	memset(wire, 0, head);
	encode_lrh(hdr, wire);
	if (hdr->has_grh) {
		softib_grh_encode(hdr, out);
		out += SOFTIB_GRH_BYTES;
	}
	encode_bth(hdr, out);
	encode_extensions(hdr, out + SOFTIB_BTH_BYTES);
	memset(wire + head + hdr->payload_len, 0, -hdr->payload_len % 4);

	put_unaligned_le32(softib_icrc(wire, icrc_at, hdr->has_grh), wire + icrc_at);
	put_unaligned_le16(softib_vcrc(wire, len), wire + len);
	return len + SOFTIB_VCRC_BYTES;
}

static bool decode_lrh(struct softib_hdr *hdr, const u8 *in, u32 len)
{
	u8 next = iba_get(in, LRH_NEXT_HEADER);

	hdr->vl = iba_get(in, LRH_VL);
	hdr->sl = iba_get(in, LRH_SL);
	hdr->dlid = iba_get(in, LRH_DLID);
	hdr->slid = iba_get(in, LRH_SLID);
	hdr->has_grh = next == LRH_NEXT_IS_GRH;
	return !iba_get(in, LRH_VERSION) && iba_get(in, LRH_WORDS) * 4 == len &&
	       (hdr->has_grh || next == LRH_NEXT_IS_BTH);
}

static bool decode_grh(struct softib_grh *grh, const u8 *in, u32 len)
{
	if (len < SOFTIB_GRH_BYTES + SOFTIB_BTH_BYTES + SOFTIB_ICRC_BYTES)
		return false;

	grh->traffic_class = iba_get(in, GRH_TRAFFIC_CLASS);
	grh->flow_label = iba_get(in, GRH_FLOW_LABEL);
	grh->hop_limit = iba_get(in, GRH_HOP_LIMIT);
	memcpy(grh->sgid, in + GRH_SGID_OFFSET, SOFTIB_GID_BYTES);
	memcpy(grh->dgid, in + GRH_DGID_OFFSET, SOFTIB_GID_BYTES);
	return iba_get(in, GRH_VERSION) == GRH_VERSION_6 &&
	       iba_get(in, GRH_NEXT_HEADER) == GRH_NEXT_IS_BTH &&
	       iba_get(in, GRH_PAYLOAD_BYTES) == len - SOFTIB_GRH_BYTES;
}

static bool decode_bth(struct softib_hdr *hdr, const u8 *in, u32 packet_len)
{
	u32 overhead;
	u16 flags;

	hdr->opcode = iba_get(in, BTH_OPCODE);
	hdr->xrc = (hdr->opcode & SOFTIB_SERVICE_MASK) == SOFTIB_XRC;
	if (hdr->xrc)
		hdr->opcode -= SOFTIB_XRC;
	hdr->solicited = iba_get(in, BTH_SOLICITED);
	hdr->migrated = iba_get(in, BTH_MIG_REQ);
	hdr->pkey = iba_get(in, BTH_PKEY);
	hdr->fecn = iba_get(in, BTH_FECN);
	hdr->becn = iba_get(in, BTH_BECN);
	hdr->dest_qpn = iba_get(in, BTH_DEST_QPN);
	hdr->ack_req = iba_get(in, BTH_ACK_REQ);
	hdr->psn = iba_get(in, BTH_PSN);

	flags = softib_opcode_flags(hdr->opcode);
	overhead = softib_hdr_overhead(hdr) + iba_get(in, BTH_PAD);
	if (!flags || iba_get(in, BTH_VERSION) || packet_len < overhead)
		return false;
	hdr->payload_len = packet_len - overhead;
	return hdr->payload_len <= (flags & SOFTIB_HAS_PAYLOAD ? SOFTIB_MAX_MTU : 0);
}

static void decode_extensions(struct softib_hdr *hdr, const u8 *in)
{
	u16 flags = softib_opcode_flags(hdr->opcode);

	if (flags & SOFTIB_HAS_DETH) {
		hdr->qkey = iba_get(in, DETH_QKEY);
		hdr->src_qpn = iba_get(in, DETH_SRC_QPN);
		in += SOFTIB_DETH_BYTES;
	}
	if (softib_hdr_has_xrceth(hdr)) {
		hdr->srqn = iba_get(in, XRCETH_SRQN);
		in += SOFTIB_XRCETH_BYTES;
	}
	if (hdr->opcode == SOFTIB_FLUSH) {
		hdr->flush_level = iba_get(in, FETH_LEVEL);
		hdr->flush_placement = iba_get(in, FETH_PLACEMENT);
		in += SOFTIB_FETH_BYTES;
	}
	if (flags & SOFTIB_HAS_RETH) {
		hdr->va = iba_get(in, RETH_VA);
		hdr->rkey = iba_get(in, RETH_RKEY);
		hdr->dma_len = iba_get(in, RETH_DMA_LEN);
		in += SOFTIB_RETH_BYTES;
	}
	if (flags & SOFTIB_HAS_AETH) {
		hdr->syndrome = iba_get(in, AETH_SYNDROME);
		hdr->msn = iba_get(in, AETH_MSN);
		in += SOFTIB_AETH_BYTES;
	}

	if (flags & SOFTIB_HAS_ATOMIC_ETH) {
		hdr->va = iba_get(in, ATOMIC_ETH_VA);
		hdr->rkey = iba_get(in, ATOMIC_ETH_RKEY);
		hdr->swap_add = iba_get(in, ATOMIC_ETH_SWAP_ADD);
		hdr->compare = iba_get(in, ATOMIC_ETH_COMPARE);
	} else if (flags & SOFTIB_HAS_ATOMIC_ACK) {
		hdr->original = iba_get(in, ATOMIC_ACK_ORIGINAL);
	} else if (flags & SOFTIB_HAS_IMM) {
		memcpy(&hdr->imm, in, SOFTIB_IMM_BYTES);
	} else if (flags & SOFTIB_HAS_IETH) {
		hdr->invalidate_rkey = iba_get(in, IETH_RKEY);
	}
}

/**
 * softib_wire_decode() - check a packet and decode its headers
 * @hdr: receives the headers, with zero in the fields of absent ones
 * @wire: any bytes. A good packet's payload is softib_head_bytes() into them.
 * @len: their number, VCRC included
 *
 * Return: 0, -EBADMSG for a wrong CRC, or -EPROTO for a malformed packet.
 */
int softib_wire_decode(struct softib_hdr *hdr, const u8 *wire, u32 len)
{
	u32 bth = SOFTIB_LRH_BYTES, icrc_at;

	memset(hdr, 0, sizeof(*hdr));
	if (len < SOFTIB_MIN_WIRE_BYTES || len > SOFTIB_MAX_WIRE_BYTES)
		return -EPROTO;
	len -= SOFTIB_VCRC_BYTES;
	if (get_unaligned_le16(wire + len) != softib_vcrc(wire, len))
		return -EBADMSG;

	if (!decode_lrh(hdr, wire, len))
		return -EPROTO;
	if (hdr->has_grh) {
		if (!decode_grh(&hdr->grh, wire + SOFTIB_LRH_BYTES, len - SOFTIB_LRH_BYTES))
			return -EPROTO;
		bth += SOFTIB_GRH_BYTES;
	}
	icrc_at = len - SOFTIB_ICRC_BYTES;
	if (get_unaligned_le32(wire + icrc_at) != softib_icrc(wire, icrc_at, hdr->has_grh))
		return -EBADMSG;

	if (!decode_bth(hdr, wire + bth, len))
		return -EPROTO;
	decode_extensions(hdr, wire + bth + SOFTIB_BTH_BYTES);
	return 0;
}
