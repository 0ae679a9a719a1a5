// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast groups: the broadcast group, which defines the link; those that the
 * stack listens to; and those that we only send to. When the subnet manager
 * asks for a new join, the old one's MLID stays in use until it answers.
 */
#include "dest.h"

#define NO_ANSWER 1

/* Called with the join's result, and again with -ENETRESET if the membership is lost. */
static int join_done(int status, struct ib_sa_multicast *join)
{
	struct ipoib_group *group = join->context;

	xchg(&group->answer, status);
	ipoib_kick(group->priv);
	return 0;
}

/* A group that does not exist yet is created with the broadcast group's properties. */
static ib_sa_comp_mask inherit_from_broadcast(const struct ipoib_dev *priv,
					      struct ib_sa_mcmember_rec *rec)
{
	*rec = priv->broadcast;
	rec->mtu_selector = IB_SA_EQ;
	rec->rate_selector = IB_SA_EQ;
	return IB_SA_MCMEMBER_REC_QKEY | IB_SA_MCMEMBER_REC_SL |
	       IB_SA_MCMEMBER_REC_MTU | IB_SA_MCMEMBER_REC_MTU_SELECTOR |
	       IB_SA_MCMEMBER_REC_RATE | IB_SA_MCMEMBER_REC_RATE_SELECTOR |
	       IB_SA_MCMEMBER_REC_TRAFFIC_CLASS | IB_SA_MCMEMBER_REC_FLOW_LABEL |
	       IB_SA_MCMEMBER_REC_HOP_LIMIT;
}

static int start_join(struct ipoib_dev *priv, struct ipoib_group *group)
{
	ib_sa_comp_mask mask = IB_SA_MCMEMBER_REC_MGID | IB_SA_MCMEMBER_REC_PORT_GID |
			       IB_SA_MCMEMBER_REC_PKEY | IB_SA_MCMEMBER_REC_JOIN_STATE;
	struct ipoib_port *port = priv->port;
	struct ib_sa_mcmember_rec rec = {};
	struct ib_sa_multicast *join;

	if (!group->is_broadcast)
		mask |= inherit_from_broadcast(priv, &rec);
	rec.mgid = ipoib_addr_gid(&group->dest.addr);
	rec.mlid = 0;
	rec.port_gid = priv->identity.gid;
	rec.pkey = cpu_to_be16(priv->identity.pkey);
	rec.join_state = BIT(group->subscribed ? FULLMEMBER_JOIN : SENDONLY_FULLMEMBER_JOIN);

	group->priv = priv;
	group->answer = NO_ANSWER;
	join = ib_sa_join_multicast(port->sa, port->ca, port->num, &rec, mask, GFP_KERNEL,
				    join_done, group);
	if (IS_ERR(join))
		return -ENOMEM;
	group->join = join;
	return 0;
}

static void multicast_leave(struct ipoib_group *group)
{
	if (group->join)
		ib_sa_free_multicast(group->join);
	group->join = NULL;
}

/* Attaches the datagram QP under @mlid in place of any earlier MLID. 0 detaches it. */
static int multicast_attach(struct ipoib_dev *priv, struct ipoib_group *group, u16 mlid)
{
	union ib_gid mgid = ipoib_addr_gid(&group->dest.addr);
	int err;

	if (group->attached_mlid == mlid)
		return 0;
	if (group->attached_mlid)
		ib_detach_mcast(priv->ud.qp.ib, &mgid, group->attached_mlid);
	err = mlid ? ib_attach_mcast(priv->ud.qp.ib, &mgid, mlid) : 0;
	group->attached_mlid = err ? 0 : mlid;
	return err;
}

static int define_link(struct ipoib_dev *priv, const struct ib_sa_mcmember_rec *rec)
{
	int mtu = ib_mtu_enum_to_int(rec->mtu);

	if (mtu < 0)
		return -EINVAL;
	priv->broadcast = *rec;
	return ipoib_datagram_enable(priv, be32_to_cpu(rec->qkey), mtu - IPOIB_ENCAP_LEN);
}

static int use_membership(struct ipoib_dev *priv, struct ipoib_group *group)
{
	struct ib_sa_mcmember_rec *rec = &group->join->rec;
	struct ipoib_port *port = priv->port;
	struct rdma_ah_attr attr;
	struct ipoib_ah *ah;
	int err;

	err = ib_init_ah_from_mcmember(port->ca, port->num, rec, NULL, IB_GID_TYPE_IB, &attr);
	if (err)
		return err;
	ah = ipoib_ah_create(port->pd, &attr);
	if (!ah)
		return -ENOMEM;
	ipoib_xmit_use_ah(priv, &group->dest, ah);

	err = multicast_attach(priv, group, group->subscribed ? be16_to_cpu(rec->mlid) : 0);
	if (!err && group->is_broadcast)
		err = define_link(priv, rec);
	return err;
}

/*
 * Stops using a group that the SA keeps refusing, since its MLID may by now be
 * another group's. One refusal is not enough: ib_sa reports a busy SA in the same way.
 */
static void join_refused(struct ipoib_dev *priv, struct ipoib_group *group)
{
	if (group->is_broadcast)
		ipoib_datagram_disable(priv);
	multicast_attach(priv, group, 0);
	ipoib_xmit_use_ah(priv, &group->dest, NULL);
}

static void join_failed(struct ipoib_dev *priv, struct ipoib_group *group, int err)
{
	multicast_leave(group);
	if (err == -ENETRESET)
		return;

	netdev_dbg(priv->dev, "cannot join %pI6c: %pe\n", group->dest.addr.gid, ERR_PTR(err));
	ipoib_backoff_fail(&group->backoff);
	if (err == -EINVAL && group->backoff.failures > IPOIB_BACKOFF_DOUBLINGS)
		join_refused(priv, group);
	ipoib_dest_discard(priv, &group->dest);
	/* After several seconds of failures, tell the user once why there is no carrier. */
	if (group->is_broadcast && group->backoff.failures == IPOIB_BACKOFF_DOUBLINGS)
		netdev_warn(priv->dev, "cannot join broadcast group %pI6c (%pe): %s\n",
			    group->dest.addr.gid, ERR_PTR(err),
			    err == -EINVAL ? "is the partition configured for IPoIB?" :
					     "is a subnet manager running?");
}

static void collect_answer(struct ipoib_dev *priv, struct ipoib_group *group)
{
	int err = xchg(&group->answer, NO_ANSWER);

	if (err == NO_ANSWER)
		return;
	if (!err)
		err = use_membership(priv, group);
	if (err)
		join_failed(priv, group, err);
	else
		group->backoff.failures = 0;
}

static bool needs_join(const struct ipoib_dev *priv, const struct ipoib_group *group)
{
	if (group->join || (!group->is_broadcast && !priv->ud.mtu))
		return false;
	return group->subscribed || group->dest.ah || !skb_queue_empty_lockless(&group->dest.held);
}

static void reconcile_join(struct ipoib_dev *priv, struct ipoib_group *group)
{
	if (group->join)
		collect_answer(priv, group);
	while (needs_join(priv, group) && ipoib_backoff_over(priv, &group->backoff))
		if (start_join(priv, group))
			join_failed(priv, group, -ENOMEM);
}

static void group_destroy(struct ipoib_dev *priv, struct ipoib_group *group)
{
	ipoib_dest_remove(priv, &group->dest);
	multicast_leave(group);
	multicast_attach(priv, group, 0);
	kfree_rcu(group, dest.rcu);
}

/* Returns the group with @addr, marked as listed, or NULL if it cannot be made. */
static struct ipoib_group *mark_listed(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	struct ipoib_dest *dest = ipoib_dest_get(priv, addr);

	if (!dest)
		return NULL;
	to_ipoib_group(dest)->listed = true;
	return to_ipoib_group(dest);
}

/* Marks the groups in the interface's address list. Returns false if memory ran out. */
static bool read_address_list(struct ipoib_dev *priv)
{
	struct ipoib_addr broadcast = {};
	struct ipoib_group *group;
	struct netdev_hw_addr *ha;
	bool complete = true;

	list_for_each_entry(group, &priv->groups, dest.link)
		group->listed = group->is_broadcast;
	memcpy(broadcast.gid, &priv->identity.broadcast, sizeof(broadcast.gid));
	group = mark_listed(priv, &broadcast);
	if (group)
		group->is_broadcast = true;
	else
		complete = false;

	netif_addr_lock_bh(priv->dev);
	netdev_for_each_mc_addr(ha, priv->dev) {
		const struct ipoib_addr *addr = (const struct ipoib_addr *)ha->addr;

		if (ipoib_addr_is_multicast(addr) && !mark_listed(priv, addr))
			complete = false;
	}
	netif_addr_unlock_bh(priv->dev);
	return complete;
}

/* With umcast set, a group that an RDMA application has joined on this port is left to it. */
static bool belongs_to_user(struct ipoib_dev *priv, const struct ipoib_group *group)
{
	union ib_gid mgid = ipoib_addr_gid(&group->dest.addr);
	struct ib_sa_mcmember_rec rec;

	return READ_ONCE(priv->umcast) && !group->is_broadcast && !group->join &&
	       !ib_sa_get_mcmember_rec(priv->port->ca, priv->port->num, &mgid, &rec);
}

/* A group whose join has not been answered may have packets to send, and stays for those. */
static void unsubscribe(struct ipoib_dev *priv, struct ipoib_group *group)
{
	multicast_leave(group);
	group->subscribed = false;
	if (skb_queue_empty_lockless(&group->dest.held))
		group_destroy(priv, group);
}

static void follow_address_list(struct ipoib_dev *priv)
{
	struct ipoib_group *group, *next;

	if (!read_address_list(priv)) {
		set_bit(IPOIB_FACT_GROUPS, &priv->facts);
		ipoib_run_by(priv, jiffies + HZ);
	}
	ipoib_dests_adopt(priv, &priv->new_groups, &priv->groups);

	list_for_each_entry_safe(group, next, &priv->groups, dest.link) {
		if (group->subscribed && !group->listed) {
			unsubscribe(priv, group);
		} else if (group->listed && !group->subscribed && !belongs_to_user(priv, group)) {
			multicast_leave(group);
			group->subscribed = true;
		}
	}
}

void ipoib_groups_reconcile(struct ipoib_dev *priv)
{
	struct ipoib_group *group, *next;
	bool had_link = priv->ud.mtu;

	if (test_and_clear_bit(IPOIB_FACT_GROUPS, &priv->facts))
		follow_address_list(priv);
	ipoib_dests_adopt(priv, &priv->new_groups, &priv->groups);

	list_for_each_entry_safe(group, next, &priv->groups, dest.link) {
		if (!group->subscribed && ipoib_dest_is_idle(priv, &group->dest))
			group_destroy(priv, group);
		else
			reconcile_join(priv, group);
	}
	/* Groups ahead of the broadcast group in the list were still waiting for it. */
	if (!had_link && priv->ud.mtu)
		ipoib_kick(priv);
}

/* After a change in the subnet, joins that have been failing are tried again at once. */
void ipoib_groups_hurry(struct ipoib_dev *priv)
{
	struct ipoib_group *group;

	list_for_each_entry(group, &priv->groups, dest.link)
		group->backoff.failures = 0;
}

void ipoib_groups_flush(struct ipoib_dev *priv)
{
	struct ipoib_group *group, *next;

	ipoib_dests_adopt(priv, &priv->new_groups, &priv->groups);
	list_for_each_entry_safe(group, next, &priv->groups, dest.link)
		group_destroy(priv, group);
}
