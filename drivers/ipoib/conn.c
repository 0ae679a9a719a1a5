// SPDX-License-Identifier: GPL-2.0
/*
 * Connected mode. A connection carries packets one way, from the end that opened
 * it, so two peers that talk have two. Connections are accepted in datagram mode
 * too: the mode only chooses how an interface sends.
 */
#include <linux/if_ether.h>

#include "dest.h"
#include "rx_ring.h"

/* The CM waits 4.096 us * 2^18, which is about a second. */
#define CM_RESPONSE_TIMEOUT	18
#define CM_RETRIES		4
/* These retries survive a lost packet. More would outlast TCP's own timers. */
#define TRANSPORT_RETRIES	2
/* A sender that finds our ring empty retries as often as it can short of forever. */
#define RNR_RETRIES		6
/* It pauses for 10 ms each time, where ib_cm would make that 655 ms. */
#define RNR_TIMER		IB_RNR_TIMER_010_24
#define LAST_WQE_TIMEOUT	(2 * HZ)

#define HEAD_LEN		IPOIB_COPYBREAK
#define MAX_CONNS		4096
#define FIRST_SHARED_SLOTS	32
/* A ring of its own costs each connection 4 MiB. */
#define OWN_RING_SLOTS		64
/* This many requests beyond the limit may wait for a refusal. Further ones are ignored. */
#define EXTRA_REQUESTS		64

/* A connection that a peer has opened to send to us. */
struct ipoib_conn_rx {
	struct list_head link;
	struct ib_cm_id *id;
	struct ipoib_qp qp;
	struct ipoib_rx_ring *own_ring;	/* NULL with an SRQ */
	union ib_gid peer_gid;
	u32 peer_ud_qpn;
	unsigned long last_used;
};

/* Finds how the port's connections will receive, and the MTU that this allows. */
void ipoib_conn_probe(struct ipoib_port *port)
{
	const struct ib_device_attr *attrs = &port->ca->attrs;
	bool use_srq = ipoib_params.srq && attrs->max_srq && attrs->max_srq_wr &&
		       attrs->max_srq_sge > 1;
	int max_sge = use_srq ? attrs->max_srq_sge : attrs->max_recv_sge;
	int room = attrs->max_cqe / OWN_RING_SLOTS;
	u32 max_message;

	if (!ipoib_params.connected_mode || max_sge <= 1)
		return;
	max_message = min_t(u64, port->max_message, HEAD_LEN + (max_sge - 1ULL) * PAGE_SIZE);
	port->connected_mtu = min(max_message - IPOIB_ENCAP_LEN, IPOIB_CONNECTED_MTU);
	port->use_srq = use_srq;
	port->max_conns = MAX_CONNS;
	if (!use_srq)
		port->max_conns = clamp(min(ipoib_params.max_nonsrq_conn_qp, room), 0, MAX_CONNS);
}

static struct ipoib_hello make_hello(const struct ipoib_dev *priv)
{
	return (struct ipoib_hello){
		.ud_qpn = cpu_to_be32(priv->ud.qp.ib->qp_num),
		.max_message = cpu_to_be32(IPOIB_ENCAP_LEN + priv->port->connected_mtu),
	};
}

/* Takes @qp from RESET to RTS, with what @id has learnt from the peer. */
static int connect_qp(struct ipoib_qp *qp, struct ib_cm_id *id)
{
	enum ib_qp_state state;
	int mask, err;

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++) {
		struct ib_qp_attr attr = { .qp_state = state };

		err = ib_cm_init_qp_attr(id, &attr, &mask);
		if (err)
			return err;
		attr.qp_access_flags = 0;
		attr.min_rnr_timer = RNR_TIMER;
		attr.rq_psn = qp->first_psn;
		err = ib_modify_qp(qp->ib, &attr, mask);
		if (err)
			return err;
	}
	qp->connected = true;
	return 0;
}

static void note_reply(struct ipoib_conn_tx *conn, const struct ipoib_hello *hello)
{
	u32 max_message = be32_to_cpu(hello->max_message);

	if (max_message < IPOIB_ENCAP_LEN + ETH_MIN_MTU)
		WRITE_ONCE(conn->refused, true);
	else
		WRITE_ONCE(conn->mtu, max_message - IPOIB_ENCAP_LEN);
	ipoib_kick(conn->qp.priv);
}

/* Only a lack of resources is a refusal. An unknown service means that the peer is down. */
static void note_rejection(struct ipoib_conn_tx *conn, enum ib_cm_rej_reason reason)
{
	if (reason != IB_CM_REJ_NO_QP && reason != IB_CM_REJ_NO_RESOURCES &&
	    reason != IB_CM_REJ_UNSUPPORTED) {
		ipoib_qp_fail(&conn->qp);
		return;
	}
	WRITE_ONCE(conn->refused, true);
	ipoib_kick(conn->qp.priv);
}

static int conn_tx_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct ipoib_conn_tx *conn = id->context;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		note_reply(conn, event->private_data);
		break;
	case IB_CM_REJ_RECEIVED:
		note_rejection(conn, event->param.rej_rcvd.reason);
		break;
	case IB_CM_REQ_ERROR:
	case IB_CM_DREQ_RECEIVED:
	case IB_CM_TIMEWAIT_EXIT:
		ipoib_qp_fail(&conn->qp);
		break;
	default:
		break;
	}
	return 0;
}

static int send_request(struct ipoib_conn_tx *conn, struct sa_path_rec *path, u32 ud_qpn)
{
	struct ipoib_dev *priv = conn->qp.priv;
	const struct ipoib_hello hello = make_hello(priv);
	struct ib_cm_req_param request = {
		.primary_path = path,
		.service_id = ipoib_service_id(ud_qpn),
		.qp_num = conn->qp.ib->qp_num,
		.qp_type = IB_QPT_RC,
		.starting_psn = conn->qp.first_psn,
		.private_data = &hello,
		.private_data_len = sizeof(hello),
		.remote_cm_response_timeout = CM_RESPONSE_TIMEOUT,
		.local_cm_response_timeout = CM_RESPONSE_TIMEOUT,
		.max_cm_retries = CM_RETRIES,
		.retry_count = TRANSPORT_RETRIES,
		.rnr_retry_count = RNR_RETRIES,
	};
	struct ib_cm_id *id = ib_create_cm_id(priv->port->ca, conn_tx_event, conn);

	if (IS_ERR(id))
		return PTR_ERR(id);
	conn->id = id;
	return ib_send_cm_req(id, &request);
}

/* The CQ is the connection's own, so that the sends to a dead peer take nobody else's room. */
static int conn_tx_create(struct ipoib_conn_tx *conn, u32 vector)
{
	const struct ipoib_port *port = conn->qp.priv->port;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.cap.max_send_wr = conn->tx.depth,
		.cap.max_send_sge = port->send_sge,
	};
	struct ib_cq *cq = ib_alloc_cq(port->ca, NULL, conn->tx.depth, vector, IB_POLL_SOFTIRQ);

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	conn->cq = cq;
	return ipoib_qp_create(&conn->qp, cq, &attr);
}

/* Asks the interface with @ud_qpn at the end of @path for a connection, or returns NULL. */
struct ipoib_conn_tx *ipoib_conn_tx_open(struct ipoib_dev *priv, struct sa_path_rec *path,
					 u32 ud_qpn)
{
	struct ipoib_conn_tx *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	ipoib_count(priv, IPOIB_TX_CONNECTIONS);
	ipoib_qp_init(&conn->qp, priv);
	ipoib_tx_init(&conn->tx, &conn->qp, priv->sizes.tx, NULL);
	if (conn_tx_create(conn, ipoib_channel_of(priv, path->dgid, ud_qpn)->vector) ||
	    send_request(conn, path, ud_qpn)) {
		ipoib_conn_tx_close(conn);
		return NULL;
	}
	return conn;
}

/* Acts on what the peer has said, and tells how the connection stands. */
enum ipoib_conn_state ipoib_conn_tx_advance(struct ipoib_conn_tx *conn)
{
	if (READ_ONCE(conn->refused))
		return IPOIB_CONN_REFUSED;
	if (READ_ONCE(conn->qp.failed))
		return IPOIB_CONN_FAILED;
	if (conn->qp.connected)
		return IPOIB_CONN_READY;
	if (!READ_ONCE(conn->mtu))
		return IPOIB_CONN_WAITING;
	if (connect_qp(&conn->qp, conn->id) || ib_send_cm_rtu(conn->id, NULL, 0))
		return IPOIB_CONN_FAILED;
	return IPOIB_CONN_READY;
}

/* The transmit routine must no longer be able to reach @conn. */
void ipoib_conn_tx_close(struct ipoib_conn_tx *conn)
{
	ipoib_tx_halt(&conn->tx);
	if (conn->id)
		ib_destroy_cm_id(conn->id);
	if (conn->qp.ib)
		ib_destroy_qp(conn->qp.ib);
	if (conn->cq)
		ib_free_cq(conn->cq);
	ipoib_tx_reclaim(&conn->tx);
	ipoib_count_add(conn->qp.priv, IPOIB_TX_CONNECTIONS, -1);
	kfree(conn);
}

static void conn_rx_receive(struct ipoib_qp *qp, struct sk_buff *skb, const struct ib_wc *wc)
{
	struct ipoib_conn_rx *conn = container_of(qp, struct ipoib_conn_rx, qp);

	WRITE_ONCE(conn->last_used, jiffies);
	ipoib_count(qp->priv, IPOIB_RX_CONNECTED);
	ipoib_rx_deliver(qp->channel, skb);
}

static unsigned int buffer_pages(const struct ipoib_port *port)
{
	return ipoib_rx_pages(HEAD_LEN, IPOIB_ENCAP_LEN + port->connected_mtu);
}

static struct ipoib_rx_ring *create_ring(struct ipoib_channel *channel, u32 first_slots,
					 u32 nr_slots)
{
	const struct ipoib_port *port = channel->priv->port;
	const struct ipoib_rx_shape shape = {
		.nr_slots = nr_slots,
		.first_slots = first_slots,
		.head_len = HEAD_LEN,
		.nr_pages = buffer_pages(port),
		.min_len = IPOIB_ENCAP_LEN,
		.checksums = port->ca->attrs.device_cap_flags & IB_DEVICE_RC_IP_CSUM,
		.receive = conn_rx_receive,
	};

	return ipoib_rx_ring_create(channel, &shape);
}

/* A shared ring is large, so it is made only when its channel's first peer connects. */
static int use_shared_ring(struct ipoib_channel *channel, struct ib_qp_init_attr *attr)
{
	const struct ipoib_dev *priv = channel->priv;
	u32 nr_slots = min_t(u32, priv->sizes.rx, priv->port->ca->attrs.max_srq_wr);
	struct ipoib_rx_ring *ring;
	int err;

	err = ipoib_channel_open(channel, nr_slots);
	if (err)
		return err;
	if (!channel->ring) {
		ring = create_ring(channel, FIRST_SHARED_SLOTS, nr_slots);
		if (!ring)
			return -ENOMEM;
		channel->srq = ipoib_rx_ring_post_to_srq(ring);
		if (IS_ERR(channel->srq)) {
			ipoib_rx_ring_destroy(ring);
			return PTR_ERR(channel->srq);
		}
		channel->ring = ring;
	}
	attr->srq = channel->srq;
	return 0;
}

static int use_own_ring(struct ipoib_conn_rx *conn, struct ib_qp_init_attr *attr)
{
	const struct ipoib_port *port = conn->qp.priv->port;
	int err;

	err = ipoib_channel_open(conn->qp.channel, port->max_conns * OWN_RING_SLOTS);
	if (err)
		return err;
	attr->cap.max_recv_wr = OWN_RING_SLOTS;
	attr->cap.max_recv_sge = 1 + buffer_pages(port);
	conn->own_ring = create_ring(conn->qp.channel, OWN_RING_SLOTS, OWN_RING_SLOTS);
	return conn->own_ring ? 0 : -ENOMEM;
}

static int conn_rx_accept(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	struct ipoib_channel *channel = ipoib_channel_of(priv, conn->peer_gid, conn->peer_ud_qpn);
	const struct ipoib_hello hello = make_hello(priv);
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.cap.max_send_wr = 1,
		.cap.max_send_sge = 1,
	};
	struct ib_cm_rep_param reply = {
		.starting_psn = conn->qp.first_psn,
		.private_data = &hello,
		.private_data_len = sizeof(hello),
		.rnr_retry_count = RNR_RETRIES,
		.srq = priv->port->use_srq,
	};
	int err;

	conn->qp.channel = channel;
	err = priv->port->use_srq ? use_shared_ring(channel, &attr) : use_own_ring(conn, &attr);
	if (!err)
		err = ipoib_qp_create(&conn->qp, channel->cq, &attr);
	if (!err)
		err = connect_qp(&conn->qp, conn->id);
	if (!err && conn->own_ring)
		err = ipoib_rx_ring_post_to_qp(conn->own_ring, &conn->qp);
	if (err)
		return err;
	reply.qp_num = conn->qp.ib->qp_num;
	return ib_send_cm_rep(conn->id, &reply);
}

static void conn_rx_destroy(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	list_del(&conn->link);
	ib_destroy_cm_id(conn->id);
	if (conn->qp.ib) {
		ipoib_qp_stop(&conn->qp);
		ib_destroy_qp(conn->qp.ib);
	}
	ipoib_rx_ring_destroy(conn->own_ring);
	kfree(conn);
	ipoib_count_add(priv, IPOIB_RX_CONNECTIONS, -1);
}

/*
 * Closes one connection while others may go on using its shared ring. The error
 * state makes the QP complete the slots that it has taken. A dead adapter never
 * confirms that, and then the ring is given up, so that we wait only once.
 */
static void conn_rx_close(struct ipoib_dev *priv, struct ipoib_conn_rx *conn)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ipoib_qp *qp = &conn->qp;

	if (priv->port->use_srq && qp->connected && !READ_ONCE(priv->listener.slots_lost) &&
	    (ib_modify_qp(qp->ib, &attr, IB_QP_STATE) ||
	     !wait_for_completion_timeout(&qp->last_wqe, LAST_WQE_TIMEOUT))) {
		netdev_warn(priv->dev, "QP %u did not report its last receive\n", qp->ib->qp_num);
		WRITE_ONCE(priv->listener.slots_lost, true);
	}
	conn_rx_destroy(priv, conn);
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
			conn_rx_close(priv, conn);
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
	else
		err = conn_rx_accept(priv, conn);

	list_add_tail(&conn->link, &priv->listener.accepted);
	if (err) {
		netdev_dbg(priv->dev, "refusing %pI6c: %pe\n", &conn->peer_gid, ERR_PTR(err));
		ib_send_cm_rej(conn->id, IB_CM_REJ_NO_RESOURCES, NULL, 0, NULL, 0);
		conn_rx_close(priv, conn);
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
	/* This is longer than a sender's own timeout, so that normally the sender closes. */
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
			conn_rx_close(priv, conn);

	/* The peers connect again, and get new rings. */
	if (READ_ONCE(priv->listener.slots_lost))
		ipoib_conn_rx_flush(priv);
}

void ipoib_conn_rx_flush(struct ipoib_dev *priv)
{
	struct ipoib_listener *listener = &priv->listener;
	struct ipoib_conn_rx *conn, *next;
	struct ipoib_channel *channel;

	take_requests(listener, &listener->accepted);
	list_for_each_entry_safe(conn, next, &listener->accepted, link)
		conn_rx_destroy(priv, conn);
	ipoib_for_each_channel(channel, priv) {
		if (channel == priv->ud.qp.channel)
			continue;
		ipoib_rx_ring_destroy(channel->ring);
		channel->ring = NULL;
		ipoib_channel_close(channel);
	}
	WRITE_ONCE(listener->slots_lost, false);
}

static int conn_rx_event(struct ib_cm_id *id, const struct ib_cm_event *event)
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
	/* ib_cm delivers requests for our service ID from any port and any partition. */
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
	conn->peer_ud_qpn = be32_to_cpu(hello->ud_qpn);
	conn->last_used = jiffies;
	id->context = conn;
	id->cm_handler = conn_rx_event;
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
