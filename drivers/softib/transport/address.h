/* SPDX-License-Identifier: GPL-2.0 */
/* Addresses: writing them into headers, and checking those that arrive. */
#ifndef SOFTIB_TRANSPORT_ADDRESS_H
#define SOFTIB_TRANSPORT_ADDRESS_H

#include "transport/qp.h"

/* A user's address handle, which work requests name by number */
struct softib_user_address {
	struct softib_av av;
	const struct ib_pd *pd;
	u32 number;
};

int softib_address_publish(struct softib_transport *transport, struct softib_user_address *address);
void softib_address_remove(struct softib_transport *transport, struct softib_user_address *address);
bool softib_address_find(const struct softib_qp *qp, u32 number, struct softib_av *av);

static inline u16 softib_path_bits(const struct softib_port *port, u16 lid)
{
	return lid & (BIT(softib_port_lmc(port)) - 1);
}

/* The port's LID and P_Key are read afresh, as a subnet manager may change them at any time. */
static inline void softib_address_header(const struct softib_qp *qp, const struct softib_av *av,
					 u16 pkey_index, struct softib_hdr *hdr)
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
static __always_inline void softib_address_peer(const struct softib_qp *qp, struct softib_hdr *hdr)
{
	softib_address_header(qp, &qp->attrs.path.av, qp->attrs.path.pkey_index, hdr);
	hdr->dest_qpn = qp->attrs.dest_qpn;
	hdr->migrated = READ_ONCE(qp->mig_state) == IB_MIG_MIGRATED;
}

static inline bool softib_gid_matches(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	return !hdr->has_grh || softib_port_find_gid(qp->port, hdr->grh.dgid) >= 0;
}

static inline bool softib_pkey_matches(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	const u16 a = softib_port_pkey(qp->port, qp->attrs.path.pkey_index), b = hdr->pkey;

	return a & SOFTIB_PKEY_PARTITION && !((a ^ b) & SOFTIB_PKEY_PARTITION) &&
	       (a | b) & SOFTIB_PKEY_FULL_MEMBER;
}

/* Whether softib_admit_peer() would find the addresses in @hdr right. This counts nothing. */
static inline bool softib_peer_matches(const struct softib_qp *qp, const struct softib_hdr *hdr)
{
	return hdr->slid == qp->attrs.path.av.dlid && softib_gid_matches(qp, hdr) &&
	       softib_pkey_matches(qp, hdr);
}

bool softib_admit_gid(struct softib_qp *qp, const struct softib_hdr *hdr);
int softib_admit_pkey(struct softib_qp *qp, const struct softib_hdr *hdr);
bool softib_admit_peer(struct softib_qp *qp, const struct softib_hdr *hdr);

#endif /* SOFTIB_TRANSPORT_ADDRESS_H */
