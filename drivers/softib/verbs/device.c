// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/sched/signal.h>
#include <softib/compat.h>

#include "verbs/device.h"
#include "verbs/pci.h"
#include "verbs/qp.h"

/* This version of <rdma/rdma_user_rxe.h> has the same layout for 32 and 64 bits. */
#define RXE_ABI_VERSION	2

/* A protection domain is nothing but its address. */
struct softib_pd {
	struct ib_pd ibpd;
};

struct softib_hca_profile softib_profile;

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return softib_object_add(context->device, SOFTIB_CONTEXTS);
}

static void dealloc_ucontext(struct ib_ucontext *context)
{
	softib_object_drop(context->device, SOFTIB_CONTEXTS);
}

/*
 * Having this operation lets the core remove the device under a live process.
 * There is nothing to revoke: mapped rings are ordinary pages.
 */
static void disassociate_ucontext(struct ib_ucontext *context)
{
}

static int alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return softib_object_add(pd->device, SOFTIB_PDS);
}

static int dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	softib_object_drop(pd->device, SOFTIB_PDS);
	return 0;
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	/* This is what makes libibverbs pick its rxe provider. */
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_ABI_VERSION,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = dealloc_ucontext,
	.disassociate_ucontext = disassociate_ucontext,
	.mmap = softib_user_ring_mmap,
	.mmap_free = softib_user_ring_release,
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, softib_context, ibucontext),
	INIT_RDMA_OBJ_SIZE(ib_pd, softib_pd, ibpd),
};

static const struct ib_device_ops *const verbs[] = {
	&device_ops, &softib_query_ops, &softib_ah_ops, &softib_cq_ops, &softib_mr_ops,
	&softib_qp_ops, &softib_modify_ops, &softib_send_ops, &softib_recv_ops,
};

static void port_event(struct softib_client *client, u8 port_num, enum softib_port_event type)
{
	static const enum ib_event_type events[] = {
		[SOFTIB_PORT_ACTIVE]		= IB_EVENT_PORT_ACTIVE,
		[SOFTIB_PORT_ERROR]		= IB_EVENT_PORT_ERR,
		[SOFTIB_PORT_LID_CHANGE]	= IB_EVENT_LID_CHANGE,
		[SOFTIB_PORT_PKEY_CHANGE]	= IB_EVENT_PKEY_CHANGE,
		[SOFTIB_PORT_GID_CHANGE]	= IB_EVENT_GID_CHANGE,
		[SOFTIB_PORT_SM_CHANGE]		= IB_EVENT_SM_CHANGE,
		[SOFTIB_PORT_REREGISTER]	= IB_EVENT_CLIENT_REREGISTER,
	};
	struct softib_hca *hca = container_of(client, struct softib_hca, transport.client);
	struct ib_event event = {
		.device = &hca->ibdev,
		.element.port_num = port_num,
		.event = events[type],
	};
	unsigned long flags;

	spin_lock_irqsave(&hca->event_lock, flags);
	if (client->registered)
		ib_dispatch_event(&event);
	spin_unlock_irqrestore(&hca->event_lock, flags);
}

static const struct softib_port_ops port_ops = {
	.receive = softib_transport_receive,
	.event = port_event,
};

/* The core takes events only from a registered device, but MADs must flow before and after. */
static void set_registered(struct softib_hca *hca, bool registered)
{
	spin_lock_irq(&hca->event_lock);
	/* A MAD handler either sees this or is found running by the wait that follows. */
	smp_store_mb(hca->transport.client.registered, registered);
	spin_unlock_irq(&hca->event_lock);
}

/* A subnet manager elsewhere may have changed a port since the core filled its caches. */
static void catch_up(struct softib_hca *hca)
{
	struct softib_client *client = &hca->transport.client;
	unsigned int port;

	rdma_for_each_port(&hca->ibdev, port) {
		const struct softib_port *state = softib_node_port(hca->transport.node, port);

		if (!READ_ONCE(state->end.sm_lid))
			continue;
		port_event(client, port, SOFTIB_PORT_GID_CHANGE);
		port_event(client, port, SOFTIB_PORT_PKEY_CHANGE);
		port_event(client, port, SOFTIB_PORT_SM_CHANGE);
		if (softib_port_state(state) == SOFTIB_LINK_ACTIVE)
			port_event(client, port, SOFTIB_PORT_ACTIVE);
	}
}

/* The core adds and removes its clients when a device changes its network namespace, too. */
static int device_enable(struct ib_device *ibdev)
{
	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;
	set_registered(to_softib_hca(ibdev), true);
	catch_up(to_softib_hca(ibdev));
	return 0;
}

/* A process that only polls would never learn that its device is gone. A flush tells it. */
static void abort_user_qp(struct softib_qp *qp, void *unused)
{
	if (qp->spec.user)
		softib_qp_abort(qp);
}

/* Waits for the core to finish with the MADs that it is handling. QP1 shares QP0's CQ. */
static void await_mad_handlers(struct softib_hca *hca)
{
	struct softib_qp *qp;
	unsigned int port;

	rdma_for_each_port(&hca->ibdev, port) {
		rcu_read_lock();
		qp = softib_qp_get(&hca->transport, port, 0, SOFTIB_QPN_SMI);
		rcu_read_unlock();
		if (!qp)
			continue;
		softib_cq_await_handlers(to_softib_cq(softib_owner_of(qp)->ibqp.recv_cq));
		softib_qp_put(qp);
	}
}

static void device_disable(struct ib_device *ibdev, void *unused)
{
	struct softib_hca *hca = to_softib_hca(ibdev);

	set_registered(hca, false);
	await_mad_handlers(hca);
	softib_transport_visit_qps(&hca->transport, abort_user_qp, NULL);
}

/* This client is younger than the core's MAD layer, so it is added after it and removed before. */
static struct ib_client watcher = {
	.name = "softib",
	.add = device_enable,
	.remove = device_disable,
};

static void device_describe(struct softib_hca *hca, struct softib_node *node)
{
	struct softib_node_identity identity;
	struct ib_device *ibdev = &hca->ibdev;
	unsigned int i;

	softib_node_identify(node, &identity);
	memcpy(ibdev->node_desc, identity.description, sizeof(ibdev->node_desc));
	ibdev->node_guid = cpu_to_be64(identity.node_guid);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = softib_node_port_count(node);
	ibdev->num_comp_vectors = num_online_cpus();
	ibdev->dev.parent = hca->function ?: &hca->parent->dev;
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	for (i = 0; i < ARRAY_SIZE(verbs); i++)
		ib_set_device_ops(ibdev, verbs[i]);
}

static void unregister_hca(struct softib_hca *hca)
{
	device_disable(&hca->ibdev, NULL);
	ib_unregister_device(&hca->ibdev);
}

static void unplug_hca(struct softib_hca *hca)
{
	softib_rxe_guard_put();
	softib_node_set_client(hca->transport.node, NULL);
	softib_strict_dma_disable(hca->transport.keys.bounce);
}

static int register_hca(struct softib_hca *hca, const char *name, bool strict_dma,
			const struct softib_hca_profile *profile)
{
	struct softib_transport *transport = &hca->transport;
	struct device *dma_device = NULL;
	int err;

	device_describe(hca, transport->node);
	memcpy(transport->limits, profile->limits, sizeof(transport->limits));
	softib_node_limit_mtu(transport->node,
			      ib_mtu_int_to_enum(transport->limits[SOFTIB_LIMIT_MTU]));
	transport->strict = profile->strict;
	transport->strict_seed = profile->strict_seed;
	if (strict_dma || profile->strict) {
		struct softib_bounce *bounce = softib_strict_dma_enable(hca->ibdev.dev.parent,
									profile->strict);

		if (IS_ERR(bounce))
			return PTR_ERR(bounce);
		transport->keys.bounce = bounce;
		dma_device = hca->ibdev.dev.parent;
	}

	transport->client.ops = &port_ops;
	softib_node_set_client(transport->node, &transport->client);
	softib_rxe_guard_get();

	err = ib_register_device(&hca->ibdev, name, dma_device);
	/* A dying task cannot start the clients' threads, and the core goes on without them. */
	if (!err && fatal_signal_pending(current)) {
		unregister_hca(hca);
		err = -EINTR;
	}
	if (err)
		unplug_hca(hca);
	return err;
}

/* @name may hold a %d. The node must outlive the HCA. */
struct softib_hca *softib_hca_attach(struct softib_node *node, const char *name,
				     const struct softib_hca_options *options,
				     const struct softib_hca_profile *profile)
{
	struct softib_hca *hca;
	int err;

	hca = ib_alloc_device(softib_hca, ibdev);
	if (!hca)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&hca->event_lock);
	spin_lock_init(&hca->failed_request.lock);
	spin_lock_init(&hca->failed_verb.lock);
	xa_init_flags(&hca->addresses, XA_FLAGS_ALLOC1);
	mutex_init(&hca->queues_lock);
	INIT_LIST_HEAD(&hca->cqs);
	INIT_LIST_HEAD(&hca->srqs);

	err = softib_transport_init(&hca->transport, &hca->ibdev.dev, node);
	if (err)
		goto free_device;

	/* Tools find an HCA's network interfaces through the parent that they share. */
	hca->parent = platform_device_register_simple("softib_hca", PLATFORM_DEVID_AUTO, NULL, 0);
	if (IS_ERR(hca->parent)) {
		err = PTR_ERR(hca->parent);
		goto free_transport;
	}

	if (options->pci_id)
		hca->function = softib_pci_add(&hca->parent->dev, options->pci_id);
	if (IS_ERR(hca->function)) {
		err = PTR_ERR(hca->function);
		goto free_parent;
	}
	err = register_hca(hca, name, options->strict_dma, profile);
	if (!err)
		return hca;

	softib_pci_remove(hca->function);
free_parent:
	platform_device_unregister(hca->parent);
free_transport:
	softib_transport_cleanup(&hca->transport);
free_device:
	ib_dealloc_device(&hca->ibdev);
	return ERR_PTR(err);
}

/* Waits for kernel consumers to let go, but never for a process. */
void softib_hca_detach(struct softib_hca *hca)
{
	unregister_hca(hca);
	unplug_hca(hca);
	WARN_ON(!xa_empty(&hca->addresses));
	softib_pci_remove(hca->function);
	platform_device_unregister(hca->parent);
	softib_transport_cleanup(&hca->transport);
	ib_dealloc_device(&hca->ibdev);
}

static void abort_qp(struct softib_qp *qp, void *unused)
{
	if (softib_qp_can_recover(qp))
		softib_qp_abort(qp);
}

/* The caller has taken the node's links down. */
void softib_hca_report_fatal(struct softib_hca *hca)
{
	struct ib_event event = { .device = &hca->ibdev, .event = IB_EVENT_DEVICE_FATAL };

	ib_dispatch_event(&event);
	softib_transport_visit_qps(&hca->transport, abort_qp, NULL);
}

/* @description has SOFTIB_DESCRIPTION_BYTES. */
void softib_hca_set_description(struct softib_hca *hca, const char *description)
{
	memcpy(hca->ibdev.node_desc, description, sizeof(hca->ibdev.node_desc));
	softib_node_set_description(hca->transport.node, description);
}

const char *softib_hca_name(const struct softib_hca *hca)
{
	return dev_name(&hca->ibdev.dev);
}

void softib_limits_reset(u64 *limits)
{
	enum softib_limit limit;

	for (limit = 0; limit < SOFTIB_LIMITS; limit++)
		limits[limit] = softib_limit_range(limit)->most;
}

int softib_verbs_init(void)
{
	int err;

	softib_stats_init();
	softib_limits_reset(softib_profile.limits);

	err = softib_workqueues_init();
	if (err)
		return err;

	err = softib_rxe_guard_init();
	if (err)
		goto exit_workqueues;
	err = softib_pci_init();
	if (err)
		goto exit_guard;
	err = ib_register_client(&watcher);
	if (!err)
		return 0;

	softib_pci_exit();
exit_guard:
	softib_rxe_guard_exit();
exit_workqueues:
	softib_workqueues_exit();
	return err;
}

void softib_verbs_exit(void)
{
	ib_unregister_client(&watcher);
	softib_pci_exit();
	softib_user_rings_exit();
	softib_rxe_guard_exit();
	softib_workqueues_exit();
}
