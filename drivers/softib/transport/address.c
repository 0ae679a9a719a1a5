// SPDX-License-Identifier: GPL-2.0

#include "transport/address.h"

int softib_address_publish(struct softib_transport *transport, struct softib_user_address *address)
{
	int err = xa_alloc_cyclic(&transport->addresses, &address->number, address, xa_limit_31b,
				  &transport->next_address, GFP_KERNEL);

	return min(err, 0);
}

void softib_address_remove(struct softib_transport *transport, struct softib_user_address *address)
{
	xa_erase(&transport->addresses, address->number);
}

/* Copies the address, so that the handle may be destroyed at any time. */
bool softib_address_find(const struct softib_qp *qp, u32 number, struct softib_av *av)
{
	struct xarray *addresses = &qp->transport->addresses;
	const struct softib_user_address *address;
	bool found;

	xa_lock(addresses);
	address = xa_load(addresses, number);
	found = address && address->pd == qp->key_user.pd;
	if (found)
		*av = address->av;
	xa_unlock(addresses);
	return found;
}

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
	softib_address_header(qp, &qp->attrs.path.av, qp->attrs.path.pkey_index, hdr);
	hdr->dest_qpn = qp->attrs.dest_qpn;
	hdr->migrated = READ_ONCE(qp->mig_state) == IB_MIG_MIGRATED;
}

bool softib_admit_gid(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	if (!hdr->has_grh || softib_port_find_gid(qp->port, hdr->grh.dgid) >= 0)
		return true;

	softib_report(qp, SOFTIB_ERR_WRONG_GID, hdr->slid);
	return false;
}

static bool pkeys_match(u16 a, u16 b)
{
	return a & SOFTIB_PKEY_PARTITION && !((a ^ b) & SOFTIB_PKEY_PARTITION) &&
	       (a | b) & SOFTIB_PKEY_FULL_MEMBER;
}

/* Returns the index of the P_Key that admits @hdr, or a negative errno. */
int softib_admit_pkey(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	int index = qp->attrs.path.pkey_index;

	/* QP1 belongs to every partition of its port. */
	if (qp->qpn == SOFTIB_QPN_GSI)
		index = softib_port_find_pkey(qp->port, hdr->pkey);
	else if (!pkeys_match(softib_port_pkey(qp->port, index), hdr->pkey))
		index = -ENOENT;

	if (index < 0) {
		softib_port_bad_pkey(qp->port, hdr);
		softib_report(qp, SOFTIB_ERR_PKEY_MISMATCH, hdr->pkey);
	}
	return index;
}

/* Whether a connected QP may look at @hdr at all. What it may not is dropped without an answer. */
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
	return softib_admit_gid(qp, hdr) && softib_admit_pkey(qp, hdr) >= 0;
}
