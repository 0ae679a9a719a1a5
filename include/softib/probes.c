// SPDX-License-Identifier: GPL-2.0
/*
 * Kbuild compiles this once for each PROBE_NAME, against the target's headers,
 * and defines SOFTIB_HAVE_NAME for compat.h where that succeeds. A probe asks
 * about one change alone, since distributions backport any mix of them.
 * Warnings are off, so only an error counts. Include little: it takes the time.
 */
#include <linux/build_bug.h>
#include <linux/stddef.h>

#define EXISTS(thing)		static_assert(sizeof(typeof(thing) *))
#define HAS_TYPE(thing, ...)	static_assert(__same_type(thing, __VA_ARGS__))
#define MEMBER(type, name)	(((struct type *)NULL)->name)

/* What Linux 6.1 has and 6.0 lacks. If this fails, the build stops. */
#ifdef PROBE_BASELINE
#include <linux/netdevice.h>
HAS_TYPE(netif_napi_add, void (struct net_device *, struct napi_struct *,
			       int (*)(struct napi_struct *, int)));
#endif

#ifdef PROBE_UNALIGNED_H
#include <linux/unaligned.h>
#endif

#ifdef PROBE_HEX_H
#include <linux/hex.h>
#endif

#ifdef PROBE_CPUID_API_H
#include <asm/cpuid/api.h>
#endif

#ifdef PROBE_PAGE_POOL_HELPERS_H
#include <net/page_pool/helpers.h>
#endif

#ifdef PROBE_DEVICE_DRIVER_OVERRIDE
#include <linux/device.h>
EXISTS(device_set_driver_override);
#endif

#ifdef PROBE_SPEED_XDR
#include <rdma/ib_verbs.h>
EXISTS(IB_SPEED_XDR);
#endif

#ifdef PROBE_HRTIMER_SETUP
#include <linux/hrtimer.h>
EXISTS(hrtimer_setup);
#endif

#ifdef PROBE_WQ_PERCPU
#include <linux/workqueue.h>
EXISTS(WQ_PERCPU);
#endif

#ifdef PROBE_SYSTEM_DFL_WQ
#include <linux/workqueue.h>
EXISTS(system_dfl_wq);
#endif

#ifdef PROBE_VM_FLAGS_SET
#include <linux/mm.h>
EXISTS(vm_flags_set);
#endif

#ifdef PROBE_PIN_WITHOUT_VMAS
#include <linux/mm.h>
HAS_TYPE(pin_user_pages_remote, long (struct mm_struct *, unsigned long, unsigned long,
				      unsigned int, struct page **, int *));
#endif

#ifdef PROBE_CONST_DEVNODE
#include <linux/device.h>
HAS_TYPE(MEMBER(class, devnode), char *(*)(const struct device *, umode_t *));
#endif

#ifdef PROBE_CONST_CLASS_SHOW
#include <linux/device.h>
HAS_TYPE(MEMBER(class_attribute, show),
	 ssize_t (*)(const struct class *, const struct class_attribute *, char *));
#endif

#ifdef PROBE_DEV_SET_DMA_COHERENT
#include <linux/device.h>
EXISTS(dev_set_dma_coherent);
#endif

#ifdef PROBE_DMA_COHERENT_MEMBER
#include <linux/device.h>
EXISTS(!MEMBER(device, dma_coherent));
#endif

#ifdef PROBE_MAP_PHYS
#include <linux/dma-map-ops.h>
EXISTS(MEMBER(dma_map_ops, map_phys));
#endif

#ifdef PROBE_NEWLINK_PARAMS
#include <net/rtnetlink.h>
HAS_TYPE(MEMBER(rtnl_link_ops, newlink),
	 int (*)(struct net_device *, struct rtnl_newlink_params *, struct netlink_ext_ack *));
#endif

#ifdef PROBE_IPV6_STUB
#include <net/ipv6_stubs.h>
EXISTS(ipv6_stub->ipv6_fragment);
#endif

#ifdef PROBE_TUNNEL_SETUP_SK
#include <net/udp_tunnel.h>
HAS_TYPE(setup_udp_tunnel_sock, void (struct net *, struct sock *, struct udp_tunnel_sock_cfg *));
#endif

#ifdef PROBE_TUNNEL_RELEASE_SK
#include <net/udp_tunnel.h>
HAS_TYPE(udp_tunnel_sock_release, void (struct sock *));
#endif

#ifdef PROBE_ATOMIC_WRITE
#include <rdma/ib_verbs.h>
EXISTS(IB_DEVICE_ATOMIC_WRITE);
EXISTS(IB_WC_ATOMIC_WRITE);
#endif

#ifdef PROBE_FLUSH
#include <rdma/ib_verbs.h>
EXISTS(IB_DEVICE_FLUSH_GLOBAL);
#endif

#ifdef PROBE_CREATE_CQ_ATTRS
#include <rdma/ib_verbs.h>
HAS_TYPE(MEMBER(ib_device_ops, create_cq),
	 int (*)(struct ib_cq *, const struct ib_cq_init_attr *, struct uverbs_attr_bundle *));
#endif

#ifdef PROBE_RESIZE_USER_CQ
#include <rdma/ib_verbs.h>
EXISTS(MEMBER(ib_device_ops, resize_user_cq));
#endif

#ifdef PROBE_UNSIGNED_RESIZE
#define resize_cq resize_user_cq	/* under either name */
#include <rdma/ib_verbs.h>
HAS_TYPE(MEMBER(ib_device_ops, resize_user_cq),
	 int (*)(struct ib_cq *, unsigned int, struct ib_udata *));
#endif

#ifdef PROBE_REG_MR_DMAH
#include <rdma/ib_verbs.h>
HAS_TYPE(MEMBER(ib_device_ops, reg_user_mr),
	 struct ib_mr *(*)(struct ib_pd *, u64, u64, u64, int, struct ib_dmah *,
			   struct ib_udata *));
#endif

#ifdef PROBE_RDMA_DEV_NET
#include <rdma/ib_verbs.h>
EXISTS(rdma_dev_net);
#endif

#ifdef PROBE_UMEM_GET_VA
#include <rdma/ib_umem.h>
EXISTS(ib_umem_get_va);
#endif

#ifdef PROBE_UNSIGNED_PATH_COUNT
#include <rdma/ib_sa.h>
HAS_TYPE(ib_sa_path_rec_get,
	 int (struct ib_sa_client *, struct ib_device *, u32, struct sa_path_rec *, ib_sa_comp_mask,
	      unsigned long, gfp_t, void (*)(int, struct sa_path_rec *, unsigned int, void *),
	      void *, struct ib_sa_query **));
#endif

#ifdef PROBE_BARE_NAMESPACE
#include <linux/module.h>
MODULE_IMPORT_NS(SOFTIB_ADAPTER);
#endif

#ifdef PROBE_PCI_EMUL_DOMAIN
#include <linux/pci.h>
EXISTS(pci_bus_find_emul_domain_nr);
#endif

#ifdef PROBE_IRQ_MOVE_PCNTXT
#include <linux/irq.h>
EXISTS(IRQ_MOVE_PCNTXT);
#endif

#ifdef PROBE_MSI_PARENT
#include <linux/msi.h>
EXISTS(MEMBER(msi_parent_ops, init_dev_msi_info));
#endif

#ifdef PROBE_MLX5_RNR_EXCEEDED
#include <linux/types.h>
#include <linux/mlx5/mlx5_ifc.h>
EXISTS(MEMBER(mlx5_ifc_query_q_counter_out_bits, req_rnr_retries_exceeded));
#endif
