// SPDX-License-Identifier: GPL-2.0
/*
 * Channels. Each is a CQ on a completion vector, and the NAPI context that polls
 * it. One serves the datagram QP, and peers' connections are spread over the others.
 */
#include <linux/jhash.h>

#include "ipoib.h"

static int poll_cq(struct napi_struct *napi, int budget)
{
	struct ipoib_channel *channel = container_of(napi, struct ipoib_channel, napi);
	/* Pairs with the store in ipoib_channel_sync(). */
	int sync_left = smp_load_acquire(&channel->sync_left);
	int done = 0;

	while (done < budget) {
		int i, wanted = min_t(int, budget - done, ARRAY_SIZE(channel->wcs));
		int n = max(ib_poll_cq(channel->cq, wanted, channel->wcs), 0);

		for (i = 0; i < n; i++)
			channel->wcs[i].wr_cqe->done(channel->cq, &channel->wcs[i]);
		done += n;
		if (n < wanted) {
			channel->burst++;
			break;
		}
	}
	if (unlikely(sync_left)) {
		sync_left = done < budget ? 0 : max(sync_left - done, 0);
		WRITE_ONCE(channel->sync_left, sync_left);
		if (!sync_left)
			complete(&channel->synced);
	}
	if (done < budget && napi_complete_done(napi, done) &&
	    ib_req_notify_cq(channel->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		napi_schedule(napi);
	return done;
}

static void completion_event(struct ib_cq *cq, void *napi)
{
	napi_schedule(napi);
}

static void schedule_poll(struct ipoib_channel *channel)
{
	local_bh_disable();
	napi_schedule(&channel->napi);
	local_bh_enable();
}

/* Returns once NAPI has handled every completion that the CQ holds now. */
void ipoib_channel_sync(struct ipoib_channel *channel)
{
	reinit_completion(&channel->synced);
	/* Pairs with the load at the start of a poll. */
	smp_store_release(&channel->sync_left, channel->cq->cqe);
	schedule_poll(channel);
	wait_for_completion(&channel->synced);
}

/* Gives @channel a CQ of @size entries, unless it has one. */
int ipoib_channel_open(struct ipoib_channel *channel, u32 size)
{
	struct ib_cq_init_attr attr = { .cqe = size, .comp_vector = channel->vector };
	const struct ipoib_dev *priv = channel->priv;
	struct ib_cq *cq;

	if (channel->cq)
		return 0;
	cq = ib_create_cq(priv->port->ca, completion_event, NULL, &channel->napi, &attr);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	if (priv->coalesce_frames || priv->coalesce_usecs)
		rdma_set_cq_moderation(cq, priv->coalesce_frames, priv->coalesce_usecs);
	channel->cq = cq;
	napi_enable(&channel->napi);
	/* The first poll arms the CQ. */
	schedule_poll(channel);
	return 0;
}

/* The channel's QPs must have been destroyed. */
void ipoib_channel_close(struct ipoib_channel *channel)
{
	if (!channel->cq)
		return;
	napi_disable(&channel->napi);
	ib_destroy_cq(channel->cq);
	channel->cq = NULL;
}

/*
 * Returns the channel for connections to and from the interface @qpn on the port
 * @gid. Peers are dealt out in turn as they appear, since a hash alone would often
 * put two of a few on one channel. A peer stays until the number of channels changes.
 */
struct ipoib_channel *ipoib_channel_of(struct ipoib_dev *priv, union ib_gid gid, u32 qpn)
{
	u32 hash = jhash(&gid.global.interface_id, sizeof(gid.global.interface_id), qpn);
	u8 *index = &priv->channel_of[hash % ARRAY_SIZE(priv->channel_of)];

	if (unlikely(READ_ONCE(*index) == IPOIB_DATAGRAM_CHANNEL)) {
		spin_lock_bh(&priv->lock);
		if (*index == IPOIB_DATAGRAM_CHANNEL)
			WRITE_ONCE(*index, 1 + priv->nr_dealt++ % priv->sizes.channels);
		spin_unlock_bh(&priv->lock);
	}
	return &priv->channels[READ_ONCE(*index)];
}

/* Makes a closed channel for each transmit queue. */
int ipoib_channels_create(struct ipoib_dev *priv)
{
	static atomic_t nr_interfaces;
	u32 nr_vectors = max(priv->port->ca->num_comp_vectors, 1);
	/* Interfaces receive their datagrams on the even vectors in turn, as with ib_ipoib. */
	u32 first = 2 * atomic_fetch_inc(&nr_interfaces);
	struct ipoib_channel *channel;

	priv->channels = kvcalloc(priv->dev->num_tx_queues, sizeof(*channel), GFP_KERNEL);
	if (!priv->channels)
		return -ENOMEM;
	ipoib_for_each_channel(channel, priv) {
		channel->priv = priv;
		channel->vector = (first + (channel - priv->channels)) % nr_vectors;
		init_completion(&channel->synced);
		netif_napi_add(priv->dev, &channel->napi, poll_cq);
	}
	return 0;
}

void ipoib_channels_destroy(struct ipoib_dev *priv)
{
	struct ipoib_channel *channel;

	ipoib_for_each_channel(channel, priv) {
		ipoib_channel_close(channel);
		__netif_napi_del(&channel->napi);
	}
	synchronize_net();
	kvfree(priv->channels);
}
