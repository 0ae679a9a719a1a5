// SPDX-License-Identifier: GPL-2.0
/* This table says which datagram QPs are attached to which multicast groups. */

#include <linux/jhash.h>
#include <linux/slab.h>

#include "mem/explain.h"
#include "transport/internal.h"

struct attachment {
	struct hlist_node link;
	u8 gid[SOFTIB_GID_BYTES];
	u32 qpn;
	u16 lid;
	struct rcu_head rcu;
};

static u32 hash_gid(const u8 *gid)
{
	return jhash(gid, SOFTIB_GID_BYTES, 0);
}

static struct attachment *mcast_find(const struct softib_qp *qp, const u8 *gid)
{
	struct attachment *entry;

	lockdep_assert_held(&qp->transport->mcast_lock);

	hash_for_each_possible(qp->transport->mcast, entry, link, hash_gid(gid))
		if (entry->qpn == qp->qpn && !memcmp(entry->gid, gid, SOFTIB_GID_BYTES))
			return entry;
	return NULL;
}

static u32 mcast_members(const struct softib_transport *transport, const u8 *gid)
{
	const struct attachment *entry;
	u32 count = 0;

	hash_for_each_possible(transport->mcast, entry, link, hash_gid(gid))
		count += !memcmp(entry->gid, gid, SOFTIB_GID_BYTES);
	return count;
}

static int mcast_add(struct softib_qp *qp, const u8 *gid, u16 lid)
{
	struct softib_transport *transport = qp->transport;
	const u32 members = mcast_members(transport, gid);
	const u64 *limits = transport->limits;
	struct attachment *entry;

	if (transport->mcast_count >= limits[SOFTIB_LIMIT_MCAST_ATTACHMENTS] ||
	    members >= limits[SOFTIB_LIMIT_MCAST_GROUP_QPS] ||
	    transport->mcast_groups + !members > limits[SOFTIB_LIMIT_MCAST_GROUPS]) {
		softib_explain(transport->dev,
			       "attach_mcast: %u attachments in %u groups, and %u in this one",
			       transport->mcast_count, transport->mcast_groups, members);
		return -ENOMEM;
	}

	entry = kmalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;

	memcpy(entry->gid, gid, SOFTIB_GID_BYTES);
	entry->qpn = qp->qpn;
	entry->lid = lid;
	hash_add_rcu(transport->mcast, &entry->link, hash_gid(gid));
	transport->mcast_count++;
	transport->mcast_groups += !members;
	return 0;
}

static void mcast_remove(struct softib_transport *transport, struct attachment *entry)
{
	hash_del_rcu(&entry->link);
	transport->mcast_count--;
	transport->mcast_groups -= !mcast_members(transport, entry->gid);
	kfree_rcu(entry, rcu);
}

/* Attaching again succeeds, and the QP still gets one copy of each datagram. */
int softib_mcast_attach(struct softib_qp *qp, const u8 *gid, u16 lid)
{
	struct attachment *entry;
	int err = 0;

	mutex_lock(&qp->transport->mcast_lock);
	entry = mcast_find(qp, gid);
	if (entry)
		entry->lid = lid;
	else
		err = mcast_add(qp, gid, lid);
	mutex_unlock(&qp->transport->mcast_lock);
	return err;
}

int softib_mcast_detach(struct softib_qp *qp, const u8 *gid, u16 lid)
{
	struct attachment *entry;
	int err = 0;

	mutex_lock(&qp->transport->mcast_lock);
	entry = mcast_find(qp, gid);
	if (entry && entry->lid == lid)
		mcast_remove(qp->transport, entry);
	else
		err = -EINVAL;
	mutex_unlock(&qp->transport->mcast_lock);
	if (err)
		softib_explain(qp->transport->dev,
			       "detach_mcast: QP %#x is not in %pI6c with LID %#x", qp->qpn, gid,
			       lid);
	return err;
}

void softib_mcast_detach_all(struct softib_qp *qp)
{
	struct softib_transport *transport = qp->transport;
	struct attachment *entry;
	struct hlist_node *next;
	int bucket;

	mutex_lock(&transport->mcast_lock);
	hash_for_each_safe(transport->mcast, bucket, next, entry, link)
		if (entry->qpn == qp->qpn)
			mcast_remove(transport, entry);
	mutex_unlock(&transport->mcast_lock);
}

/* Calls @deliver for each QP of the port that is attached to @packet's group. */
void softib_mcast_for_each(struct softib_transport *transport, u8 port_num,
			   const struct softib_packet *packet,
			   void (*deliver)(struct softib_qp *qp,
					   const struct softib_packet *packet))
{
	const u8 *gid = packet->hdr.grh.dgid;
	const struct attachment *entry;

	hash_for_each_possible_rcu(transport->mcast, entry, link, hash_gid(gid)) {
		struct softib_qp *qp;

		if (memcmp(entry->gid, gid, SOFTIB_GID_BYTES))
			continue;

		qp = softib_qp_get(transport, port_num, 0, entry->qpn);
		if (qp) {
			deliver(qp, packet);
			softib_qp_put(qp);
		}
	}
}
