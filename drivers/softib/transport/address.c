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

bool softib_admit_gid(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	if (softib_gid_matches(qp, hdr))
		return true;

	softib_report(qp, SOFTIB_ERR_WRONG_GID, hdr->slid);
	return false;
}

/* Returns the index of the P_Key that admits @hdr, or a negative errno. */
int softib_admit_pkey(struct softib_qp *qp, const struct softib_hdr *hdr)
{
	int index = qp->attrs.path.pkey_index;

	/* QP1 belongs to every partition of its port. */
	if (qp->qpn == SOFTIB_QPN_GSI)
		index = softib_port_find_pkey(qp->port, hdr->pkey);
	else if (!softib_pkey_matches(qp, hdr))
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
