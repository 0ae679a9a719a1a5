/* SPDX-License-Identifier: GPL-2.0 */
/* Failures on request. All under softib_config_lock; an error is recorded with its reason. */
#ifndef SOFTIB_VERBS_INJECT_H
#define SOFTIB_VERBS_INJECT_H

#include <rdma/ib_verbs.h>

struct softib_hca;

/* In place of the number of a QP, CQ or SRQ */
#define SOFTIB_ANY_OBJECT	U32_MAX

const char *softib_event_object(enum ib_event_type type);
int softib_inject_event(struct softib_hca *hca, enum ib_event_type type, u32 number);
int softib_inject_status(struct softib_hca *hca, enum ib_wc_status status, u32 qpn, u32 after);
void softib_inject_failure(struct softib_hca *hca, unsigned int verb, int error, u32 after);

#endif /* SOFTIB_VERBS_INJECT_H */
