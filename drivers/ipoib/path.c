// SPDX-License-Identifier: GPL-2.0
/*
 * Path record queries. One that is no longer wanted is left to finish and free
 * itself, so that taking an interface down never waits for the SA.
 */
#include "path.h"

#define QUERY_TIMEOUT_MS 2000

struct ipoib_path_query {
	struct ipoib_dev *priv;		/* NULL once forgotten */
	int status;			/* -EINPROGRESS until answered */
	struct sa_path_rec rec;
};

/* Protects every query's fields. It outlives the interface, as a query may. */
static DEFINE_SPINLOCK(query_lock);

static void query_done(int status, struct sa_path_rec *rec, SOFTIB_SA_PATH_COUNT count,
		       void *context)
{
	struct ipoib_path_query *query = context;
	unsigned long flags;

	spin_lock_irqsave(&query_lock, flags);
	if (query->priv) {
		query->status = status;
		if (!status)
			query->rec = *rec;
		ipoib_kick(query->priv);
	} else {
		kfree(query);
	}
	spin_unlock_irqrestore(&query_lock, flags);
}

/* Asks for a path to @addr's port; the answer kicks the work. NULL on failure. */
struct ipoib_path_query *ipoib_path_ask(struct ipoib_dev *priv, const struct ipoib_addr *addr)
{
	const ib_sa_comp_mask mask = IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |
				     IB_SA_PATH_REC_PKEY | IB_SA_PATH_REC_TRAFFIC_CLASS |
				     IB_SA_PATH_REC_NUMB_PATH;
	struct sa_path_rec rec = {
		.rec_type = SA_PATH_REC_TYPE_IB,
		.dgid = ipoib_addr_gid(addr),
		.sgid = priv->identity.gid,
		.pkey = cpu_to_be16(priv->identity.pkey),
		.traffic_class = priv->broadcast.traffic_class,
		.numb_path = 1,
	};
	struct ipoib_path_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	struct ipoib_port *port = priv->port;
	struct ib_sa_query *unused;

	if (!query)
		return NULL;
	query->priv = priv;
	query->status = -EINPROGRESS;
	if (ib_sa_path_rec_get(port->sa, port->ca, port->num, &rec, mask, QUERY_TIMEOUT_MS,
			       GFP_KERNEL, query_done, query, &unused) < 0) {
		kfree(query);
		return NULL;
	}
	ipoib_count(priv, IPOIB_PATH_QUERIES);
	return query;
}

/*
 * Returns 0 and the path, -EINPROGRESS, or an error. -EINVAL stands for any status
 * in the response: no such path, a busy SA, or a port where no SA runs any more.
 */
int ipoib_path_answer(struct ipoib_path_query *query, struct sa_path_rec *rec)
{
	int status;

	spin_lock_irq(&query_lock);
	status = query->status;
	*rec = query->rec;
	spin_unlock_irq(&query_lock);
	return status;
}

/* Gives up @query, answered or not. */
void ipoib_path_forget(struct ipoib_path_query *query)
{
	spin_lock_irq(&query_lock);
	if (query->status == -EINPROGRESS)
		query->priv = NULL;
	else
		kfree(query);
	spin_unlock_irq(&query_lock);
}

/* Tells whether an address handle or a connection made for @a also serves for @b. */
bool ipoib_path_equal(struct sa_path_rec *a, struct sa_path_rec *b)
{
	return sa_path_get_dlid(a) == sa_path_get_dlid(b) &&
	       sa_path_get_slid(a) == sa_path_get_slid(b) &&
	       a->sl == b->sl && a->mtu == b->mtu && a->rate == b->rate &&
	       a->hop_limit == b->hop_limit;
}
