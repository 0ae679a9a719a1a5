// SPDX-License-Identifier: GPL-2.0
/* What ethtool shows of an interface, and the settings of its queues. */
#include "ipoib.h"

/* mlx5 counts max_qp_wr in units of 64 bytes, of which a send with all its SGEs takes several. */
#define UNITS_PER_SEND 8

/* The first eight are ib_ipoib's, in its order. */
static const char counter_names[IPOIB_NR_COUNTERS][ETH_GSTRING_LEN] = {
	[IPOIB_RX_PACKETS] = "rx_packets",
	[IPOIB_TX_PACKETS] = "tx_packets",
	[IPOIB_RX_BYTES] = "rx_bytes",
	[IPOIB_TX_BYTES] = "tx_bytes",
	[IPOIB_TX_ERRORS] = "tx_errors",
	[IPOIB_RX_DROPPED] = "rx_dropped",
	[IPOIB_TX_DROPPED] = "tx_dropped",
	[IPOIB_RX_MULTICAST] = "multicast",
	[IPOIB_RX_ERRORS] = "rx_errors",
	[IPOIB_RX_COPIED] = "rx_copied",
	[IPOIB_RX_CONNECTED] = "rx_connected",
	[IPOIB_TX_CONNECTED] = "tx_connected",
	[IPOIB_TX_OVERSIZE] = "tx_oversize",
	[IPOIB_TX_QUEUE_STOPS] = "tx_queue_stops",
	[IPOIB_PATH_QUERIES] = "path_queries",
	[IPOIB_CONNECT_FAILURES] = "connect_failures",
	[IPOIB_LINK_RESETS] = "link_resets",
	[IPOIB_NEIGHBOURS] = "neighbours",
	[IPOIB_GROUPS] = "groups",
	[IPOIB_TX_CONNECTIONS] = "tx_connections",
	[IPOIB_RX_CONNECTIONS] = "rx_connections",
};

static void get_drvinfo(struct net_device *dev, struct ethtool_drvinfo *info)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	struct ib_device *ca = priv->port->ca;

	/* Tools recognise IPoIB by the stock driver's name. The version tells us apart. */
	strscpy(info->driver, "ib_ipoib", sizeof(info->driver));
	strscpy(info->version, KBUILD_MODNAME, sizeof(info->version));
	ib_get_device_fw_str(ca, info->fw_version);
	if (ca->dev.parent)
		strscpy(info->bus_info, dev_name(ca->dev.parent), sizeof(info->bus_info));
}

static int get_sset_count(struct net_device *dev, int set)
{
	return set == ETH_SS_STATS ? IPOIB_NR_COUNTERS : -EOPNOTSUPP;
}

static void get_strings(struct net_device *dev, u32 set, u8 *data)
{
	if (set == ETH_SS_STATS)
		memcpy(data, counter_names, sizeof(counter_names));
}

static void get_ethtool_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *data)
{
	unsigned int i;

	for (i = 0; i < IPOIB_NR_COUNTERS; i++)
		data[i] = ipoib_counter(netdev_priv(dev), i);
}

static u32 port_speed(const struct ib_port_attr *attr)
{
	/* The index is the number of the speed's bit, from SDR on. */
	static const u32 lane_mbps[] = {
		2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000, 200000,
	};
	unsigned int bit = fls(attr->active_speed) - 1;
	int lanes = ib_width_enum_to_int(attr->active_width);

	return bit < ARRAY_SIZE(lane_mbps) && lanes > 0 ? lanes * lane_mbps[bit] : SPEED_UNKNOWN;
}

static int get_link_ksettings(struct net_device *dev, struct ethtool_link_ksettings *settings)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	struct ib_port_attr attr;
	int err;

	err = ib_query_port(priv->port->ca, priv->port->num, &attr);
	if (err)
		return err;
	settings->base.port = PORT_OTHER;
	settings->base.autoneg = AUTONEG_ENABLE;
	settings->base.speed = netif_carrier_ok(dev) ? port_speed(&attr) : SPEED_UNKNOWN;
	settings->base.duplex = netif_carrier_ok(dev) ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	return 0;
}

static void get_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	/* The other channel is the datagram QP's. */
	channels->max_other = 1;
	channels->other_count = 1;
	channels->max_combined = priv->port->connected_mtu ? dev->num_tx_queues - 1 : 0;
	channels->combined_count = priv->sizes.channels;
}

static int set_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	struct ipoib_sizes sizes = priv->sizes;

	if (!channels->other_count)
		return -EINVAL;
	sizes.channels = channels->combined_count;
	return ipoib_link_resize(priv, &sizes);
}

/* Only connections can have more than the module's @parameter, as the datagram QP must stay. */
static u32 max_ring_size(const struct ipoib_port *port, u32 parameter, u32 adapter_limit)
{
	if (!port->connected_mtu)
		return parameter;
	return clamp(min_t(u32, adapter_limit, port->ca->attrs.max_cqe), parameter,
		     IPOIB_MAX_QUEUE_SIZE);
}

static void get_ringparam(struct net_device *dev, struct ethtool_ringparam *ring,
			  struct kernel_ethtool_ringparam *kernel_ring,
			  struct netlink_ext_ack *extack)
{
	const struct ipoib_dev *priv = netdev_priv(dev);
	const struct ipoib_port *port = priv->port;

	ring->rx_max_pending = max_ring_size(port, ipoib_params.recv_queue_size,
					     port->use_srq ? port->ca->attrs.max_srq_wr : 0);
	ring->rx_pending = priv->sizes.rx;
	ring->tx_max_pending = max_ring_size(port, ipoib_params.send_queue_size,
					     port->ca->attrs.max_qp_wr / UNITS_PER_SEND);
	ring->tx_pending = priv->sizes.tx;
}

static int set_ringparam(struct net_device *dev, struct ethtool_ringparam *ring,
			 struct kernel_ethtool_ringparam *kernel_ring,
			 struct netlink_ext_ack *extack)
{
	struct ipoib_dev *priv = netdev_priv(dev);
	struct ipoib_sizes sizes = priv->sizes;

	sizes.rx = ring->rx_pending;
	sizes.tx = ring->tx_pending;
	if (min(sizes.rx, sizes.tx) < IPOIB_MIN_QUEUE_SIZE) {
		NL_SET_ERR_MSG_MOD(extack, "A ring needs at least 2 entries");
		return -EINVAL;
	}
	return ipoib_link_resize(priv, &sizes);
}

static int get_coalesce(struct net_device *dev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	const struct ipoib_dev *priv = netdev_priv(dev);

	coalesce->rx_max_coalesced_frames = priv->coalesce_frames;
	coalesce->rx_coalesce_usecs = priv->coalesce_usecs;
	return 0;
}

static int set_coalesce(struct net_device *dev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	u32 frames = coalesce->rx_max_coalesced_frames, usecs = coalesce->rx_coalesce_usecs;

	if (frames > U16_MAX || usecs > U16_MAX) {
		NL_SET_ERR_MSG_MOD(extack, "rx-frames and rx-usecs cannot exceed 65535");
		return -EINVAL;
	}
	return ipoib_link_moderate(netdev_priv(dev), frames, usecs);
}

const struct ethtool_ops ipoib_ethtool_ops = {
	.supported_coalesce_params = ETHTOOL_COALESCE_RX_USECS | ETHTOOL_COALESCE_RX_MAX_FRAMES,
	.get_coalesce = get_coalesce,
	.set_coalesce = set_coalesce,
	.get_drvinfo = get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = get_link_ksettings,
	.get_channels = get_channels,
	.set_channels = set_channels,
	.get_ringparam = get_ringparam,
	.set_ringparam = set_ringparam,
	.get_sset_count = get_sset_count,
	.get_strings = get_strings,
	.get_ethtool_stats = get_ethtool_stats,
	.get_ts_info = ethtool_op_get_ts_info,
};
