/* SPDX-License-Identifier: GPL-2.0 */
/* An adapter on PCI is alone on the root bus of a PCI domain of its own. */
#ifndef SOFTIB_ADAPTER_BUS_H
#define SOFTIB_ADAPTER_BUS_H

#include <linux/pci.h>
#include <softib/compat.h>

/* This is the class and subclass of an InfiniBand controller. */
#define SOFTIB_PCI_CLASS	0x0207

/* The bus's sysdata points at @sysdata. This must live as long as the bus does. */
struct softib_pci_root {
	struct softib_pci_sysdata sysdata;
	struct resource buses;
};

/* The caller of either holds pci_lock_rescan_remove(). */
struct pci_bus *softib_pci_add_root(struct pci_host_bridge *bridge, struct softib_pci_root *root);
void softib_pci_remove_root(struct pci_bus *bus);

#endif /* SOFTIB_ADAPTER_BUS_H */
