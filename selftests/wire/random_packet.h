/* SPDX-License-Identifier: GPL-2.0 */
/* Packets of every opcode, with random fields. */
#ifndef SOFTIB_SELFTESTS_RANDOM_PACKET_H
#define SOFTIB_SELFTESTS_RANDOM_PACKET_H

#include "codec_model.h"
#include "lib/random.h"

static inline void random_extensions(uint64_t *seed, struct softib_hdr *hdr)
{
	u16 flags = softib_opcode_flags(hdr->opcode);

	if (softib_hdr_has_xrceth(hdr))
		hdr->srqn = random_below(seed, 1 << 24);
	if (flags & SOFTIB_HAS_DETH) {
		hdr->qkey = random_u64(seed);
		hdr->src_qpn = random_below(seed, 1 << 24);
	}
	if (flags & (SOFTIB_HAS_RETH | SOFTIB_HAS_ATOMIC_ETH)) {
		hdr->va = random_u64(seed);
		hdr->rkey = random_u64(seed);
	}
	if (hdr->opcode == SOFTIB_FLUSH) {
		hdr->flush_level = random_below(seed, 4);
		hdr->flush_placement = random_below(seed, 16);
	}
	if (flags & SOFTIB_HAS_RETH)
		hdr->dma_len = random_u64(seed);
	if (flags & SOFTIB_HAS_ATOMIC_ETH) {
		hdr->swap_add = random_u64(seed);
		hdr->compare = random_u64(seed);
	}
	if (flags & SOFTIB_HAS_AETH) {
		hdr->syndrome = random_u64(seed);
		hdr->msn = random_below(seed, 1 << 24);
	}
	if (flags & SOFTIB_HAS_ATOMIC_ACK)
		hdr->original = random_u64(seed);
	if (flags & SOFTIB_HAS_IMM)
		hdr->imm = random_u64(seed);
	if (flags & SOFTIB_HAS_IETH)
		hdr->invalidate_rkey = random_u64(seed);
}

/* Encodes a random packet into @wire, and returns its length. */
static inline u32 random_packet(uint64_t *seed, struct softib_hdr *hdr, u8 *wire, u32 max_payload)
{
	memset(hdr, 0, sizeof(*hdr));
	do {
		hdr->opcode = random_u64(seed);
	} while (!softib_opcode_flags(hdr->opcode));
	hdr->xrc = (hdr->opcode & SOFTIB_SERVICE_MASK) == SOFTIB_RC && !random_below(seed, 4);
	hdr->dlid = random_u64(seed);
	hdr->slid = random_u64(seed);
	hdr->sl = random_below(seed, 16);
	hdr->vl = random_below(seed, 16);
	hdr->solicited = random_below(seed, 2);
	hdr->ack_req = random_below(seed, 2);
	hdr->migrated = random_below(seed, 2);
	hdr->fecn = random_below(seed, 2);
	hdr->becn = random_below(seed, 2);
	hdr->pkey = random_u64(seed);
	hdr->dest_qpn = random_below(seed, 1 << 24);
	hdr->psn = random_below(seed, 1 << 24);
	hdr->has_grh = random_below(seed, 2);
	if (hdr->has_grh) {
		hdr->grh.flow_label = random_below(seed, 1 << 20);
		hdr->grh.traffic_class = random_u64(seed);
		hdr->grh.hop_limit = random_u64(seed);
		random_fill(seed, hdr->grh.sgid, SOFTIB_GID_BYTES);
		random_fill(seed, hdr->grh.dgid, SOFTIB_GID_BYTES);
	}
	random_extensions(seed, hdr);
	if (softib_opcode_flags(hdr->opcode) & SOFTIB_HAS_PAYLOAD)
		hdr->payload_len = random_below(seed, 4) ? random_below(seed, max_payload) :
							   max_payload;

	random_fill(seed, wire + softib_head_bytes(hdr), hdr->payload_len);
	return softib_wire_encode(hdr, wire);
}

#endif
