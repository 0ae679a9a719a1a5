/* SPDX-License-Identifier: GPL-2.0 */
/* A PCI function for an HCA to hang from, since much software finds adapters only through PCI. */
#ifndef SOFTIB_VERBS_PCI_H
#define SOFTIB_VERBS_PCI_H

#include <linux/device.h>
#include <linux/err.h>

#ifdef CONFIG_PCI_DOMAINS
int softib_pci_init(void);
void softib_pci_exit(void);
struct device *softib_pci_add(struct device *parent, u32 id);
void softib_pci_remove(struct device *dev);
#else
static inline int softib_pci_init(void) { return 0; }
static inline void softib_pci_exit(void) {}
static inline void softib_pci_remove(struct device *dev) {}

static inline struct device *softib_pci_add(struct device *parent, u32 id)
{
	return ERR_PTR(-EOPNOTSUPP);
}
#endif

#endif /* SOFTIB_VERBS_PCI_H */
