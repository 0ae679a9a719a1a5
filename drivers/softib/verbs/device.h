/* SPDX-License-Identifier: GPL-2.0 */
/* These make a CA of the fabric an ib_device of this machine. */
#ifndef SOFTIB_VERBS_DEVICE_H
#define SOFTIB_VERBS_DEVICE_H

#include <linux/types.h>
#include <softib/limits.h>

struct softib_hca;
struct softib_node;

/**
 * struct softib_hca_options - how a CA appears on this machine
 * @pci_id: the vendor id above the device id of its PCI function, or 0 for none
 * @strict_dma: kernel users go through bounce buffers
 * @connectx: it is a ConnectX, and not an HCA of this module
 * @vfs: how many virtual functions that ConnectX may have
 */
struct softib_hca_options {
	u32 pci_id;
	bool strict_dma;
	bool connectx;
	u8 vfs;
};

/**
 * struct softib_hca_profile - how every HCA that is attached from now on behaves
 * @limits: by enum softib_limit
 * @strict: whether it takes every liberty, and has strict DMA
 * @strict_seed: what its delays are then drawn from
 */
struct softib_hca_profile {
	u64 limits[SOFTIB_LIMITS];
	bool strict;
	u32 strict_seed;
};

/* softib_config_lock guards this. */
extern struct softib_hca_profile softib_profile;

void softib_limits_reset(u64 *limits);
int softib_verbs_init(void);
void softib_verbs_exit(void);

struct softib_hca *softib_hca_attach(struct softib_node *node, const char *name,
				     const struct softib_hca_options *options,
				     const struct softib_hca_profile *profile);
void softib_hca_detach(struct softib_hca *hca);
void softib_hca_report_fatal(struct softib_hca *hca);
void softib_hca_set_description(struct softib_hca *hca, const char *description);
const char *softib_hca_name(const struct softib_hca *hca);

#endif /* SOFTIB_VERBS_DEVICE_H */
