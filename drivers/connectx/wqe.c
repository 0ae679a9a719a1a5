// SPDX-License-Identifier: GPL-2.0
/* Users write these requests, so any bytes may come. The decoder works on a private copy. */

#include <linux/bitfield.h>
#include <linux/string.h>

#include "wqe.h"

#define FENCE_MODE	GENMASK(7, 5)
#define QUEUE_NUMBER	GENMASK(23, 0)
#define KEY_TAG		GENMASK(7, 0)

/* These are fields of an address vector. */
#define AV_RATE		GENMASK(7, 4)
#define AV_SL		GENMASK(3, 0)
#define AV_PATH_BITS	GENMASK(6, 0)
#define AV_HAS_GRH	BIT(30)
#define AV_GID_INDEX	GENMASK(27, 20)
#define AV_FLOW_LABEL	GENMASK(19, 0)

/* An empty entry with this key ends a receive's list. */
#define END_OF_LIST	0x100

struct reader {
	const u8 *at, *end;
};

/* Returns the next @bytes, or NULL if the request is too short for them. */
static const void *take(struct reader *reader, size_t bytes)
{
	const u8 *at = reader->at;

	if (bytes > (size_t)(reader->end - at))
		return NULL;
	reader->at += bytes;
	return at;
}

/* Returns the data rate that a static rate of four bits stands for, or 0 for the port's. */
u32 cx_static_mbps(u8 code)
{
	static const u32 mbps[] = {
		0, 54545, 25000, 100000, 200000, 50000, 400000, 2000,
		8000, 24000, 4000, 16000, 32000, 48000, 64000, 96000,
	};

	return mbps[code];
}

static void decode_sge(struct softib_sge *sge, const struct mlx5_wqe_data_seg *entry)
{
	*sge = (struct softib_sge){
		.addr = be64_to_cpu(entry->addr),
		.length = be32_to_cpu(entry->byte_count),
		.key = be32_to_cpu(entry->lkey),
	};
}

/* The rest of a request is its data: first what is inline, if any is, and then pointers. */
static enum softib_reason decode_data(struct softib_send_wqe *wqe, struct reader *reader,
				      const struct cx_send_rules *rules)
{
	const struct mlx5_wqe_data_seg *entry = (const void *)reader->at;
	const __be32 *inline_head = NULL;
	u32 count = 0, length = 0;

	if (reader->at < reader->end && be32_to_cpu(entry->byte_count) & MLX5_INLINE_SEG) {
		length = be32_to_cpu(entry->byte_count) & MLX5_WQE_INLINE_SEG_BYTE_COUNT_MASK;
		inline_head = take(reader, ALIGN(sizeof(*inline_head) + length, MLX5_WQE_DS_UNITS));
		if (!inline_head)
			return SOFTIB_ERR_WR_INLINE;
		if (reader->at == reader->end)
			return softib_send_wqe_set_inline(wqe, inline_head + 1, length,
							  &rules->common);
		count++;
	}

	while ((entry = take(reader, sizeof(*entry)))) {
		if (be32_to_cpu(entry->byte_count) & MLX5_INLINE_SEG)
			return SOFTIB_ERR_WR_INLINE;
		decode_sge(&wqe->sge[count++], entry);
	}
	if (inline_head) {
		const u8 *copy = memcpy(&wqe->sge[count], inline_head + 1, length);

		wqe->sge[0] = (struct softib_sge){
			copy - (const u8 *)rules->inline_base, length, rules->inline_key
		};
	}
	return softib_send_wqe_set_sges(wqe, wqe->sge, count, &rules->common);
}

/* The index of the source GID is left in wqe->ud.ah_num. A short vector has no GRH. */
static bool decode_address(struct softib_send_wqe *wqe, struct reader *reader)
{
	const size_t short_bytes = offsetof(struct mlx5_av, reserved0);
	const struct mlx5_av *vector = take(reader, short_bytes);
	struct softib_av *av = &wqe->ud.av;
	u32 global;

	if (!vector)
		return false;
	wqe->ud.qpn = be32_to_cpu(vector->dqp_dct) & QUEUE_NUMBER;
	wqe->ud.qkey = be32_to_cpu(vector->key.qkey.qkey);
	wqe->ud.pkey_index = 0;
	av->dlid = be16_to_cpu(vector->rlid);
	av->sl = FIELD_GET(AV_SL, vector->stat_rate_sl);
	av->path_bits = FIELD_GET(AV_PATH_BITS, vector->fl_mlid);
	av->static_mbps = cx_static_mbps(FIELD_GET(AV_RATE, vector->stat_rate_sl));
	av->has_grh = false;
	if (!(be32_to_cpu(vector->dqp_dct) & MLX5_EXTENDED_UD_AV))
		return true;
	if (!take(reader, sizeof(*vector) - short_bytes))
		return false;

	global = be32_to_cpu(vector->grh_gid_fl);
	wqe->ud.ah_num = FIELD_GET(AV_GID_INDEX, global);
	av->has_grh = global & AV_HAS_GRH;
	av->grh.flow_label = FIELD_GET(AV_FLOW_LABEL, global);
	av->grh.traffic_class = vector->tclass;
	av->grh.hop_limit = vector->hop_limit;
	memcpy(av->grh.dgid, vector->rgid, SOFTIB_GID_BYTES);
	return true;
}

/* On a QP with IPoIB's offloads, every request has a unit of padding and an Ethernet segment. */
static bool decode_offload(struct softib_send_wqe *wqe, struct reader *reader)
{
	const size_t fixed = offsetof(struct mlx5_wqe_eth_seg, inline_hdr.start);
	struct softib_lso *lso = (void *)wqe->sge + CX_MAX_SEND_BYTES;
	const struct mlx5_wqe_eth_seg *segment;

	segment = take(reader, MLX5_WQE_DS_UNITS) ? take(reader, sizeof(*segment)) : NULL;
	if (!segment)
		return false;
	if (wqe->opcode == SOFTIB_WR_SEND && segment->cs_flags & MLX5_ETH_WQE_L4_CSUM)
		wqe->flags |= SOFTIB_WR_IP_CSUM;
	if (wqe->opcode != SOFTIB_WR_LSO)
		return true;

	lso->mss = be16_to_cpu(segment->mss);
	lso->header_len = be16_to_cpu(segment->inline_hdr.sz);
	if (!lso->mss || lso->header_len > sizeof(lso->header) ||
	    !take(reader, ALIGN(fixed + lso->header_len, MLX5_WQE_DS_UNITS) - sizeof(*segment)))
		return false;
	memcpy(lso->header, (const u8 *)segment + fixed, lso->header_len);
	wqe->ud.lso = lso;
	wqe->flags |= SOFTIB_WR_IP_CSUM;
	return true;
}

static bool decode_remote(struct softib_send_wqe *wqe, struct reader *reader)
{
	const struct mlx5_wqe_raddr_seg *remote = take(reader, sizeof(*remote));
	const struct mlx5_wqe_atomic_seg *atomic;

	if (!remote)
		return false;
	wqe->remote.va = be64_to_cpu(remote->raddr);
	wqe->remote.rkey = be32_to_cpu(remote->rkey);
	if (!softib_wr_among(wqe->opcode, SOFTIB_WRS_ATOMIC))
		return true;

	atomic = take(reader, sizeof(*atomic));
	if (!atomic)
		return false;
	wqe->remote.swap = be64_to_cpu(atomic->swap_add);
	wqe->remote.compare_add = wqe->remote.swap;
	if (wqe->opcode == SOFTIB_WR_COMPARE_SWAP)
		wqe->remote.compare_add = be64_to_cpu(atomic->compare);
	return true;
}

/* Decodes the segments between a request's first one and its data. */
static bool decode_target(struct softib_send_wqe *wqe, struct reader *reader,
			  const struct cx_send_rules *rules)
{
	const u64 sends = SOFTIB_WR_BIT(SEND) | SOFTIB_WR_BIT(SEND_IMM) | SOFTIB_WR_BIT(SEND_INV);

	if (rules->common.datagram)
		return decode_address(wqe, reader) &&
		       (!rules->common.checksums || decode_offload(wqe, reader));
	if (rules->xrc) {
		const struct mlx5_wqe_xrc_seg *xrc = take(reader, sizeof(*xrc));

		if (!xrc)
			return false;
		wqe->remote.srqn = be32_to_cpu(xrc->xrc_srqn) & QUEUE_NUMBER;
	}
	return softib_wr_among(wqe->opcode, sends) || decode_remote(wqe, reader);
}

static u32 remote_rights(u8 permissions)
{
	return (permissions & MLX5_PERM_REMOTE_READ ? SOFTIB_ACCESS_REMOTE_READ : 0) |
	       (permissions & MLX5_PERM_REMOTE_WRITE ? SOFTIB_ACCESS_REMOTE_WRITE : 0) |
	       (permissions & MLX5_PERM_ATOMIC ? SOFTIB_ACCESS_REMOTE_ATOMIC : 0);
}

/* A window's list is one entry, which names its region. A window of type 1 may also be freed. */
static enum softib_reason decode_bind(struct softib_binding *binding, const struct cx_umr *umr,
				      struct reader *reader)
{
	const u64 start = be64_to_cpu(umr->context.start_addr);
	const struct mlx5_wqe_data_seg *entry;

	*binding = (struct softib_binding){
		.key = be32_to_cpu(umr->head.imm),
		.new_key = be32_to_cpu(umr->context.qpn_mkey7_0) & KEY_TAG,
	};
	if (umr->context.status & MLX5_MKEY_STATUS_FREE)
		return SOFTIB_OK;

	entry = take(reader, sizeof(*entry));
	if (!entry || !(umr->control.flags & MLX5_UMR_INLINE))
		return SOFTIB_ERR_WR_SGE_COUNT;
	binding->region_key = be32_to_cpu(entry->lkey);
	binding->iova = be64_to_cpu(entry->addr);
	binding->length = be64_to_cpu(umr->context.len);
	binding->access = remote_rights(umr->context.flags);
	if (start != binding->iova)
		binding->access |= SOFTIB_ACCESS_ZERO_BASED;
	if ((start && start != binding->iova) || binding->length > be32_to_cpu(entry->byte_count))
		return SOFTIB_ERR_KEY_RANGE;
	return SOFTIB_OK;
}

/* Whatever else a user's UMR asks for, it can only bind or invalidate, by the transport's rules. */
static enum softib_reason decode_umr(struct softib_send_wqe *wqe, struct reader *reader,
				     const struct cx_send_rules *rules)
{
	const struct cx_umr *umr = take(reader, sizeof(*umr));
	bool frees;
	u64 mask;

	if (!umr || rules->common.datagram)
		return SOFTIB_ERR_WR_OPCODE;
	mask = be64_to_cpu(umr->control.mkey_mask);
	frees = umr->context.status & MLX5_MKEY_STATUS_FREE;

	if (frees && (mask == MLX5_MKEY_MASK_FREE || mask & MLX5_MKEY_MASK_QPN)) {
		wqe->opcode = SOFTIB_WR_LOCAL_INV;
		wqe->invalidate_key = be32_to_cpu(umr->head.imm);
		return SOFTIB_OK;
	}
	if (!rules->kernel) {
		wqe->opcode = SOFTIB_WR_BIND_MW;
		return decode_bind(&wqe->binding, umr, reader);
	}
	wqe->length = reader->end - (const u8 *)umr;
	wqe->binding.key = be32_to_cpu(umr->head.imm);
	memcpy(wqe->sge, umr, wqe->length);
	return SOFTIB_OK;
}

/* Returns the opcode of a request that sends something, or else SOFTIB_WR_FRONT_END. */
static enum softib_wr_opcode decode_opcode(u8 opcode)
{
	switch (opcode) {
	case MLX5_OPCODE_RDMA_WRITE:
		return SOFTIB_WR_WRITE;
	case MLX5_OPCODE_RDMA_WRITE_IMM:
		return SOFTIB_WR_WRITE_IMM;
	case MLX5_OPCODE_SEND:
		return SOFTIB_WR_SEND;
	case MLX5_OPCODE_SEND_IMM:
		return SOFTIB_WR_SEND_IMM;
	case MLX5_OPCODE_SEND_INVAL:
		return SOFTIB_WR_SEND_INV;
	case MLX5_OPCODE_LSO:
		return SOFTIB_WR_LSO;
	case MLX5_OPCODE_RDMA_READ:
		return SOFTIB_WR_READ;
	case MLX5_OPCODE_ATOMIC_CS:
		return SOFTIB_WR_COMPARE_SWAP;
	case MLX5_OPCODE_ATOMIC_FA:
		return SOFTIB_WR_FETCH_ADD;
	default:
		return SOFTIB_WR_FRONT_END;
	}
}

static enum softib_reason decode_request(struct softib_send_wqe *wqe, struct reader *reader,
					 const struct cx_send_rules *rules)
{
	const struct mlx5_wqe_ctrl_seg *head = (const void *)reader->at;
	const u8 opcode = cx_send_opcode(head);

	if (opcode == MLX5_OPCODE_UMR)
		return decode_umr(wqe, reader, rules);
	if (!take(reader, sizeof(*head)))
		return SOFTIB_ERR_WR_OPCODE;
	if (opcode == MLX5_OPCODE_NOP)
		return SOFTIB_OK;

	wqe->opcode = decode_opcode(opcode);
	if (!softib_wr_among(wqe->opcode, rules->common.opcodes) ||
	    !decode_target(wqe, reader, rules))
		return SOFTIB_ERR_WR_OPCODE;
	if (wqe->opcode == SOFTIB_WR_SEND_INV)
		wqe->invalidate_key = be32_to_cpu(head->imm);
	else
		wqe->imm = head->imm;
	return decode_data(wqe, reader, rules);
}

/**
 * cx_decode_send() - decode a send request, all but its wr_id and its source GID
 * @wqe: receives the request, and has CX_SEND_WQE_BYTES
 * @head: the request's first segment, which is there even if @bytes is 0
 * @bytes: the request's size, a multiple of 16 below CX_MAX_SEND_BYTES
 * @rules: those of its queue
 *
 * A NOP and the kernel's UMRs become SOFTIB_WR_FRONT_END, with the UMR itself as inline data.
 */
void cx_decode_send(struct softib_send_wqe *wqe, const struct mlx5_wqe_ctrl_seg *head, u32 bytes,
		    const struct cx_send_rules *rules)
{
	struct reader reader = { (const u8 *)head, (const u8 *)head + bytes };

	wqe->opcode = SOFTIB_WR_FRONT_END;
	wqe->length = 0;
	wqe->flags = 0;
	if (head->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
		wqe->flags |= SOFTIB_WR_SIGNALED;
	if (head->fm_ce_se & MLX5_WQE_CTRL_SOLICITED)
		wqe->flags |= SOFTIB_WR_SOLICITED;
	if ((head->fm_ce_se & FENCE_MODE) >= MLX5_FENCE_MODE_FENCE)
		wqe->flags |= SOFTIB_WR_FENCE;

	wqe->error = decode_request(wqe, &reader, rules);
	if (wqe->error == SOFTIB_ERR_WR_OPCODE)
		wqe->opcode = SOFTIB_WR_SEND;
}

/* The caller has copied the @bytes of a receive's entries to wqe->sge, where they are decoded. */
void cx_decode_receive(struct softib_recv_wqe *wqe, u32 bytes)
{
	const struct mlx5_wqe_data_seg *entries = (const void *)wqe->sge;
	u32 count;

	for (count = 0; count < bytes / sizeof(*entries); count++) {
		const struct mlx5_wqe_data_seg entry = entries[count];

		if (!entry.byte_count && be32_to_cpu(entry.lkey) == END_OF_LIST)
			break;
		decode_sge(&wqe->sge[count], &entry);
	}
	softib_recv_wqe_set_sges(wqe, wqe->sge, count, count);
}
