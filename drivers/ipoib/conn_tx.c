// SPDX-License-Identifier: GPL-2.0
/* Connections that we open to send to a peer. The peer opens its own to answer. */
#include <linux/if_ether.h>

#include "conn_tx.h"
#include "tx_ring.h"

/* 4.096 us * 2^18, about a second. */
#define CM_RESPONSE_TIMEOUT	18
#define CM_RETRIES		4
/* Enough to survive a lost packet. More would fight TCP's own timers. */
#define TRANSPORT_RETRIES	2

static void note_reply(struct ipoib_conn_tx *conn, const struct ipoib_hello *hello)
{
	u32 max_message = be32_to_cpu(hello->max_message);

	if (max_message < IPOIB_ENCAP_LEN + ETH_MIN_MTU)
		WRITE_ONCE(conn->refused, true);
	else
		WRITE_ONCE(conn->mtu, max_message - IPOIB_ENCAP_LEN);
	ipoib_kick(conn->qp.priv);
}

/* Other reasons, such as an unknown service, come from a peer that is down or restarting. */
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

static int conn_event(struct ib_cm_id *id, const struct ib_cm_event *event)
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
	const struct ipoib_hello hello = {
		.ud_qpn = cpu_to_be32(priv->ud.qp.ib->qp_num),
		.max_message = cpu_to_be32(IPOIB_ENCAP_LEN + priv->port->connected_mtu),
	};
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
		.rnr_retry_count = IPOIB_RNR_RETRIES,
	};
	struct ib_cm_id *id = ib_create_cm_id(priv->port->ca, conn_event, conn);

	if (IS_ERR(id))
		return PTR_ERR(id);
	conn->id = id;
	return ib_send_cm_req(id, &request);
}

/* Asks the interface with @ud_qpn at the end of @path for a connection. NULL on failure. */
struct ipoib_conn_tx *ipoib_conn_tx_open(struct ipoib_dev *priv, struct sa_path_rec *path,
					 u32 ud_qpn)
{
	struct ipoib_conn_tx *conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	struct ib_qp_init_attr attr = { .qp_type = IB_QPT_RC };

	if (!conn)
		return NULL;
	ipoib_count(priv, IPOIB_TX_CONNECTIONS);
	ipoib_qp_init(&conn->qp, priv);
	ipoib_tx_ring_set_caps(priv, &attr.cap);
	if (ipoib_qp_create(&conn->qp, &attr) || send_request(conn, path, ud_qpn)) {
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
	if (READ_ONCE(conn->qp.failed) || ipoib_tx_is_blocked_by(&conn->qp))
		return IPOIB_CONN_FAILED;
	if (conn->qp.started)
		return IPOIB_CONN_READY;
	if (!READ_ONCE(conn->mtu))
		return IPOIB_CONN_WAITING;
	if (ipoib_qp_start_connected(&conn->qp, conn->id) || ib_send_cm_rtu(conn->id, NULL, 0))
		return IPOIB_CONN_FAILED;
	return IPOIB_CONN_READY;
}

/* The transmit routine must no longer be able to reach @conn. */
void ipoib_conn_tx_close(struct ipoib_conn_tx *conn)
{
	ipoib_qp_stop(&conn->qp);
	ipoib_tx_reclaim(&conn->qp);
	if (conn->id)
		ib_destroy_cm_id(conn->id);
	ipoib_qp_destroy(&conn->qp);
	ipoib_count_add(conn->qp.priv, IPOIB_TX_CONNECTIONS, -1);
	kfree(conn);
}
