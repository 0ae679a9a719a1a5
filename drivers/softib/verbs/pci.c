// SPDX-License-Identifier: GPL-2.0
/*
 * Each function is 00:00.0 of a PCI domain of its own. It has a configuration
 * header that cannot be written, and neither BARs nor interrupts.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <softib/compat.h>

#include "adapter/bus.h"
#include "verbs/pci.h"

/* This vendor is nobody's, so no quirk touches it and udev loads no module for it. */
#define NEUTRAL_VENDOR		0xfffe

struct function {
	struct softib_pci_root root;
	u16 vendor, device;
};

static struct function *function_on(struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct function, root.sysdata);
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
		word = SOFTIB_PCI_CLASS << 16;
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

static struct pci_bus *add_bus(struct device *parent)
{
	struct pci_host_bridge *bridge = pci_alloc_host_bridge(sizeof(struct function));
	struct function *function;

	if (!bridge)
		return ERR_PTR(-ENOMEM);
	function = pci_host_bridge_priv(bridge);
	function->vendor = NEUTRAL_VENDOR;
	bridge->dev.parent = parent;
	bridge->ops = &function_ops;
	return softib_pci_add_root(bridge, &function->root);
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
			softib_pci_remove_root(bus);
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
	softib_pci_remove_root(to_pci_dev(dev)->bus);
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
