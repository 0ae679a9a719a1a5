// SPDX-License-Identifier: GPL-2.0

#include <linux/compiler.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "queue/wqe.h"

#define COMMON_FLAGS (SOFTIB_WR_FENCE | SOFTIB_WR_SIGNALED | SOFTIB_WR_SOLICITED | SOFTIB_WR_INLINE)

/* The opcodes that a send queue accepts, one bit for each. */
u64 softib_send_opcodes(enum softib_service service, bool user)
{
	u64 set = SOFTIB_WR_BIT(SEND) | SOFTIB_WR_BIT(SEND_IMM);

	if (service == SOFTIB_UD)
		return set;

	set |= SOFTIB_WR_BIT(WRITE) | SOFTIB_WR_BIT(WRITE_IMM) | SOFTIB_WR_BIT(LOCAL_INV);
	set |= user ? SOFTIB_WR_BIT(BIND_MW) : SOFTIB_WR_BIT(REG_MR);
	if (service == SOFTIB_UC)
		return set;

	set |= SOFTIB_WRS_ANSWERED | SOFTIB_WR_BIT(SEND_INV);
	return user ? set | SOFTIB_WR_BIT(ATOMIC_WRITE) : set & ~SOFTIB_WR_BIT(FLUSH);
}

/* The memory that softib_send_wqe_read() may fill under @rules. */
size_t softib_send_wqe_size(const struct softib_send_rules *rules)
{
	u32 inline_sges = (rules->max_inline + sizeof(struct rxe_sge) - 1) / sizeof(struct rxe_sge);

	return sizeof(struct softib_send_wqe) +
	       max(rules->max_sge, inline_sges) * sizeof(struct rxe_sge);
}

static bool wqe_continues(const struct rxe_sge *last, const struct rxe_sge *sge)
{
	return sge->lkey == last->lkey && sge->addr > last->addr &&
	       sge->addr - last->addr == last->length &&
	       (u64)last->length + sge->length <= SOFTIB_MAX_MESSAGE;
}

/*
 * Drops empty entries and merges adjacent ones, so that a MAD, which the core
 * describes as two, costs one fetch. Returns the bytes described: the length in
 * the slot is of no use, since some providers add it up wrongly.
 */
static __always_inline u64 read_sges(struct rxe_sge *to, const struct rxe_sge *from, u32 count)
{
	struct rxe_sge *last = NULL;
	u64 total = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		struct rxe_sge sge = {
			.addr = READ_ONCE(from[i].addr),
			.length = READ_ONCE(from[i].length),
			.lkey = READ_ONCE(from[i].lkey),
		};

		if (!sge.length)
			continue;
		total += sge.length;
		if (last && wqe_continues(last, &sge)) {
			last->length += sge.length;
		} else {
			last = to++;
			*last = sge;
		}
	}
	return total;
}

static void read_binding(struct softib_binding *binding, const struct rxe_send_wr *wr)
{
	binding->iova = READ_ONCE(wr->wr.mw.addr);
	binding->length = READ_ONCE(wr->wr.mw.length);
	binding->key = READ_ONCE(wr->wr.mw.mw_rkey);
	binding->new_key = READ_ONCE(wr->wr.mw.rkey);
	binding->access = READ_ONCE(wr->wr.mw.access);
	binding->region_key = READ_ONCE(wr->wr.mw.mr_lkey);
}

static void read_destination(struct softib_send_wqe *wqe, const struct rxe_send_wr *wr, bool user)
{
	wqe->ud.qpn = READ_ONCE(wr->wr.ud.remote_qpn) & SOFTIB_QPN_MULTICAST;
	wqe->ud.qkey = READ_ONCE(wr->wr.ud.remote_qkey);
	if (user) {
		wqe->ud.ah_num = READ_ONCE(wr->wr.ud.ah_num);
	} else {
		wqe->ud.pkey_index = wr->wr.ud.pkey_index;
		memcpy(&wqe->ud.av, &wr->wr.ud.av, sizeof(wqe->ud.av));
	}
}

static void read_remote(struct softib_send_wqe *wqe, const struct rxe_send_wr *wr)
{
	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ATOMIC)) {
		wqe->remote.va = READ_ONCE(wr->wr.atomic.remote_addr);
		wqe->remote.compare_add = READ_ONCE(wr->wr.atomic.compare_add);
		wqe->remote.swap = READ_ONCE(wr->wr.atomic.swap);
		wqe->remote.rkey = READ_ONCE(wr->wr.atomic.rkey);
	} else {
		wqe->remote.va = READ_ONCE(wr->wr.rdma.remote_addr);
		wqe->remote.rkey = READ_ONCE(wr->wr.rdma.rkey);
	}
}

/* Older copies of the ABI's header lack this member of the union. The length is not set in it. */
static void read_flush(struct softib_send_wqe *wqe, const struct rxe_send_wqe *slot)
{
	const struct {
		u64 remote_addr;
		u32 length, rkey;
		u8 type, level;
	} *flush = (const void *)&slot->wr.wr;

	wqe->remote.va = READ_ONCE(flush->remote_addr);
	wqe->remote.rkey = READ_ONCE(flush->rkey);
	wqe->remote.flush_placement = READ_ONCE(flush->type) & 0xf;
	wqe->remote.flush_level = READ_ONCE(flush->level) & 0x3;
	wqe->remote.flush_length = READ_ONCE(slot->dma.length);
	wqe->flags &= ~SOFTIB_WR_INLINE;
}

static enum softib_reason read_data(struct softib_send_wqe *wqe, const struct rxe_dma_info *dma,
				    const struct softib_send_rules *rules)
{
	const u32 least_inline = wqe->opcode == SOFTIB_WR_ATOMIC_WRITE ? SOFTIB_ATOMIC_BYTES : 0;
	const u32 max_inline = max(rules->max_inline, least_inline);
	const u32 max_sge = wqe->opcode == SOFTIB_WR_READ ? rules->max_read_sge : rules->max_sge;
	u32 num_sge = READ_ONCE(dma->num_sge);
	u64 length = READ_ONCE(dma->length);

	/* ibv_wr_set_inline_data() and ibv_wr_atomic_write() set no flag. */
	if (!num_sge && length)
		wqe->flags |= SOFTIB_WR_INLINE;

	if (wqe->flags & SOFTIB_WR_INLINE) {
		if (length > max_inline || softib_wr_among(wqe->opcode, SOFTIB_WRS_ANSWERED))
			return SOFTIB_ERR_WR_INLINE;
		memcpy(wqe->sge, dma->inline_data, length);
	} else {
		if (num_sge > max_sge)
			return SOFTIB_ERR_WR_SGE_COUNT;
		length = read_sges(wqe->sge, dma->sge, num_sge);
		if (length > rules->max_length)
			return SOFTIB_ERR_WR_TOO_LONG;
	}

	if (softib_wr_among(wqe->opcode, SOFTIB_WRS_ATOMIC | SOFTIB_WR_BIT(ATOMIC_WRITE))) {
		if (length < SOFTIB_ATOMIC_BYTES)
			return SOFTIB_ERR_WR_ATOMIC_LENGTH;
		length = SOFTIB_ATOMIC_BYTES;
	}
	wqe->length = length;
	return SOFTIB_OK;
}

static u8 known_flags(u32 opcode, const struct softib_send_rules *rules)
{
	const bool is_send = opcode == SOFTIB_WR_SEND || opcode == SOFTIB_WR_LSO;

	return COMMON_FLAGS | (rules->checksums && is_send ? SOFTIB_WR_IP_CSUM : 0);
}

/* Fills @wqe from @slot. With wqe->error set, only wr_id, opcode and flags mean anything. */
void softib_send_wqe_read(struct softib_send_wqe *wqe, const struct rxe_send_wqe *slot,
			  const struct softib_send_rules *rules)
{
	const struct rxe_send_wr *wr = &slot->wr;
	u32 opcode = READ_ONCE(wr->opcode);

	wqe->wr_id = READ_ONCE(wr->wr_id);
	wqe->flags = READ_ONCE(wr->send_flags) & known_flags(opcode, rules);
	wqe->checksummed = false;
	wqe->imm = READ_ONCE(wr->ex.imm_data);
	wqe->length = 0;
	if (!softib_wr_among(opcode, rules->opcodes)) {
		wqe->opcode = SOFTIB_WR_SEND;
		wqe->error = SOFTIB_ERR_WR_OPCODE;
		return;
	}

	wqe->opcode = opcode;
	wqe->error = SOFTIB_OK;
	if (softib_wr_among(opcode, SOFTIB_WRS_LOCAL)) {
		read_binding(&wqe->binding, wr);
		return;
	}
	if (opcode == SOFTIB_WR_FLUSH) {
		read_flush(wqe, slot);
		return;
	}

	if (opcode == SOFTIB_WR_LSO)
		wqe->ud.lso = (const void *)(slot->dma.inline_data + SOFTIB_LSO_OFFSET);
	if (rules->datagram)
		read_destination(wqe, wr, rules->user);
	else
		read_remote(wqe, wr);
	wqe->error = read_data(wqe, &slot->dma, rules);
}

/* Fills @wqe from @slot. With wqe->error set, it describes no memory. */
void softib_recv_wqe_read(struct softib_recv_wqe *wqe, const struct rxe_recv_wqe *slot,
			  u32 max_sge)
{
	u32 num_sge = READ_ONCE(slot->dma.num_sge);
	u64 length = 0;

	wqe->wr_id = READ_ONCE(slot->wr_id);
	wqe->error = num_sge > max_sge ? SOFTIB_ERR_WR_SGE_COUNT : SOFTIB_OK;
	if (!wqe->error)
		length = read_sges(wqe->sge, slot->dma.sge, num_sge);
	wqe->length = min_t(u64, length, SOFTIB_MAX_MESSAGE);
}
