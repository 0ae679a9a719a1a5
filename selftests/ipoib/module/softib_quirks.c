// SPDX-License-Identifier: GPL-2.0
/*
 * Makes softib2 behave towards IPoIB as another driver's adapter does, by wrapping
 * its verbs. Load it before softib_ipoib, and unload it after softib.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

enum quirk {
	NONE,
	FOREIGN,	/* belongs to another module */
	NO_LSO,		/* mlx5 may offer checksums and no LSO, and then computes none */
	STRAY_CHECKSUM,	/* mlx5 and mlx4 pass the checksum bits on from any QP's completion */
	DEAD_MLX5,	/* pretends to enter the error state, and sends no event */
	DEAD_MLX4,	/* refuses the error state, yet flushes, and raises no interrupt */
};

static const char *const quirk_names[] = {
	[NONE] = "none",
	[FOREIGN] = "foreign",
	[NO_LSO] = "no_lso",
	[STRAY_CHECKSUM] = "stray_checksum",
	[DEAD_MLX5] = "dead_mlx5",
	[DEAD_MLX4] = "dead_mlx4",
};

/* Long enough for the HCA to flush a QP. */
#define FLUSH_MS 100

static enum quirk quirk;
static struct ib_device *adapter;
static typeof(adapter->ops) real;
static u64 real_kernel_caps;

/* The MAD layer's QPs are spared, so that the port stays in the subnet. */
static bool is_dead(const struct ib_qp *qp)
{
	enum quirk now = READ_ONCE(quirk);

	return (now == DEAD_MLX5 || now == DEAD_MLX4) &&
	       (qp->qp_type == IB_QPT_UD || qp->qp_type == IB_QPT_RC);
}

static void ignore_interrupt(struct ib_cq *cq, void *context)
{
}

static void flush_silently(struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	ib_comp_handler handler = xchg(&qp->recv_cq->comp_handler, ignore_interrupt);

	real.modify_qp(qp, &attr, IB_QP_STATE, NULL);
	msleep(FLUSH_MS);
	WRITE_ONCE(qp->recv_cq->comp_handler, handler);
}

static int quirk_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			   struct ib_udata *udata)
{
	bool reset = mask == IB_QP_STATE && attr->qp_state == IB_QPS_RESET;
	bool error = mask == IB_QP_STATE && attr->qp_state == IB_QPS_ERR;

	if (!is_dead(qp))
		return real.modify_qp(qp, attr, mask, udata);
	if (READ_ONCE(quirk) == DEAD_MLX4) {
		flush_silently(qp);
		return reset ? 0 : -EIO;
	}
	if (reset)
		return real.modify_qp(qp, attr, mask, udata);
	return error ? 0 : -ENOLINK;
}

static int quirk_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			   const struct ib_send_wr **bad)
{
	if (!is_dead(qp))
		return real.post_send(qp, wr, bad);
	*bad = wr;
	return -EIO;
}

static int quirk_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad)
{
	if (!is_dead(qp))
		return real.post_recv(qp, wr, bad);
	*bad = wr;
	return -EIO;
}

static int quirk_poll_cq(struct ib_cq *cq, int wanted, struct ib_wc *wcs)
{
	int i, n = real.poll_cq(cq, wanted, wcs);

	for (i = 0; i < n && READ_ONCE(quirk) == STRAY_CHECKSUM; i++)
		if (!wcs[i].status && wcs[i].qp->qp_type == IB_QPT_RC)
			wcs[i].wc_flags |= IB_WC_IP_CSUM_OK;
	return n;
}

/* The adapter gains moderation, flow steering and virtual functions, which only log their use. */
static int quirk_modify_cq(struct ib_cq *cq, u16 count, u16 period)
{
	pr_info("quirks: moderation %u %u\n", count, period);
	return 0;
}

static int quirk_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	if (attr->create_flags & IB_QP_CREATE_NETIF_QP)
		pr_info("quirks: steering QP\n");
	attr->create_flags &= ~IB_QP_CREATE_NETIF_QP;
	return real.create_qp(qp, attr, udata);
}

static int quirk_set_vf_link_state(struct ib_device *device, int vf, u32 port, int state)
{
	pr_info("quirks: vf %d port %u state %d\n", vf, port, state);
	return 0;
}

static int quirk_set_vf_guid(struct ib_device *device, int vf, u32 port, u64 guid, int type)
{
	pr_info("quirks: vf %d port %u guid %llx\n", vf, port, guid);
	return 0;
}

static int set_quirk(const char *value, const struct kernel_param *param)
{
	int chosen = sysfs_match_string(quirk_names, value);

	if (chosen < 0)
		return chosen;
	if (!adapter)
		return -ENODEV;
	WRITE_ONCE(quirk, chosen);
	adapter->ops.owner = chosen == FOREIGN ? THIS_MODULE : real.owner;
	adapter->attrs.kernel_cap_flags = real_kernel_caps;
	if (chosen == NO_LSO)
		adapter->attrs.kernel_cap_flags &= ~IBK_UD_TSO;
	return 0;
}

static const struct kernel_param_ops quirk_ops = { .set = set_quirk };
module_param_cb(quirk, &quirk_ops, NULL, 0200);

static int add_adapter(struct ib_device *device)
{
	if (strcmp(dev_name(&device->dev), "softib2"))
		return -EOPNOTSUPP;
	adapter = device;
	real = device->ops;
	real_kernel_caps = device->attrs.kernel_cap_flags;
	device->ops.modify_qp = quirk_modify_qp;
	device->ops.post_send = quirk_post_send;
	device->ops.post_recv = quirk_post_recv;
	device->ops.poll_cq = quirk_poll_cq;
	device->ops.modify_cq = quirk_modify_cq;
	device->ops.create_qp = quirk_create_qp;
	device->ops.set_vf_link_state = quirk_set_vf_link_state;
	device->ops.set_vf_guid = quirk_set_vf_guid;
	device->attrs.device_cap_flags |= IB_DEVICE_MANAGED_FLOW_STEERING;
	return 0;
}

static void remove_adapter(struct ib_device *device, void *client_data)
{
	device->ops = real;
	adapter = NULL;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_adapter,
	.remove = remove_adapter,
};

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("Other drivers' behaviour, for the tests of IPoIB");
MODULE_LICENSE("GPL");
