// SPDX-License-Identifier: GPL-2.0
/* This file addresses and receives unreliable datagrams, MADs among them. */

#include "transport/internal.h"

/* In a work request, this bit stands for the QP's own Q_Key. */
#define QKEY_OWN	BIT(31)

enum softib_reason softib_datagram_address(struct softib_qp *qp, const struct softib_send_wqe *wqe,
					   struct softib_hdr *hdr)
{
	u16 pkey_index = qp->attrs.path.pkey_index;
	u32 len = wqe->length;

	if (wqe->opcode == SOFTIB_WR_LSO)
		len = wqe->ud.lso->header_len + min_t(u32, len, wqe->ud.lso->mss);
	if (len > softib_port_mtu(qp->port))
		return SOFTIB_ERR_UD_ABOVE_MTU;
	if (qp->qpn == SOFTIB_QPN_GSI)
		pkey_index = wqe->ud.pkey_index;

	softib_address_header(qp, &wqe->ud.av, pkey_index, hdr);
	hdr->payload_len = len;
	hdr->dest_qpn = wqe->ud.qpn;
	hdr->src_qpn = qp->spec.sends_as_gsi ? SOFTIB_QPN_GSI : qp->qpn;
	hdr->qkey = wqe->ud.qkey & QKEY_OWN ? qp->attrs.qkey : wqe->ud.qkey;

	if (qp->qpn == SOFTIB_QPN_SMI) {
		hdr->vl = SOFTIB_VL_MANAGEMENT;
		hdr->pkey = SOFTIB_PKEY_DEFAULT;
		if (hdr->dlid == SOFTIB_LID_PERMISSIVE)
			hdr->slid = SOFTIB_LID_PERMISSIVE;
	}
	return SOFTIB_OK;
}

/* Only QP0 uses the management lane. An oversized MAD must not cost the port its QP0 or QP1. */
static bool fits_role(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const bool is_smp = hdr->vl == SOFTIB_VL_MANAGEMENT;

	if (qp->qpn == SOFTIB_QPN_SMI ? !is_smp : is_smp)
		return false;
	return qp->qpn > SOFTIB_QPN_GSI || hdr->payload_len == SOFTIB_MAD_BYTES;
}

/* Returns the P_Key index for the completion, or a negative errno for a datagram to drop. */
static int datagram_admit(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	int pkey_index;

	if (!softib_qp_receives(qp)) {
		softib_report(qp, SOFTIB_ERR_QP_NOT_READY, softib_qp_state(qp));
		return -EAGAIN;
	}
	if (!softib_opcode_flags(hdr->opcode) || !fits_role(qp, hdr)) {
		softib_report(qp, SOFTIB_ERR_BAD_MAD, hdr->payload_len);
		return -EINVAL;
	}
	if (qp->qpn == SOFTIB_QPN_SMI)
		return 0;

	/* A group's GID was matched on the way here, and QP1 also answers to the SA's. */
	if (hdr->dest_qpn != SOFTIB_QPN_MULTICAST && qp->qpn != SOFTIB_QPN_GSI &&
	    !softib_admit_gid(qp, hdr))
		return -EINVAL;

	pkey_index = softib_admit_pkey(qp, hdr);
	if (pkey_index >= 0 && hdr->qkey != qp->attrs.qkey) {
		softib_port_bad_qkey(qp->port, hdr);
		softib_report(qp, SOFTIB_ERR_QKEY_MISMATCH, hdr->qkey);
		return -EACCES;
	}
	return pkey_index;
}

/* The first 40 bytes of a receive are the GRH's, whether or not there is one. */
static bool datagram_place(struct softib_qp *qp, struct softib_cursor *to,
			   struct softib_segment *datagram)
{
	const struct softib_hdr *hdr = &datagram->hdr;
	struct softib_cursor from;
	u8 grh[SOFTIB_GRH_BYTES];

	if (!hdr->has_grh) {
		softib_cursor_skip(to, sizeof(grh));
		return softib_cursor_open(to, hdr->payload_len) && softib_place(qp, to, datagram);
	}

	softib_grh_encode(hdr, grh);
	softib_cursor_buffer(&from, grh);
	return softib_cursor_open(to, sizeof(grh) + hdr->payload_len) &&
	       softib_copy(to, &from, sizeof(grh)) && softib_place(qp, to, datagram);
}

static void datagram_deliver(struct softib_qp *qp, const struct softib_hdr *hdr, u16 pkey_index)
{
	struct softib_cqe cqe = {
		.byte_len = SOFTIB_GRH_BYTES + hdr->payload_len,
		.src_qpn = hdr->src_qpn,
		.has_grh = hdr->has_grh,
		.pkey_index = pkey_index,
	};

	if (hdr->dlid < SOFTIB_LID_MULTICAST)
		cqe.path_bits = softib_path_bits(qp->port, hdr->dlid);
	softib_receive_done(qp, &cqe, hdr);
}

/* Anyone may send a datagram that is too long, so that costs neither the receive nor the QP. */
enum softib_response softib_datagram_receive(struct softib_qp *qp, struct softib_segment *datagram)
{
	const struct softib_recv_wqe *receive = qp->resp.receive;
	const struct softib_hdr *hdr = &datagram->hdr;
	const int pkey_index = datagram_admit(qp, hdr);
	struct softib_cursor *to = &qp->resp.task.destination;

	if (pkey_index < 0)
		return SOFTIB_SILENT;

	if (!softib_receive_take(qp)) {
		softib_report(qp, SOFTIB_ERR_NO_RECEIVE, hdr->psn);
	} else if (receive->error) {
		softib_report(qp, receive->error, 0);
		softib_receive_failed(qp, SOFTIB_WC_LOC_QP_OP_ERR, receive->error);
	} else if (SOFTIB_GRH_BYTES + hdr->payload_len > receive->length) {
		softib_report(qp, SOFTIB_ERR_RECEIVE_TOO_SHORT, receive->length);
	} else if (datagram_place(qp, to, datagram)) {
		datagram_deliver(qp, hdr, pkey_index);
	} else if (to->fault == SOFTIB_ERR_PAGE_WAIT) {
		return SOFTIB_WAITING;
	} else if (to->fault) {
		softib_report(qp, to->fault, softib_cursor_key(to));
		softib_receive_failed(qp, SOFTIB_WC_LOC_PROT_ERR, to->fault);
	}
	return SOFTIB_SILENT;
}
