// SPDX-License-Identifier: GPL-2.0
/* This file is an adapter's configuration space, and plugs it into a PCI domain of its own. */

#include <linux/dma-map-ops.h>
#include <linux/platform_device.h>
#include <linux/swiotlb.h>

#include "connectx.h"

#define DEVICE_CONNECTX5	0x1017
#define DEVICE_CONNECTX5_VF	0x1018

/* These are the places of the capabilities. A virtual function has only the first two. */
#define AT_EXPRESS		0x40
#define AT_MSIX			0x80
#define AT_VPD			0x90
#define AT_SRIOV		PCI_CFG_SPACE_SIZE

#define EXPRESS_VERSION		2
#define SRIOV_VERSION		1
#define LINK_LANES		16
/* A virtual function's BAR suits pages of any size from 4 KiB up to its own. */
#define SRIOV_PAGE_SIZES	(2 * CX_BAR_BYTES / SZ_4K - 1)
#define BAR_KIND		(PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)

/* The vital product data are a name, a part number, their checksum, and the end tag. */
static const u8 vpd[48] = "\x82\x11\x00softib ConnectX-5\x90\x0d\x00PN\x06softibRV\x01\xd1\x78";

/* This says which bits of the configuration space software can change. */
static u8 writable[CX_CONFIG_BYTES] __ro_after_init;

static void mark_writable(void)
{
	put_unaligned_le16(U16_MAX, writable + PCI_COMMAND);
	put_unaligned_le64(-CX_BAR_BYTES, writable + PCI_BASE_ADDRESS_0);
	put_unaligned_le16(U16_MAX ^ PCI_EXP_DEVCTL_BCR_FLR,
			   writable + AT_EXPRESS + PCI_EXP_DEVCTL);
	put_unaligned_le16(PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL,
			   writable + AT_MSIX + PCI_MSIX_FLAGS);
	put_unaligned_le16(PCI_VPD_ADDR_MASK, writable + AT_VPD + PCI_VPD_ADDR);
	put_unaligned_le16(PCI_SRIOV_CTRL_VFE | PCI_SRIOV_CTRL_MSE,
			   writable + AT_SRIOV + PCI_SRIOV_CTRL);
	put_unaligned_le16(U16_MAX, writable + AT_SRIOV + PCI_SRIOV_NUM_VF);
	put_unaligned_le32(SRIOV_PAGE_SIZES, writable + AT_SRIOV + PCI_SRIOV_SYS_PGSIZE);
	put_unaligned_le64(-CX_BAR_BYTES, writable + AT_SRIOV + PCI_SRIOV_BAR);
}

/* Every function is a PCI Express 3.0 endpoint with 16 lanes and MSI-X. */
static void describe_function(u8 *config)
{
	const u16 link = FIELD_PREP(PCI_EXP_LNKSTA_NLW, LINK_LANES) | PCI_EXP_LNKSTA_CLS_8_0GB;

	put_unaligned_le16(PCI_STATUS_CAP_LIST, config + PCI_STATUS);
	put_unaligned_le16(SOFTIB_PCI_CLASS, config + PCI_CLASS_DEVICE);
	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, config + PCI_SUBSYSTEM_VENDOR_ID);
	config[PCI_CAPABILITY_LIST] = AT_EXPRESS;

	config[AT_EXPRESS + PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	config[AT_EXPRESS + PCI_CAP_LIST_NEXT] = AT_MSIX;
	put_unaligned_le16(EXPRESS_VERSION, config + AT_EXPRESS + PCI_EXP_FLAGS);
	put_unaligned_le16(link, config + AT_EXPRESS + PCI_EXP_LNKCAP);
	put_unaligned_le16(link, config + AT_EXPRESS + PCI_EXP_LNKSTA);
	put_unaligned_le32(PCI_EXP_LNKCAP2_SLS_2_5GB | PCI_EXP_LNKCAP2_SLS_5_0GB |
			   PCI_EXP_LNKCAP2_SLS_8_0GB, config + AT_EXPRESS + PCI_EXP_LNKCAP2);

	config[AT_MSIX + PCI_CAP_LIST_ID] = PCI_CAP_ID_MSIX;
	put_unaligned_le16(CX_VECTORS - 1, config + AT_MSIX + PCI_MSIX_FLAGS);
	put_unaligned_le32(CX_MSIX_TABLE, config + AT_MSIX + PCI_MSIX_TABLE);
	put_unaligned_le32(CX_MSIX_PENDING, config + AT_MSIX + PCI_MSIX_PBA);
	/* A virtual function has no ids of its own. */
	put_unaligned_le32(U32_MAX, config + PCI_VENDOR_ID);
}

/* The virtual functions follow the physical one, on the bus and in memory. */
static void describe_physical(const struct cx_adapter *adapter, u8 *config)
{
	const u64 memory = adapter->memory.start;
	u8 *sriov = config + AT_SRIOV;

	put_unaligned_le16(PCI_VENDOR_ID_MELLANOX, config + PCI_VENDOR_ID);
	put_unaligned_le16(DEVICE_CONNECTX5, config + PCI_DEVICE_ID);
	put_unaligned_le64(memory | BAR_KIND, config + PCI_BASE_ADDRESS_0);
	config[AT_MSIX + PCI_CAP_LIST_NEXT] = AT_VPD;
	config[AT_VPD + PCI_CAP_LIST_ID] = PCI_CAP_ID_VPD;
	if (!adapter->vfs)
		return;

	put_unaligned_le32(SRIOV_VERSION << 16 | PCI_EXT_CAP_ID_SRIOV, sriov);
	put_unaligned_le16(adapter->vfs, sriov + PCI_SRIOV_INITIAL_VF);
	put_unaligned_le16(adapter->vfs, sriov + PCI_SRIOV_TOTAL_VF);
	put_unaligned_le16(1, sriov + PCI_SRIOV_VF_OFFSET);
	put_unaligned_le16(1, sriov + PCI_SRIOV_VF_STRIDE);
	put_unaligned_le16(DEVICE_CONNECTX5_VF, sriov + PCI_SRIOV_VF_DID);
	put_unaligned_le32(SRIOV_PAGE_SIZES, sriov + PCI_SRIOV_SUP_PGSIZE);
	put_unaligned_le64((memory + CX_BAR_BYTES) | BAR_KIND, sriov + PCI_SRIOV_BAR);
}

/* Returns the configuration space of a function, or NULL if there is none now. */
static u8 *config_of(struct pci_bus *bus, unsigned int devfn)
{
	struct cx_adapter *adapter = container_of(bus->sysdata, struct cx_adapter, root.sysdata);
	const u8 *sriov = adapter->functions[0].config + AT_SRIOV;
	const u16 vfs = min_t(u16, adapter->vfs, get_unaligned_le16(sriov + PCI_SRIOV_NUM_VF));

	if (devfn && (devfn > vfs || !(sriov[PCI_SRIOV_CTRL] & PCI_SRIOV_CTRL_VFE)))
		return NULL;
	return adapter->functions[devfn].config;
}

static int config_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	const u8 *config = config_of(bus, devfn);
	__le32 bytes = 0;

	if (!config)
		return PCIBIOS_DEVICE_NOT_FOUND;
	if (where < CX_CONFIG_BYTES)
		memcpy(&bytes, config + where, size);
	*value = le32_to_cpu(bytes);
	return PCIBIOS_SUCCESSFUL;
}

/* Writing an address asks for the word there, and a flag says that it has come. */
static void fetch_vpd(u8 *capability)
{
	const u16 address = get_unaligned_le16(capability + PCI_VPD_ADDR) & PCI_VPD_ADDR_MASK;
	const bool exists = address <= sizeof(vpd) - sizeof(u32);

	put_unaligned_le32(exists ? get_unaligned_le32(vpd + address) : 0,
			   capability + PCI_VPD_DATA);
	put_unaligned_le16(address | PCI_VPD_ADDR_F, capability + PCI_VPD_ADDR);
}

static int config_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	u8 *config = config_of(bus, devfn);
	int at;

	if (!config)
		return PCIBIOS_DEVICE_NOT_FOUND;
	for (at = where; at < min(where + size, CX_CONFIG_BYTES); at++, value >>= BITS_PER_BYTE)
		config[at] = (config[at] & ~writable[at]) | (value & writable[at]);
	if (where == AT_VPD + PCI_VPD_ADDR)
		fetch_vpd(config + AT_VPD);
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = { .read = config_read, .write = config_write };

/* The functions use the CPU's caches. This is the only way to tell that of a virtual one. */
static int device_added(struct notifier_block *block, unsigned long action, void *dev)
{
	if (action == BUS_NOTIFY_ADD_DEVICE && to_pci_dev(dev)->bus->ops == &config_ops)
		dev_set_dma_coherent(dev);
	return NOTIFY_DONE;
}

static struct notifier_block device_watcher = { .notifier_call = device_added };

/* Binds the driver, if it is loaded. */
static int start_function(struct pci_bus *bus)
{
	struct pci_dev *pdev = list_first_entry_or_null(&bus->devices, struct pci_dev, bus_list);

	if (!pdev)
		return softib_error_no_memory();
	if (is_swiotlb_force_bounce(&pdev->dev))
		return softib_errorf(-EOPNOTSUPP,
				     "a ConnectX cannot bounce its DMA: boot without swiotlb=force");
	if (get_dma_ops(&pdev->dev) || device_iommu_mapped(&pdev->dev))
		return softib_errorf(-EOPNOTSUPP,
				     "a ConnectX cannot translate its DMA: boot with the IOMMU off");
	pci_bus_claim_resources(bus);
	pci_bus_add_devices(bus);
	return 0;
}

int cx_pci_plug(struct cx_adapter *adapter)
{
	struct pci_host_bridge *bridge = pci_alloc_host_bridge(0);
	struct cx_function *function;
	int err;

	if (!bridge)
		return softib_error_no_memory();
	cx_for_each_function(function, adapter)
		describe_function(function->config);
	describe_physical(adapter, adapter->functions[0].config);
	bridge->dev.parent = &adapter->parent->dev;
	bridge->ops = &config_ops;
	pci_add_resource(&bridge->windows, &adapter->memory);
	dev_set_msi_domain(&bridge->dev, cx_msi_domain());

	pci_lock_rescan_remove();
	adapter->bus = softib_pci_add_root(bridge, &adapter->root);
	if (IS_ERR(adapter->bus)) {
		err = softib_errorf(PTR_ERR(adapter->bus), "cannot add a PCI bus: %pe",
				    adapter->bus);
	} else {
		err = start_function(adapter->bus);
		if (err)
			softib_pci_remove_root(adapter->bus);
	}
	pci_unlock_rescan_remove();
	return err;
}

void cx_pci_unplug(struct cx_adapter *adapter)
{
	pci_lock_rescan_remove();
	softib_pci_remove_root(adapter->bus);
	pci_unlock_rescan_remove();
}

int cx_pci_init(void)
{
	mark_writable();
	return bus_register_notifier(&pci_bus_type, &device_watcher);
}

void cx_pci_exit(void)
{
	bus_unregister_notifier(&pci_bus_type, &device_watcher);
}
