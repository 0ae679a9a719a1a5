// SPDX-License-Identifier: GPL-2.0
/* This file writes a QP's addresses into headers, checks those that arrive, and migrates paths. */

#include "transport/internal.h"

/* The port's LID and P_Key are read afresh, as a subnet manager may change them at any time. */
void softib_address_header(const struct softib_qp *qp, const struct softib_av *av, u16 pkey_index,
			   struct softib_hdr *hdr)
{
	hdr->dlid = av->dlid;
	hdr->slid = softib_port_lid(qp->port) | softib_path_bits(qp->port, av->path_bits);
	hdr->sl = av->sl;
	hdr->vl = 0;
	hdr->static_mbps = av->static_mbps;
	hdr->pkey = softib_port_pkey(qp->port, pkey_index);
	hdr->has_grh = av->has_grh;
	if (av->has_grh)
		hdr->grh = av->grh;
}

/* Addresses @hdr to the other end of a connection. */
void softib_address_peer(const struct softib_qp *qp, struct softib_hdr *hdr)
{
	hdr->dest_qpn = qp->attrs.dest_qpn;
	hdr->xrc = qp->spec.xrc;
	hdr->migrated = READ_ONCE(qp->migration) == SOFTIB_MIGRATED;
	softib_address_header(qp, &qp->attrs.path.av, qp->attrs.path.pkey_index, hdr);
}

static bool on_virtual_port(const struct softib_qp *qp)
{
	return qp->spec.vport && qp->spec.vport->number;
}

static bool vport_answers(const struct softib_vport *vport, const struct softib_hdr *hdr)
{
	const u64 guid = READ_ONCE(vport->guid);

	return guid && (!hdr->has_grh || softib_gid_guid(hdr->grh.dgid) == guid);
}

bool softib_admit_gid(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	if (on_virtual_port(qp)) {
		if (vport_answers(qp->spec.vport, hdr))
			return true;
	} else if (!hdr->has_grh || softib_port_find_gid(qp->port, hdr->grh.dgid) >= 0) {
		return true;
	}

	softib_report(qp, SOFTIB_ERR_WRONG_GID, hdr->slid);
	return false;
}

static bool pkey_matches(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const u16 own = softib_port_pkey(qp->port, qp->attrs.path.pkey_index);

	return own & SOFTIB_PKEY_PARTITION && !((own ^ hdr->pkey) & SOFTIB_PKEY_PARTITION) &&
	       (own | hdr->pkey) & SOFTIB_PKEY_FULL_MEMBER;
}

static int refuse_pkey(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	softib_port_bad_pkey(qp->port, hdr);
	softib_report(qp, SOFTIB_ERR_PKEY_MISMATCH, hdr->pkey);
	return -ENOENT;
}

/* Returns the index of the P_Key that admits @hdr, or a negative errno. */
int softib_admit_pkey(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	int index;

	if (qp->qpn != SOFTIB_QPN_GSI)
		return pkey_matches(qp, hdr) ? qp->attrs.path.pkey_index : refuse_pkey(qp, hdr);

	/* QP1 belongs to every partition of its port. */
	index = softib_port_find_pkey(qp->port, hdr->pkey);
	return index < 0 ? refuse_pkey(qp, hdr) : index;
}

/* Says whether a connected QP may look at @hdr at all. If not, it is dropped without an answer. */
bool softib_admit_peer(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	if (!softib_qp_receives(qp)) {
		softib_report(qp, SOFTIB_ERR_QP_NOT_READY, softib_qp_state(qp));
		return false;
	}
	if (hdr->slid != qp->attrs.path.av.dlid) {
		softib_report(qp, SOFTIB_ERR_WRONG_SOURCE, hdr->slid);
		return false;
	}
	if ((hdr->has_grh || on_virtual_port(qp)) && !softib_admit_gid(qp, hdr))
		return false;
	if (!pkey_matches(qp, hdr)) {
		refuse_pkey(qp, hdr);
		return false;
	}
	return true;
}

static bool came_by(const struct softib_path *path, u8 path_port, u8 port_num,
		    const struct softib_hdr *hdr)
{
	return path_port == port_num && READ_ONCE(path->av.dlid) == hdr->slid;
}

/*
 * Says by which path a packet has come, before it is queued and in any context. Its MigReq bit
 * says that its sender is in the Migrated state.
 */
enum softib_arrival softib_check_arrival(struct softib_qp *qp, u8 port_num,
					 const struct softib_hdr *hdr)
{
	const struct softib_qp_attrs *attrs = &qp->attrs;
	const u8 own_port = READ_ONCE(qp->port_num);

	if (unlikely(softib_qp_is_armed(qp)) && hdr->migrated) {
		if (came_by(&attrs->alt, READ_ONCE(attrs->alt_port_num), port_num, hdr)) {
			WRITE_ONCE(qp->migration_due, true);
			return SOFTIB_ARRIVED_MIGRATING;
		}
		/* A peer on the primary path has merely not been armed yet. */
		if (!came_by(&attrs->path, own_port, port_num, hdr)) {
			softib_qp_announce(qp, SOFTIB_EVENT_MIGRATION_ERROR);
			return SOFTIB_ARRIVED_ASTRAY;
		}
	}
	if (own_port != port_num)
		return SOFTIB_ARRIVED_ASTRAY;
	if (unlikely(READ_ONCE(qp->migration) == SOFTIB_REARM) && !hdr->migrated)
		cmpxchg(&qp->migration, SOFTIB_REARM, SOFTIB_ARMED);
	return SOFTIB_ARRIVED;
}

void softib_qp_set_port(struct softib_qp *qp, u8 port_num)
{
	WRITE_ONCE(qp->port, softib_node_port(qp->transport->node, port_num));
	WRITE_ONCE(qp->port_num, port_num);
	softib_route_release(&qp->req.task.route);
	softib_route_release(&qp->resp.task.route);
}

/* Makes an armed QP's alternate path its primary one. What was lost is resent after a timeout. */
void softib_qp_migrate(struct softib_qp *qp)
{
	struct softib_qp_attrs *attrs = &qp->attrs;

	lockdep_assert_held(&qp->req.task.lock);
	lockdep_assert_held(&qp->resp.task.lock);

	WRITE_ONCE(qp->migration_due, false);
	if (!softib_qp_is_armed(qp))
		return;
	attrs->path = attrs->alt;
	softib_qp_set_port(qp, attrs->alt_port_num);
	WRITE_ONCE(qp->migration, SOFTIB_MIGRATED);
	WRITE_ONCE(attrs->alt_port_num, 0);
	qp->req.retries = 0;
	softib_qp_announce(qp, SOFTIB_EVENT_MIGRATED);
	softib_task_kick(&qp->resp.task);
}
