// SPDX-License-Identifier: GPL-2.0
/*
 * Each function is 00:00.0 of a PCI domain of its own. It has a configuration
 * header that cannot be written, and neither BARs nor interrupts.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <softib/compat.h>

#include "verbs/pci.h"

#define CLASS_INFINIBAND	0x0207
/* These domains are clear of firmware's, and within the 16 bits that hwloc and others take. */
#define FIRST_DOMAIN		0x5100
#define LAST_DOMAIN		0xffff
/* This vendor is nobody's, so no quirk touches it and udev loads no module for it. */
#define NEUTRAL_VENDOR		0xfffe

/* This is the private part of a host bridge. */
struct function {
	struct softib_pci_sysdata sysdata;
	struct resource buses;
	u16 vendor, device;
};

static struct function *function_on(struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct function, sysdata);
}

static int function_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	const struct function *function = function_on(bus);
	u32 word = 0;

	if (devfn)
		return PCIBIOS_DEVICE_NOT_FOUND;
	switch (ALIGN_DOWN(where, sizeof(word))) {
	case PCI_VENDOR_ID:
	case PCI_SUBSYSTEM_VENDOR_ID:
		word = function->device << 16 | function->vendor;
		break;
	case PCI_CLASS_REVISION:
		word = CLASS_INFINIBAND << 16;
		break;
	}
	*value = word >> (where % sizeof(word) * BITS_PER_BYTE) &
		 GENMASK(size * BITS_PER_BYTE - 1, 0);
	return PCIBIOS_SUCCESSFUL;
}

static int function_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops function_ops = { .read = function_read, .write = function_write };

static int function_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	return pdev->bus->ops == &function_ops ? 0 : -ENODEV;
}

/* This driver has no ids and is bound by name, which keeps every other driver off. */
static struct pci_driver function_driver = {
	.name = KBUILD_MODNAME,
	.probe = function_probe,
	.driver.suppress_bind_attrs = true,
};

static int find_free_domain(void)
{
	int domain = FIRST_DOMAIN;
	struct pci_bus *bus = NULL;

	while ((bus = pci_find_next_bus(bus))) {
		if (pci_domain_nr(bus) != domain)
			continue;
		domain++;
		bus = NULL;
	}
	return domain <= LAST_DOMAIN ? domain : -ENOSPC;
}

static struct pci_bus *add_bus(struct device *parent)
{
	struct pci_host_bridge *bridge;
	int domain = find_free_domain();
	struct function *function;
	int err;

	if (domain < 0)
		return ERR_PTR(domain);
	bridge = pci_alloc_host_bridge(sizeof(*function));
	if (!bridge)
		return ERR_PTR(-ENOMEM);
	function = pci_host_bridge_priv(bridge);
	function->vendor = NEUTRAL_VENDOR;
	function->buses.flags = IORESOURCE_BUS;
	pci_add_resource(&bridge->windows, &function->buses);
	softib_pci_set_domain(bridge, &function->sysdata, domain);
	bridge->dev.parent = parent;
	bridge->ops = &function_ops;
	err = pci_scan_root_bus_bridge(bridge);
	if (!err)
		return bridge->bus;
	pci_free_host_bridge(bridge);
	return ERR_PTR(err);
}

static void remove_bus(struct pci_bus *bus)
{
	struct pci_host_bridge *bridge = to_pci_host_bridge(bus->bridge);

	pci_stop_root_bus(bus);
	pci_remove_root_bus(bus);
	pci_free_host_bridge(bridge);
}

/* The ids come last, when the PCI core has done all that depends on them. */
static int bind_function(struct pci_dev *pdev, u32 id)
{
	static const struct attribute remove = { .name = "remove" };
	struct function *function = function_on(pdev->bus);
	int err = softib_pci_override_driver(pdev, function_driver.name);

	if (err)
		return err;
	pci_bus_add_devices(pdev->bus);
	/* Writing to "remove" would take the function from under its HCA. */
	sysfs_remove_file(&pdev->dev.kobj, &remove);
	function->vendor = upper_16_bits(id);
	function->device = lower_16_bits(id);
	pdev->vendor = function->vendor;
	pdev->device = function->device;
	pdev->subsystem_vendor = function->vendor;
	pdev->subsystem_device = function->device;
	return 0;
}

/* @id has the vendor id in its upper half. Returns the function, or an ERR_PTR(). */
struct device *softib_pci_add(struct device *parent, u32 id)
{
	struct pci_dev *pdev = NULL;
	struct pci_bus *bus;
	int err;

	pci_lock_rescan_remove();
	bus = add_bus(parent);
	err = PTR_ERR_OR_ZERO(bus);
	if (!err) {
		pdev = list_first_entry_or_null(&bus->devices, struct pci_dev, bus_list);
		err = pdev ? bind_function(pdev, id) : -ENOMEM;
		if (err)
			remove_bus(bus);
	}
	pci_unlock_rescan_remove();
	return err ? ERR_PTR(err) : &pdev->dev;
}

/* @dev may be NULL. */
void softib_pci_remove(struct device *dev)
{
	if (!dev)
		return;
	pci_lock_rescan_remove();
	remove_bus(to_pci_dev(dev)->bus);
	pci_unlock_rescan_remove();
}

int softib_pci_init(void)
{
	return pci_register_driver(&function_driver);
}

void softib_pci_exit(void)
{
	pci_unregister_driver(&function_driver);
}
