// SPDX-License-Identifier: GPL-2.0
/*
 * Unicast destinations: the path to each and any connection. Both are made on
 * demand. An old path stays in use until the SA gives another, so traffic
 * outlives the subnet manager.
 */
#include "dest.h"

#define QUERY_TIMEOUT_MS	2000
/* Unanswered queries after which the packets that wait for a path are dropped. */
#define MAX_PATH_FAILURES	5

/*
 * A query that is no longer wanted is left to finish and free itself, so that
 * taking an interface down never waits for the SA.
 */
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

/* Asks for a path to @addr's port, or returns NULL. The answer kicks the link work. */
static struct ipoib_path_query *query_start(struct ipoib_dev *priv, const struct ipoib_addr *addr)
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
static int query_answer(struct ipoib_path_query *query, struct sa_path_rec *rec)
{
	int status;

	spin_lock_irq(&query_lock);
	status = query->status;
	*rec = query->rec;
	spin_unlock_irq(&query_lock);
	return status;
}

/* Gives up @query, answered or not. */
static void query_forget(struct ipoib_path_query *query)
{
	spin_lock_irq(&query_lock);
	if (query->status == -EINPROGRESS)
		query->priv = NULL;
	else
		kfree(query);
	spin_unlock_irq(&query_lock);
}

/* Tells whether an address handle or a connection made for @a also serves for @b. */
static bool same_path(struct sa_path_rec *a, struct sa_path_rec *b)
{
	return sa_path_get_dlid(a) == sa_path_get_dlid(b) &&
	       sa_path_get_slid(a) == sa_path_get_slid(b) &&
	       a->sl == b->sl && a->mtu == b->mtu && a->rate == b->rate &&
	       a->hop_limit == b->hop_limit;
}

static void neighbour_disconnect(struct ipoib_dev *priv, struct ipoib_neigh *neigh,
				 enum ipoib_fallback fallback)
{
	ipoib_xmit_use_conn(priv, neigh, NULL, fallback);
	if (neigh->conn)
		ipoib_conn_tx_close(neigh->conn);
	neigh->conn = NULL;
}

static void connect_failed(struct ipoib_dev *priv, struct ipoib_neigh *neigh, bool refused)
{
	ipoib_count(priv, IPOIB_CONNECT_FAILURES);
	/* Packets too large for a datagram wait through two attempts at most. */
	if (!refused && neigh->fallback == IPOIB_FALLBACK_SMALL)
		ipoib_dest_discard(priv, &neigh->dest);
	ipoib_backoff_fail(&neigh->conn_backoff);
	neighbour_disconnect(priv, neigh, refused ? IPOIB_FALLBACK_ALL : IPOIB_FALLBACK_SMALL);
}

static void advance_conn(struct ipoib_dev *priv, struct ipoib_neigh *neigh)
{
	switch (ipoib_conn_tx_advance(neigh->conn)) {
	case IPOIB_CONN_WAITING:
		break;
	case IPOIB_CONN_READY:
		neigh->conn_backoff.failures = 0;
		if (!neigh->ready_conn)
			ipoib_xmit_use_conn(priv, neigh, neigh->conn, IPOIB_FALLBACK_NONE);
		break;
	case IPOIB_CONN_REFUSED:
		connect_failed(priv, neigh, true);
		break;
	case IPOIB_CONN_FAILED:
		/* The peer may have come back with another LID. */
		WRITE_ONCE(neigh->path_suspect, true);
		if (neigh->ready_conn)
			neighbour_disconnect(priv, neigh, IPOIB_FALLBACK_NONE);
		else
			connect_failed(priv, neigh, false);
		break;
	}
}

static void reconcile_conn(struct ipoib_dev *priv, struct ipoib_neigh *neigh)
{
	bool wanted = READ_ONCE(neigh->wants_conn);

	if (!READ_ONCE(priv->connected) || !neigh->dest.ah) {
		if (neigh->conn || wanted)
			neighbour_disconnect(priv, neigh, IPOIB_FALLBACK_NONE);
	} else if (neigh->conn) {
		advance_conn(priv, neigh);
	} else if (wanted && ipoib_backoff_over(priv, &neigh->conn_backoff)) {
		neigh->conn = ipoib_conn_tx_open(priv, &neigh->path,
						 ipoib_addr_qpn(&neigh->dest.addr));
		if (!neigh->conn)
			connect_failed(priv, neigh, false);
	}
}

static int use_path(struct ipoib_dev *priv, struct ipoib_neigh *neigh, struct sa_path_rec *path)
{
	struct ipoib_port *port = priv->port;
	struct rdma_ah_attr attr;
	struct ipoib_ah *ah;

	if (neigh->dest.ah && same_path(&neigh->path, path))
		return 0;
	if (ib_init_ah_attr_from_path(port->ca, port->num, path, &attr, NULL))
		return -EINVAL;
	ah = ipoib_ah_create(port->pd, &attr);
	if (!ah)
		return -ENOMEM;

	neigh->path = *path;
	neigh->conn_backoff.failures = 0;
	neighbour_disconnect(priv, neigh, IPOIB_FALLBACK_NONE);
	ipoib_xmit_use_ah(priv, &neigh->dest, ah);
	return 0;
}

static void path_failed(struct ipoib_dev *priv, struct ipoib_neigh *neigh, int err)
{
	ipoib_backoff_fail(&neigh->path_backoff);
	if (!neigh->dest.ah &&
	    (err == -EINVAL || neigh->path_backoff.failures >= MAX_PATH_FAILURES))
		ipoib_dest_discard(priv, &neigh->dest);
	/* Only further traffic leads to another query. */
	WRITE_ONCE(neigh->wants_path, false);
}

static void collect_path(struct ipoib_dev *priv, struct ipoib_neigh *neigh)
{
	struct sa_path_rec path;
	int err = query_answer(neigh->query, &path);

	if (err == -EINPROGRESS)
		return;
	query_forget(neigh->query);
	neigh->query = NULL;

	if (!err)
		err = use_path(priv, neigh, &path);
	if (err) {
		path_failed(priv, neigh, err);
		return;
	}
	neigh->path_backoff.failures = 0;
	WRITE_ONCE(neigh->path_time, jiffies);
	WRITE_ONCE(neigh->path_suspect, false);
	WRITE_ONCE(neigh->wants_path, false);
}

static bool needs_query(const struct ipoib_neigh *neigh)
{
	if (neigh->query)
		return false;
	if (neigh->dest.ah)
		return READ_ONCE(neigh->wants_path);
	return !skb_queue_empty_lockless(&neigh->dest.held);
}

static void reconcile_path(struct ipoib_dev *priv, struct ipoib_neigh *neigh)
{
	if (neigh->query)
		collect_path(priv, neigh);
	while (needs_query(neigh) && ipoib_backoff_over(priv, &neigh->path_backoff)) {
		neigh->query = query_start(priv, &neigh->dest.addr);
		if (!neigh->query)
			path_failed(priv, neigh, -EAGAIN);
	}
}

static void neighbour_forget(struct ipoib_dev *priv, struct ipoib_neigh *neigh)
{
	ipoib_dest_remove(priv, &neigh->dest);
	if (neigh->query)
		query_forget(neigh->query);
	if (neigh->conn)
		ipoib_conn_tx_close(neigh->conn);
	kfree_rcu(neigh, dest.rcu);
}

/* An idle peer keeps its path while there is room: when it is next needed there may be no SA. */
static void neighbour_rest(struct ipoib_dev *priv, struct ipoib_neigh *neigh)
{
	if (!neigh->dest.ah || ipoib_dests_crowded(priv)) {
		neighbour_forget(priv, neigh);
		return;
	}
	if (neigh->query)
		collect_path(priv, neigh);
	if (neigh->conn || READ_ONCE(neigh->wants_conn))
		neighbour_disconnect(priv, neigh, IPOIB_FALLBACK_NONE);
	WRITE_ONCE(neigh->wants_path, false);
}

void ipoib_neighs_reconcile(struct ipoib_dev *priv)
{
	struct ipoib_neigh *neigh, *next;

	ipoib_dests_adopt(priv, &priv->new_neighbours, &priv->neighbours);
	list_for_each_entry_safe(neigh, next, &priv->neighbours, dest.link) {
		if (ipoib_dest_is_idle(priv, &neigh->dest)) {
			neighbour_rest(priv, neigh);
			continue;
		}
		reconcile_path(priv, neigh);
		reconcile_conn(priv, neigh);
		cond_resched();
	}
}

/* After a change in the subnet, each path is looked up again when it is next used. */
void ipoib_neighs_distrust(struct ipoib_dev *priv)
{
	struct ipoib_neigh *neigh;

	list_for_each_entry(neigh, &priv->neighbours, dest.link) {
		WRITE_ONCE(neigh->path_suspect, true);
		neigh->path_backoff.failures = 0;
		neigh->conn_backoff.failures = 0;
	}
}

void ipoib_neighs_disconnect(struct ipoib_dev *priv)
{
	struct ipoib_neigh *neigh;

	list_for_each_entry(neigh, &priv->neighbours, dest.link)
		if (neigh->conn)
			neighbour_disconnect(priv, neigh, IPOIB_FALLBACK_NONE);
}

void ipoib_neighs_flush(struct ipoib_dev *priv)
{
	struct ipoib_neigh *neigh, *next;

	ipoib_dests_adopt(priv, &priv->new_neighbours, &priv->neighbours);
	list_for_each_entry_safe(neigh, next, &priv->neighbours, dest.link)
		neighbour_forget(priv, neigh);
}
