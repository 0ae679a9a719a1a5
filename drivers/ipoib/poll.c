// SPDX-License-Identifier: GPL-2.0
/*
 * One completion queue and one NAPI context serve all of an interface's QPs, so
 * that a request and its answer cost one interrupt where they can.
 */
#include "conn_rx.h"
#include "params.h"
#include "poll.h"
#include "xmit.h"

#define BATCH 16

static bool poll_arm(struct ipoib_dev *priv)
{
	return ib_req_notify_cq(priv->cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) <= 0;
}

static int napi_poll_cqs(struct napi_struct *napi, int budget)
{
	struct ipoib_dev *priv = container_of(napi, struct ipoib_dev, napi);
	/* Pairs with the store that asks for a sync. */
	int sync_left = smp_load_acquire(&priv->sync_left);
	int done = 0;

	while (done < budget) {
		int i, wanted = min(budget - done, BATCH);
		int n = max(ib_poll_cq(priv->cq, wanted, priv->wcs), 0);

		for (i = 0; i < n; i++)
			priv->wcs[i].wr_cqe->done(priv->cq, &priv->wcs[i]);
		done += n;
		if (n < wanted) {
			priv->burst++;
			break;
		}
	}
	if (unlikely(sync_left)) {
		sync_left = done < budget ? 0 : max(sync_left - done, 0);
		WRITE_ONCE(priv->sync_left, sync_left);
		if (!sync_left)
			complete(&priv->synced);
	}
	if (done)
		ipoib_xmit_resume(priv);
	if (done < budget && napi_complete_done(napi, done) && !poll_arm(priv))
		napi_schedule(napi);
	return done;
}

static void completion_event(struct ib_cq *cq, void *context)
{
	struct ipoib_dev *priv = context;

	napi_schedule(&priv->napi);
}

int ipoib_poll_create(struct ipoib_dev *priv)
{
	struct ib_device *ca = priv->port->ca;
	struct ib_cq_init_attr attr = {
		.cqe = ipoib_params.send_queue_size + ipoib_params.recv_queue_size +
		       ipoib_conn_rx_max_completions(priv->port),
		.comp_vector = (priv->port->num - 1) % max(ca->num_comp_vectors, 1),
	};

	priv->wcs = kcalloc(BATCH, sizeof(*priv->wcs), GFP_KERNEL);
	if (!priv->wcs)
		return -ENOMEM;
	priv->cq = ib_create_cq(ca, completion_event, NULL, priv, &attr);
	if (IS_ERR(priv->cq)) {
		kfree(priv->wcs);
		return PTR_ERR(priv->cq);
	}
	init_completion(&priv->synced);
	netif_napi_add(priv->dev, &priv->napi, napi_poll_cqs);
	return 0;
}

void ipoib_poll_destroy(struct ipoib_dev *priv)
{
	ib_destroy_cq(priv->cq);
	netif_napi_del(&priv->napi);
	kfree(priv->wcs);
}

void ipoib_poll_start(struct ipoib_dev *priv)
{
	napi_enable(&priv->napi);
	/* The first poll arms the queue. */
	local_bh_disable();
	napi_schedule(&priv->napi);
	local_bh_enable();
}

void ipoib_poll_stop(struct ipoib_dev *priv)
{
	napi_disable(&priv->napi);
}
