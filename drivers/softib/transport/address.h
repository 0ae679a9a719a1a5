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

void softib_address_header(const struct softib_qp *qp, const struct softib_av *av, u16 pkey_index,
			   struct softib_hdr *hdr);
void softib_address_peer(const struct softib_qp *qp, struct softib_hdr *hdr);
bool softib_admit_gid(struct softib_qp *qp, const struct softib_hdr *hdr);
int softib_admit_pkey(struct softib_qp *qp, const struct softib_hdr *hdr);
bool softib_admit_peer(struct softib_qp *qp, const struct softib_hdr *hdr);

#endif /* SOFTIB_TRANSPORT_ADDRESS_H */
