// SPDX-License-Identifier: GPL-2.0

#include <linux/compiler.h>

#include "verbs/wqe.h"

#define COMMON_FLAGS (SOFTIB_WR_FENCE | SOFTIB_WR_SIGNALED | SOFTIB_WR_SOLICITED | SOFTIB_WR_INLINE)

static void read_binding(struct softib_binding *binding, const struct rxe_send_wr *wr)
{
	binding->iova = READ_ONCE(wr->wr.mw.addr);
	binding->length = READ_ONCE(wr->wr.mw.length);
	binding->key = READ_ONCE(wr->wr.mw.mw_rkey);
	binding->new_key = READ_ONCE(wr->wr.mw.rkey);
	binding->access = READ_ONCE(wr->wr.mw.access);
	binding->region_key = READ_ONCE(wr->wr.mw.mr_lkey);
}

static void read_destination(struct softib_send_wqe *wqe, const struct rxe_send_wr *wr)
{
	wqe->ud.qpn = READ_ONCE(wr->wr.ud.remote_qpn) & SOFTIB_QPN_MULTICAST;
	wqe->ud.qkey = READ_ONCE(wr->wr.ud.remote_qkey);
	wqe->ud.ah_num = READ_ONCE(wr->wr.ud.ah_num);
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

/* Older copies of the ABI's header lack this member of the union. Providers leave its length 0. */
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

/* The slot's length counts only for inline data, since some providers add entries up wrongly. */
static enum softib_reason read_data(struct softib_send_wqe *wqe, const struct rxe_dma_info *dma,
				    const struct softib_send_rules *rules)
{
	const u32 num_sge = READ_ONCE(dma->num_sge);
	const u32 length = READ_ONCE(dma->length);

	/* ibv_wr_set_inline_data() and ibv_wr_atomic_write() set no flag. */
	if (wqe->flags & SOFTIB_WR_INLINE || (!num_sge && length))
		return softib_send_wqe_set_inline(wqe, dma->inline_data, length, rules);
	return softib_send_wqe_set_sges(wqe, (const struct softib_sge *)dma->sge, num_sge, rules);
}

/* Returns those of a request's flags that mean something to it. */
u8 softib_send_flags(u32 opcode, u32 flags, const struct softib_send_rules *rules)
{
	if (rules->checksums && opcode == SOFTIB_WR_LSO)
		return (flags & COMMON_FLAGS) | SOFTIB_WR_IP_CSUM;
	if (rules->checksums && opcode == SOFTIB_WR_SEND)
		return flags & (COMMON_FLAGS | SOFTIB_WR_IP_CSUM);
	return flags & COMMON_FLAGS;
}

void softib_send_wqe_read(struct softib_send_wqe *wqe, const struct rxe_send_wqe *slot,
			  const struct softib_send_rules *rules)
{
	const struct rxe_send_wr *wr = &slot->wr;
	u32 opcode = READ_ONCE(wr->opcode);

	wqe->wr_id = READ_ONCE(wr->wr_id);
	wqe->flags = softib_send_flags(opcode, READ_ONCE(wr->send_flags), rules);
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

	if (rules->datagram)
		read_destination(wqe, wr);
	else
		read_remote(wqe, wr);
	wqe->error = read_data(wqe, &slot->dma, rules);
}

void softib_recv_wqe_read(struct softib_recv_wqe *wqe, const struct rxe_recv_wqe *slot,
			  u32 max_sge)
{
	wqe->wr_id = READ_ONCE(slot->wr_id);
	softib_recv_wqe_set_sges(wqe, (const struct softib_sge *)slot->dma.sge,
				 READ_ONCE(slot->dma.num_sge), max_sge);
}
