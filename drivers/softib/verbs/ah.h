/* SPDX-License-Identifier: GPL-2.0 */
/* Address handles, and the address vectors that QPs share with them. */
#ifndef SOFTIB_VERBS_AH_H
#define SOFTIB_VERBS_AH_H

#include "transport/address.h"

struct softib_ah {
	struct ib_ah ibah;
	struct softib_user_address address;	/* with number 0 for a kernel consumer */
	struct rdma_ah_attr attr;
};

static inline struct softib_ah *to_softib_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct softib_ah, ibah);
}

int softib_av_check(struct ib_device *ibdev, const struct rdma_ah_attr *attr);
void softib_av_set(struct softib_av *av, struct rdma_ah_attr *kept,
		   const struct rdma_ah_attr *attr);

#endif /* SOFTIB_VERBS_AH_H */
