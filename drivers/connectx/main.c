// SPDX-License-Identifier: GPL-2.0
/* This file gives each adapter its share of the reserved memory, its node and its PCI bus. */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "connectx.h"

static char *memory;
module_param(memory, charp, 0444);
MODULE_PARM_DESC(memory, "SIZE@ADDRESS of memory that the kernel does not use, for the BARs");

/* The adapters' shares are the children of this. */
static struct resource reserved = { .name = KBUILD_MODNAME, .flags = IORESOURCE_MEM };
static void __iomem *reserved_map;

static struct dentry *debug_root;

static struct cx_adapter *to_cx_adapter(struct softib_adapter *base)
{
	return container_of(base, struct cx_adapter, base);
}

/* allocate_resource() would not do: on x86 it avoids whatever the memory map has reserved. */
static bool find_memory(struct resource *share, resource_size_t bytes)
{
	resource_size_t start;

	for (start = reserved.start; start < reserved.end; start += CX_BAR_BYTES) {
		const struct resource place = DEFINE_RES_MEM_NAMED(start, bytes, KBUILD_MODNAME);

		*share = place;
		if (!request_resource(&reserved, share))
			return true;
	}
	return false;
}

static int adapter_take_memory(struct cx_adapter *adapter)
{
	const u32 bytes = (adapter->vfs + 1) * CX_BAR_BYTES;
	struct cx_function *function;
	void __iomem *bar;

	if (!find_memory(&adapter->memory, bytes))
		return softib_errorf(-ENOSPC, "the reserved memory lacks the %u MiB of a ConnectX",
				     bytes / SZ_1M);

	bar = reserved_map + (adapter->memory.start - reserved.start);
	cx_for_each_function(function, adapter) {
		function->adapter = adapter;
		function->vport.number = function - adapter->functions;
		function->vport.traffic = adapter->traffic + function->vport.number;
		function->bar = bar + function->vport.number * CX_BAR_BYTES;
		cx_function_init(function);
	}
	return 0;
}

static void adapter_join_fabric(struct cx_adapter *adapter)
{
	struct softib_transport *transport = &adapter->transport;
	enum softib_limit limit;

	for (limit = 0; limit < SOFTIB_LIMITS; limit++)
		transport->limits[limit] = softib_limit_range(limit)->most;
	transport->steers_mads = adapter->vfs;
	transport->client.ops = &cx_port_ops;
	if (adapter->vfs >= SOFTIB_GID_TABLE_LEN)
		WRITE_ONCE(transport->node->guid_cap, SOFTIB_MAX_GUID_CAP);
	softib_node_set_client(transport->node, &transport->client);
	cx_poller_add(adapter);
}

static void adapter_leave_fabric(struct cx_adapter *adapter)
{
	cx_poller_remove(adapter);
	softib_node_set_client(adapter->transport.node, NULL);
	WRITE_ONCE(adapter->transport.node->guid_cap, SOFTIB_GID_TABLE_LEN);
}

/* mlx5 has counters for only a few of the reasons for a failure, so debugfs shows them all. */
static int reasons_show(struct seq_file *out, void *unused)
{
	struct softib_counters sum;
	enum softib_reason reason;

	softib_transport_read_counters(out->private, CX_PORT, &sum);
	for (reason = SOFTIB_OK + 1; reason < SOFTIB_REASONS; reason++)
		seq_printf(out, "%s %llu\n", softib_reasons[reason].counter, sum.reasons[reason]);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(reasons);

static struct softib_adapter *adapter_attach(struct softib_node *node, u8 vfs)
{
	struct cx_adapter *adapter;
	int err;

	if (softib_node_port_count(node) != 1)
		return ERR_PTR(softib_errorf(-EINVAL, "a ConnectX has one port, and %s has %u",
					     node->name, softib_node_port_count(node)));
	adapter = kvzalloc(struct_size(adapter, functions, vfs + 1), GFP_KERNEL);
	if (!adapter)
		return ERR_PTR(softib_error_no_memory());
	adapter->vfs = vfs;
	adapter->traffic = __alloc_percpu((vfs + 1) * sizeof(*adapter->traffic), sizeof(u64));
	err = adapter->traffic ? adapter_take_memory(adapter) : softib_error_no_memory();
	if (err)
		goto free_adapter;

	adapter->parent = platform_device_register_simple(KBUILD_MODNAME, PLATFORM_DEVID_AUTO,
							  NULL, 0);
	if (IS_ERR(adapter->parent)) {
		err = softib_error_no_memory();
		goto free_memory;
	}
	if (softib_transport_init(&adapter->transport, &adapter->parent->dev, node)) {
		err = softib_error_no_memory();
		goto free_parent;
	}
	adapter_join_fabric(adapter);
	err = cx_pci_plug(adapter);
	if (!err) {
		adapter->reasons = debugfs_create_file(node->name, 0444, debug_root,
						       &adapter->transport, &reasons_fops);
		return &adapter->base;
	}

	adapter_leave_fabric(adapter);
	softib_transport_cleanup(&adapter->transport);
free_parent:
	platform_device_unregister(adapter->parent);
free_memory:
	release_resource(&adapter->memory);
free_adapter:
	free_percpu(adapter->traffic);
	kvfree(adapter);
	return ERR_PTR(err);
}

static void adapter_detach(struct softib_adapter *base)
{
	struct cx_adapter *adapter = to_cx_adapter(base);

	WRITE_ONCE(adapter->leaving, true);
	debugfs_remove(adapter->reasons);
	cx_pci_unplug(adapter);
	adapter_leave_fabric(adapter);
	softib_transport_cleanup(&adapter->transport);
	platform_device_unregister(adapter->parent);
	release_resource(&adapter->memory);
	free_percpu(adapter->traffic);
	kvfree(adapter);
}

static void adapter_fail(struct softib_adapter *base)
{
	struct cx_adapter *adapter = to_cx_adapter(base);
	struct cx_function *function;

	mutex_lock(&cx_lock);
	cx_for_each_function(function, adapter)
		cx_function_fail(function);
	mutex_unlock(&cx_lock);
}

static int take_rdma_name(struct device *dev, void *name)
{
	if (!dev->class || strcmp(dev->class->name, "infiniband"))
		return 0;
	strscpy(name, dev_name(dev), IB_DEVICE_NAME_MAX);
	return 1;
}

/* While no driver gives it an RDMA device, an adapter goes by its PCI address. */
static const char *adapter_name(struct softib_adapter *base)
{
	struct cx_adapter *adapter = to_cx_adapter(base);
	struct pci_dev *pdev = pci_get_slot(adapter->bus, 0);

	if (!pdev || !device_for_each_child(&pdev->dev, adapter->name, take_rdma_name))
		snprintf(adapter->name, sizeof(adapter->name), "%04x:00:00.0",
			 pci_domain_nr(adapter->bus));
	pci_dev_put(pdev);
	return adapter->name;
}

static const struct softib_adapter_ops adapter_ops = {
	.owner = THIS_MODULE,
	.attach = adapter_attach,
	.detach = adapter_detach,
	.fail = adapter_fail,
	.name = adapter_name,
};

static __init int refuse_memory(const char *why)
{
	pr_err(KBUILD_MODNAME ": memory=%s %s\n", memory ? memory : "", why);
	return -EINVAL;
}

static __init bool holds_a_word(void __iomem *place)
{
	writel(CX_BAR_BYTES, place);
	return readl(place) == CX_BAR_BYTES;
}

/* The driver requests each BAR for itself, so this module cannot keep the region requested. */
static __init int map_reserved_memory(void)
{
	char *rest = memory;
	u64 size = memory ? memparse(memory, &rest) : 0;

	if (size && *rest == '@')
		reserved.start = memparse(rest + 1, &rest);
	if (!reserved.start || *rest || !IS_ALIGNED(size | reserved.start, CX_BAR_BYTES))
		return refuse_memory("must be SIZE@ADDRESS, both in whole MiB");
	reserved.end = reserved.start + size - 1;
	if (region_intersects(reserved.start, size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT || !request_mem_region(reserved.start, size, KBUILD_MODNAME))
		return refuse_memory("is in use: reserve it with memmap= or mem=");
	release_mem_region(reserved.start, size);

	reserved_map = ioremap(reserved.start, size);
	if (!reserved_map)
		return -ENOMEM;
	if (holds_a_word(reserved_map) && holds_a_word(reserved_map + size - sizeof(u32)))
		return 0;
	iounmap(reserved_map);
	return refuse_memory("is not all memory");
}

static int __init connectx_init(void)
{
	int err = map_reserved_memory();

	if (err)
		return err;
	err = cx_irq_init();
	if (err)
		goto unmap;
	err = cx_pci_init();
	if (err)
		goto exit_irq;
	err = cx_poller_init();
	if (err)
		goto exit_pci;
	debug_root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	softib_adapter_register(&adapter_ops);
	return 0;

exit_pci:
	cx_pci_exit();
exit_irq:
	cx_irq_exit();
unmap:
	iounmap(reserved_map);
	return err;
}

static void __exit connectx_exit(void)
{
	softib_adapter_register(NULL);
	debugfs_remove(debug_root);
	cx_poller_exit();
	cx_pci_exit();
	cx_irq_exit();
	iounmap(reserved_map);
}

module_init(connectx_init);
module_exit(connectx_exit);

MODULE_DESCRIPTION("A ConnectX in software, on softib's fabric");
MODULE_LICENSE("GPL");
SOFTIB_IMPORT();
