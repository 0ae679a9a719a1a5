// SPDX-License-Identifier: GPL-2.0
/*
 * Connections that peers open to send to us. They are accepted in either mode:
 * the mode only chooses how we send.
 */
#include "conn_rx.h"
#include "params.h"
#include "rx_ring.h"

#define HEAD_LEN		IPOIB_COPYBREAK
#define MAX_SHARING_CONNS	4096
#define FIRST_SHARED_SLOTS	32
/* A ring of its own costs each connection 4 MiB. */
#define MAX_OWN_RING_CONNS	64
#define OWN_RING_SLOTS		64
/* Requests beyond the limit that may wait for an answer. Further ones are ignored. */
#define EXTRA_REQUESTS		64

struct ipoib_conn_rx {
	struct list_head link;
	struct ib_cm_id *id;
	struct ipoib_qp qp;
	struct ipoib_rx_ring *own_ring;	/* NULL with an SRQ */
	union ib_gid peer_gid;
	__be32 peer_ud_qpn;
	unsigned long last_used;
};

/* Finds how the port's connections will receive, and the MTU that this allows. */
void ipoib_conn_rx_probe(struct ipoib_port *port)
{
	const struct ib_device_attr *attrs = &port->ca->attrs;
	int cq_room = attrs->max_cqe - ipoib_params.send_queue_size - ipoib_params.recv_queue_size;
	u32 max_message;
	int max_sge;

	if (ipoib_params.srq && attrs->max_srq && attrs->max_srq_wr && attrs->max_srq_sge > 1) {
		port->shared_slots = min_t(u32, ipoib_params.recv_queue_size, attrs->max_srq_wr);
		port->max_conns = MAX_SHARING_CONNS;
		max_sge = attrs->max_srq_sge;
	} else {
		port->max_conns = clamp(cq_room / OWN_RING_SLOTS, 0, MAX_OWN_RING_CONNS);
		max_sge = attrs->max_recv_sge;
	}
	if (!ipoib_params.connected_mode || max_sge <= 1)
		return;
	max_message = min_t(u64, port->max_message, HEAD_LEN + (max_sge - 1ULL) * PAGE_SIZE);
	port->connected_mtu = min(max_message - IPOIB_ENCAP_LEN, IPOIB_CONNECTED_MTU);
}

unsigned int ipoib_conn_rx_max_completions(const struct ipoib_port *port)
{
	if (!port->connected_mtu)
		return 0;
	return port->shared_slots ?: port->max_conns * OWN_RING_SLOTS;
}

static void conn_rx_receive(struct ipoib_dev *priv, struct sk_buff *skb, const struct ib_wc *wc)
{
	struct ipoib_conn_rx *conn = container_of(wc->qp->qp_context, struct ipoib_conn_rx, qp);

	WRITE_ONCE(conn->last_used, jiffies);
	ipoib_count(priv, IPOIB_RX_CONNECTED);
	ipoib_rx_deliver(priv, skb);
}

static unsigned int buffer_pages(const struct ipoib_port *port)
{
	return ipoib_rx_pages(HEAD_LEN, IPOIB_ENCAP_LEN + port->connected_mtu);
}

static struct ipoib_rx_ring *create_ring(struct ipoib_dev *priv, unsigned int nr_slots)
{
	const struct ipoib_rx_shape shape = {
		.nr_slots = nr_slots,
		.first_slots = priv->port->shared_slots ? FIRST_SHARED_SLOTS : nr_slots,
		.head_len = HEAD_LEN,
		.nr_pages = buffer_pages(priv->port),
		.min_len = IPOIB_ENCAP_LEN,
		.checksums = priv->port->ca->attrs.device_cap_flags & IB_DEVICE_RC_IP_CSUM,
		.receive = conn_rx_receive,
	};

	return ipoib_rx_ring_create(priv, &shape);
}

/* The shared ring is large, so it waits for the first peer that connects. */
static int need_shared_ring(struct ipoib_dev *priv)
{
	struct ipoib_rx_ring *ring;
	int err;

	if (priv->listener.shared_ring)
		return 0;
	ring = create_ring(priv, priv->port->shared_slots);
	if (!ring)
		return -ENOMEM;
	err = ipoib_rx_ring_post_to_srq(ring);
	if (err)
		ipoib_rx_ring_destroy(ring);
	else
		priv->listener.shared_ring = ring;
	return err;
}

static int start_qp(struct ipoib_conn_rx *conn, struct ib_qp_init_attr *attr)
{
	attr->qp_type = IB_QPT_RC;
	attr->cap.max_send_wr = 1;
	attr->cap.max_send_sge = 1;
	return ipoib_qp_create(&conn->qp, attr) ?: ipoib_qp_start_connected(&conn->qp, conn->id);
}

static int start_on_shared_ring(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	struct ib_qp_init_attr attr = {};
	int err;

	err = need_shared_ring(priv);
	if (err)
		return err;
	attr.srq = ipoib_rx_ring_srq(priv->listener.shared_ring);
	return start_qp(conn, &attr);
}

static int start_on_own_ring(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	struct ib_qp_init_attr attr = {
		.cap.max_recv_wr = OWN_RING_SLOTS,
		.cap.max_recv_sge = 1 + buffer_pages(priv->port),
	};

	conn->own_ring = create_ring(priv, OWN_RING_SLOTS);
	if (!conn->own_ring)
		return -ENOMEM;
	return start_qp(conn, &attr) ?: ipoib_rx_ring_post_to_qp(conn->own_ring, &conn->qp);
}

static int send_reply(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	const struct ipoib_hello hello = {
		.ud_qpn = cpu_to_be32(priv->ud.qp.ib->qp_num),
		.max_message = cpu_to_be32(IPOIB_ENCAP_LEN + priv->port->connected_mtu),
	};
	struct ib_cm_rep_param reply = {
		.qp_num = conn->qp.ib->qp_num,
		.starting_psn = conn->qp.first_psn,
		.private_data = &hello,
		.private_data_len = sizeof(hello),
		.rnr_retry_count = IPOIB_RNR_RETRIES,
		.srq = !conn->own_ring,
	};

	return ib_send_cm_rep(conn->id, &reply);
}

static void conn_destroy(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	list_del(&conn->link);
	ib_destroy_cm_id(conn->id);
	ipoib_qp_stop(&conn->qp);
	ipoib_qp_destroy(&conn->qp);
	ipoib_rx_ring_destroy(conn->own_ring);
	kfree(conn);
	ipoib_count_add(priv, IPOIB_RX_CONNECTIONS, -1);
}

/* Closes one connection, and keeps the shared ring whole for the others if it can. */
static void conn_close(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	struct ipoib_listener *listener = &priv->listener;

	if (priv->port->shared_slots && !READ_ONCE(listener->slots_lost) &&
	    !ipoib_qp_leave_srq(&conn->qp)) {
		netdev_warn(priv->dev, "QP %u did not report its last receive\n",
			    conn->qp.ib->qp_num);
		WRITE_ONCE(listener->slots_lost, true);
	}
	conn_destroy(priv, conn);
}

/*
 * A peer sends on one connection at a time, so an older one is left from before
 * it restarted. Returns the number of connections that remain.
 */
static unsigned int close_superseded(struct ipoib_dev *priv, const struct ipoib_conn_rx *new)
{
	struct ipoib_conn_rx *conn, *next;
	unsigned int remaining = 0;

	list_for_each_entry_safe(conn, next, &priv->listener.accepted, link) {
		if (conn->peer_ud_qpn == new->peer_ud_qpn &&
		    !memcmp(&conn->peer_gid, &new->peer_gid, sizeof(new->peer_gid)))
			conn_close(priv, conn);
		else
			remaining++;
	}
	return remaining;
}

static void conn_rx_answer(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	int err;

	if (READ_ONCE(conn->qp.failed))
		err = -ECONNABORTED;
	else if (close_superseded(priv, conn) >= priv->port->max_conns)
		err = -ENOSPC;
	else if (priv->port->shared_slots)
		err = start_on_shared_ring(priv, conn) ?: send_reply(priv, conn);
	else
		err = start_on_own_ring(priv, conn) ?: send_reply(priv, conn);

	list_add_tail(&conn->link, &priv->listener.accepted);
	if (err) {
		netdev_dbg(priv->dev, "refusing %pI6c: %pe\n", &conn->peer_gid, ERR_PTR(err));
		ib_send_cm_rej(conn->id, IB_CM_REJ_NO_RESOURCES, NULL, 0, NULL, 0);
		conn_close(priv, conn);
	}
}

static void take_requests(struct ipoib_listener *listener, struct list_head *list)
{
	spin_lock(&listener->lock);
	list_splice_tail_init(&listener->requests, list);
	spin_unlock(&listener->lock);
}

void ipoib_conn_rx_reconcile(struct ipoib_dev *priv)
{
	/* Longer than a sender's own limit, so that normally the sender closes. */
	unsigned long timeout = 2 * ipoib_idle_timeout();
	struct ipoib_conn_rx *conn, *next;
	LIST_HEAD(requests);

	take_requests(&priv->listener, &requests);
	list_for_each_entry_safe(conn, next, &requests, link) {
		list_del(&conn->link);
		conn_rx_answer(priv, conn);
	}

	list_for_each_entry_safe(conn, next, &priv->listener.accepted, link)
		if (READ_ONCE(conn->qp.failed) ||
		    ipoib_due(priv, READ_ONCE(conn->last_used) + timeout))
			conn_close(priv, conn);

	/* The peers connect again, and get a new ring. */
	if (READ_ONCE(priv->listener.slots_lost))
		ipoib_conn_rx_flush(priv);
}

void ipoib_conn_rx_flush(struct ipoib_dev *priv)
{
	struct ipoib_listener *listener = &priv->listener;
	struct ipoib_conn_rx *conn, *next;

	take_requests(listener, &listener->accepted);
	list_for_each_entry_safe(conn, next, &listener->accepted, link)
		conn_destroy(priv, conn);
	ipoib_rx_ring_destroy(listener->shared_ring);
	listener->shared_ring = NULL;
	WRITE_ONCE(listener->slots_lost, false);
}

static int conn_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct ipoib_conn_rx *conn = id->context;

	switch (event->event) {
	case IB_CM_REP_ERROR:
	case IB_CM_REJ_RECEIVED:
	case IB_CM_DREQ_RECEIVED:
		ipoib_qp_fail(&conn->qp);
		break;
	default:
		break;
	}
	return 0;
}

/* On an error ib_cm destroys @id. For -ENOMEM it sends no rejection, and the peer asks again. */
static int listener_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	const struct ib_cm_req_event_param *request = &event->param.req_rcvd;
	const struct ipoib_hello *hello = event->private_data;
	struct ipoib_dev *priv = id->context;
	struct ipoib_conn_rx *conn;

	if (event->event != IB_CM_REQ_RECEIVED || request->qp_type != IB_QPT_RC)
		return -EPROTO;
	/* The service ID is the adapter's, so it is also reachable from other partitions. */
	if (request->port != priv->port->num ||
	    (be16_to_cpu(request->primary_path->pkey) ^ READ_ONCE(priv->pkey)) &
	    IPOIB_PKEY_PARTITION)
		return -EACCES;
	if (!READ_ONCE(priv->online) ||
	    ipoib_counter(priv, IPOIB_RX_CONNECTIONS) >= priv->port->max_conns + EXTRA_REQUESTS)
		return -ENOMEM;

	conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	if (!conn)
		return -ENOMEM;
	ipoib_qp_init(&conn->qp, priv);
	conn->id = id;
	conn->peer_gid = request->primary_path->dgid;
	conn->peer_ud_qpn = hello->ud_qpn;
	conn->last_used = jiffies;
	id->context = conn;
	id->cm_handler = conn_event;
	ipoib_count(priv, IPOIB_RX_CONNECTIONS);

	spin_lock(&priv->listener.lock);
	list_add_tail(&conn->link, &priv->listener.requests);
	spin_unlock(&priv->listener.lock);
	ipoib_kick(priv);
	return 0;
}

int ipoib_conn_rx_listen(struct ipoib_dev *priv)
{
	struct ipoib_listener *listener = &priv->listener;
	struct ib_cm_id *id;
	int err;

	spin_lock_init(&listener->lock);
	INIT_LIST_HEAD(&listener->requests);
	INIT_LIST_HEAD(&listener->accepted);
	if (!priv->port->connected_mtu)
		return 0;

	id = ib_create_cm_id(priv->port->ca, listener_event, priv);
	if (IS_ERR(id))
		return PTR_ERR(id);
	err = ib_cm_listen(id, ipoib_service_id(priv->ud.qp.ib->qp_num));
	if (err)
		ib_destroy_cm_id(id);
	else
		listener->id = id;
	return err;
}

/* Returns once no further request can arrive, and all connections are closed. */
void ipoib_conn_rx_unlisten(struct ipoib_dev *priv)
{
	if (priv->listener.id)
		ib_destroy_cm_id(priv->listener.id);
	priv->listener.id = NULL;
	ipoib_conn_rx_flush(priv);
}
