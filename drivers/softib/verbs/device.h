/* SPDX-License-Identifier: GPL-2.0 */
/* Making a CA of the fabric an ib_device of this machine. */
#ifndef SOFTIB_VERBS_DEVICE_H
#define SOFTIB_VERBS_DEVICE_H

#include <linux/types.h>

struct softib_hca;
struct softib_node;

int softib_verbs_init(void);
void softib_verbs_exit(void);

struct softib_hca *softib_hca_attach(struct softib_node *node, const char *name, bool strict_dma);
void softib_hca_detach(struct softib_hca *hca);
void softib_hca_report_fatal(struct softib_hca *hca);
void softib_hca_set_description(struct softib_hca *hca, const char *description);
const char *softib_hca_name(const struct softib_hca *hca);

#endif /* SOFTIB_VERBS_DEVICE_H */
