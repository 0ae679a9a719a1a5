// SPDX-License-Identifier: GPL-2.0

#include "adapter/bus.h"

/* These domains are clear of firmware's, and within the 16 bits that hwloc and others take. */
#define FIRST_DOMAIN		0x5100
#define LAST_DOMAIN		0xffff

static int claim_free_domain(void)
{
	int domain = FIRST_DOMAIN;
	struct pci_bus *bus = NULL;

	while ((bus = pci_find_next_bus(bus))) {
		if (pci_domain_nr(bus) != domain)
			continue;
		domain++;
		bus = NULL;
	}
	return domain <= LAST_DOMAIN ? softib_pci_claim_domain(domain, LAST_DOMAIN) : -ENOSPC;
}

/* Takes @bridge, and returns its bus, scanned but with no driver bound, or an ERR_PTR(). */
struct pci_bus *softib_pci_add_root(struct pci_host_bridge *bridge, struct softib_pci_root *root)
{
	const int domain = claim_free_domain();
	int err = domain;

	if (domain >= 0) {
		root->buses.flags = IORESOURCE_BUS;
		pci_add_resource(&bridge->windows, &root->buses);
		softib_pci_set_domain(bridge, &root->sysdata, domain);
		err = pci_scan_root_bus_bridge(bridge);
	}
	if (!err)
		return bridge->bus;
	pci_free_host_bridge(bridge);
	return ERR_PTR(err);
}

void softib_pci_remove_root(struct pci_bus *bus)
{
	struct pci_host_bridge *bridge = to_pci_host_bridge(bus->bridge);

	pci_stop_root_bus(bus);
	pci_remove_root_bus(bus);
	pci_free_host_bridge(bridge);
}
