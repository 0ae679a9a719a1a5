/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels lives here, decided by probes.c. The drivers
 * are written for the newest kernel, and this file supplies what others lack.
 */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

#include <linux/device.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

#include <probes/results.h>

#ifdef SOFTIB_HAVE_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifdef SOFTIB_HAVE_HEX_H
#include <linux/hex.h>
#endif

#ifdef SOFTIB_HAVE_CPUID_API_H
#include <asm/cpuid/api.h>
#endif

#ifdef SOFTIB_HAVE_PAGE_POOL_HELPERS_H
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

#ifndef SOFTIB_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef SOFTIB_HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#ifndef SOFTIB_HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef SOFTIB_HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifndef SOFTIB_HAVE_PIN_WITHOUT_VMAS
#define pin_user_pages_remote(mm, start, count, flags, pages, locked) \
	pin_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

/* Qualifies the device that a class's devnode() callback receives. */
#ifdef SOFTIB_HAVE_CONST_DEVNODE
#define SOFTIB_DEVNODE_CONST const
#else
#define SOFTIB_DEVNODE_CONST
#endif

/* Qualifies the class and the attribute that a class attribute's show() receives. */
#ifdef SOFTIB_HAVE_CONST_CLASS_SHOW
#define SOFTIB_CLASS_CONST const
#else
#define SOFTIB_CLASS_CONST
#endif

#ifndef SOFTIB_HAVE_DEV_SET_DMA_COHERENT
static inline void dev_set_dma_coherent(struct device *dev)
{
	/* Without the member, all devices of this architecture are coherent. */
#ifdef SOFTIB_HAVE_DMA_COHERENT_MEMBER
	dev->dma_coherent = true;
#endif
}
#endif

/* The two members of dma_map_ops for one buffer, and an adapter from map_phys() to the first. */
#ifdef SOFTIB_HAVE_MAP_PHYS
#define SOFTIB_DEFINE_MAP_PHYS(function)
#define SOFTIB_MAP_PHYS_OPS(map, unmap) .map_phys = (map), .unmap_phys = (unmap)
#else
#define SOFTIB_DEFINE_MAP_PHYS(function)							\
static dma_addr_t function##_page(struct device *dev, struct page *page, unsigned long offset,	\
				  size_t size, enum dma_data_direction dir,			\
				  unsigned long attrs)						\
{												\
	return function(dev, page_to_phys(page) + offset, size, dir, attrs);			\
}

#define SOFTIB_MAP_PHYS_OPS(map, unmap) .map_page = map##_page, .unmap_page = (unmap)
#endif

/* Defines rtnl_link_ops' newlink() as @name, for a function that takes the request's parts. */
#ifdef SOFTIB_HAVE_NEWLINK_PARAMS
#define SOFTIB_DEFINE_NEWLINK(name, function)							\
static int name(struct net_device *dev, struct rtnl_newlink_params *params,			\
		struct netlink_ext_ack *extack)							\
{												\
	return function(rtnl_newlink_link_net(params), dev, params->tb, params->data, extack);	\
}
#else
#define SOFTIB_DEFINE_NEWLINK(name, function)							\
static int name(struct net *link_net, struct net_device *dev, struct nlattr *tb[],		\
		struct nlattr *data[], struct netlink_ext_ack *extack)				\
{												\
	return function(link_net, dev, tb, data, extack);					\
}
#endif

/* Where IPv6 can be a module, ip6_fragment() is reached through a table. */
#ifdef SOFTIB_HAVE_IPV6_STUB
#include <net/ipv6_stubs.h>
#define softib_ip6_fragment ipv6_stub->ipv6_fragment
#else
#define softib_ip6_fragment ip6_fragment
#endif

/* What setup_udp_tunnel_sock() and udp_tunnel_sock_release() take for a struct socket. */
#ifdef SOFTIB_HAVE_TUNNEL_SETUP_SK
#define softib_tunnel_setup_arg(socket) ((socket)->sk)
#else
#define softib_tunnel_setup_arg(socket) (socket)
#endif

#ifdef SOFTIB_HAVE_TUNNEL_RELEASE_SK
#define softib_tunnel_release_arg(socket) ((socket)->sk)
#else
#define softib_tunnel_release_arg(socket) (socket)
#endif

#ifndef SOFTIB_HAVE_ATOMIC_WRITE
/* No capability bit, and so no such work request */
#define IB_DEVICE_ATOMIC_WRITE 0
#define IB_WC_ATOMIC_WRITE IB_WC_RDMA_WRITE
#endif

#ifndef SOFTIB_HAVE_FLUSH
/* Likewise, and no region can have the right. */
#define IB_DEVICE_FLUSH_GLOBAL 0
#define IB_ACCESS_FLUSH_GLOBAL BIT(8)
#define IB_WC_FLUSH IB_WC_RDMA_READ
#endif

/* The last parameter of create_cq(), and the way from it to the user's data. */
#ifdef SOFTIB_HAVE_CREATE_CQ_ATTRS
#define SOFTIB_CREATE_CQ_ARG struct uverbs_attr_bundle
#define softib_create_cq_udata(arg) ((arg) ? &(arg)->driver_udata : NULL)
#else
#define SOFTIB_CREATE_CQ_ARG struct ib_udata
#define softib_create_cq_udata(arg) (arg)
#endif

#ifndef SOFTIB_HAVE_RESIZE_USER_CQ
#define resize_user_cq resize_cq
#endif

/* The type of the size that resize_user_cq() receives. */
#ifdef SOFTIB_HAVE_UNSIGNED_RESIZE
#define SOFTIB_RESIZE_CQE unsigned int
#else
#define SOFTIB_RESIZE_CQE int
#endif

/* What reg_user_mr() takes last. A device without alloc_dmah() is never given a DMA handle. */
#ifdef SOFTIB_HAVE_REG_MR_DMAH
#define SOFTIB_REG_MR_ARGS struct ib_dmah *dmah, struct ib_udata *udata
#else
#define SOFTIB_REG_MR_ARGS struct ib_udata *udata
#endif

/* This came with ib_ipoib's habit of following its device. Before, it used the first namespace. */
#ifndef SOFTIB_HAVE_RDMA_DEV_NET
#define rdma_dev_net(device) (&init_net)
#endif

#ifdef SOFTIB_HAVE_DEVICE_DRIVER_OVERRIDE
#define softib_pci_override_driver(pdev, name) device_set_driver_override(&(pdev)->dev, name)
#else
#define softib_pci_override_driver(pdev, name) \
	driver_set_override(&(pdev)->dev, &(pdev)->driver_override, name, strlen(name))
#endif

/* Newer kernels free the number in a host bridge's domain_nr, so it must come from their pool. */
#if defined(SOFTIB_HAVE_PCI_EMUL_DOMAIN) && !defined(CONFIG_X86)
#define softib_pci_claim_domain(first, last) pci_bus_find_emul_domain_nr(0, first, last)
#else
#define softib_pci_claim_domain(first, last) (first)
#endif

/* What an architecture expects behind a root bus's sysdata, and where it looks for the domain. */
#ifdef CONFIG_X86
#define softib_pci_sysdata pci_sysdata
#define softib_pci_set_domain(bridge, data, number) \
	((bridge)->sysdata = (data), (data)->domain = (number), (data)->node = NUMA_NO_NODE)
#else
#include <linux/pci-ecam.h>
#define softib_pci_sysdata pci_config_window
#define softib_pci_set_domain(bridge, data, number) \
	((bridge)->sysdata = (data), (bridge)->domain_nr = (number))
#endif

/* What softib.ko exports is for softib_connectx.ko alone. */
#ifdef SOFTIB_HAVE_BARE_NAMESPACE
#define SOFTIB_EXPORT(symbol) EXPORT_SYMBOL_NS_GPL(symbol, SOFTIB_ADAPTER)
#define SOFTIB_IMPORT() MODULE_IMPORT_NS(SOFTIB_ADAPTER)
#else
#define SOFTIB_EXPORT(symbol) EXPORT_SYMBOL_NS_GPL(symbol, "SOFTIB_ADAPTER")
#define SOFTIB_IMPORT() MODULE_IMPORT_NS("SOFTIB_ADAPTER")
#endif

/* Returns the MSI-X domain to give a host bridge whose interrupts come from @parent, or NULL. */
#if defined(LINUX_MSI_H) && defined(CONFIG_PCI_MSI)
#include <linux/irq.h>
#include <linux/irqdomain.h>

#define SOFTIB_MSI_FLAGS (MSI_FLAG_USE_DEF_DOM_OPS | MSI_FLAG_USE_DEF_CHIP_OPS | MSI_FLAG_PCI_MSIX)

#ifdef SOFTIB_HAVE_MSI_PARENT
static inline bool softib_msi_describe(struct device *dev, struct irq_domain *domain,
				       struct irq_domain *parent, struct msi_domain_info *info)
{
	info->flags = (info->flags & MSI_GENERIC_FLAGS_MASK) | SOFTIB_MSI_FLAGS;
	info->chip->irq_set_affinity = irq_chip_set_affinity_parent;
	return true;
}

static inline struct irq_domain *softib_msi_domain(struct irq_domain *parent)
{
	static const struct msi_parent_ops ops = {
		.supported_flags = MSI_GENERIC_FLAGS_MASK | MSI_FLAG_PCI_MSIX,
		.init_dev_msi_info = softib_msi_describe,
	};

	parent->flags |= IRQ_DOMAIN_FLAG_MSI_PARENT;
	parent->msi_parent_ops = &ops;
	return parent;
}
#else
static inline struct irq_domain *softib_msi_domain(struct irq_domain *parent)
{
	static struct irq_chip chip = { .name = "PCI-MSIX" };
	static struct msi_domain_info info = { .flags = SOFTIB_MSI_FLAGS, .chip = &chip };

	return pci_msi_create_irq_domain(parent->fwnode, &info, parent);
}
#endif
#endif

/* Without this flag, older kernels on x86 leave a new affinity pending for the chip to apply. */
#ifdef SOFTIB_HAVE_IRQ_MOVE_PCNTXT
#define softib_irq_move_at_once(irq) irq_set_status_flags(irq, IRQ_MOVE_PCNTXT)
#else
#define softib_irq_move_at_once(irq)
#endif

#ifndef SOFTIB_HAVE_MLX5_RNR_EXCEEDED
#define softib_mlx5_set_rnr_exceeded(out, value)
#else
#define softib_mlx5_set_rnr_exceeded(out, value) \
	MLX5_SET(query_q_counter_out, out, req_rnr_retries_exceeded, value)
#endif

/* An older core would print XDR as SDR. */
#ifdef SOFTIB_HAVE_SPEED_XDR
#define SOFTIB_CORE_MAX_SPEED IB_SPEED_XDR
#else
#define SOFTIB_CORE_MAX_SPEED IB_SPEED_NDR
#endif

#ifndef SOFTIB_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* The type of the path count that an SA path record callback receives. */
#ifdef SOFTIB_HAVE_UNSIGNED_PATH_COUNT
#define SOFTIB_SA_PATH_COUNT unsigned int
#else
#define SOFTIB_SA_PATH_COUNT int
#endif

#endif /* SOFTIB_COMPAT_H */
