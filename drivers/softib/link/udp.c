// SPDX-License-Identifier: GPL-2.0
/*
 * A cable to another machine. Packets are received in softirq context. They are sent by a work
 * item, which can wait for the socket, and which packs whatever has queued up meanwhile into
 * full datagrams.
 */
#include <linux/slab.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <net/udp_tunnel.h>
#include <softib/compat.h>

#include "link/cable.h"
#include "link/packet.h"
#include "link/udp.h"

#define QUEUE_CAPACITY		4096
/* One send takes at most this much, and at most 64 datagrams. */
#define BATCH_BYTES		64000U
#define BATCH_DATAGRAMS		64
#define MIN_DATAGRAM_BYTES	512U
#define MAX_DATAGRAM_BYTES	8952U
/* A send that waits longer for buffer space is lost, so that closing is prompt. */
#define SEND_TIMEOUT		(HZ / 2)

struct softib_udp {
	struct softib_udp_config config;
	const struct softib_udp_ops *ops;
	struct softib_cable *cable;
	struct socket *sock;
	struct list_head link;
	atomic_long_t dropped;

	/* This lock guards the next four fields. It nests inside softib_state_lock. */
	spinlock_t send_lock;
	struct list_head queue;
	u32 queued;
	bool hello_wanted;
	bool running;

	struct delayed_work ticker;
	struct work_struct sender;
	/* Only the sender uses these two. */
	struct softib_tunnel_writer writer;
	bool can_segment;

	/* This lock serialises @reader, and so keeps packets in order. */
	spinlock_t receive_lock;
	struct softib_tunnel_reader reader;
};

static DEFINE_MUTEX(sockets_lock);
static LIST_HEAD(sockets);

static bool is_v4(const struct softib_udp_config *config)
{
	return config->local.any.sa_family == AF_INET;
}

/* The socket is bound but not connected, so the peer needs no route yet. */
static struct socket *softib_socket_create(const struct softib_udp_config *config)
{
	struct udp_port_cfg port = {
		.family = config->local.any.sa_family,
		.use_udp_checksums = true,
		.use_udp6_tx_checksums = true,
		.use_udp6_rx_checksums = true,
		.ipv6_v6only = true,
	};
	struct socket *sock;
	int err;

	if (is_v4(config)) {
		port.local_ip = config->local.v4.sin_addr;
		port.local_udp_port = config->local.v4.sin_port;
#if IS_ENABLED(CONFIG_IPV6)
	} else {
		port.local_ip6 = config->local.v6.sin6_addr;
		port.local_udp_port = config->local.v6.sin6_port;
		port.bind_ifindex = config->local.v6.sin6_scope_id;
#endif
	}

	err = udp_sock_create(config->net, &port, &sock);
	if (err)
		return ERR_PTR(err);
	/* Storage traffic may be what memory reclaim is waiting for. */
	sock->sk->sk_allocation = GFP_NOIO;
	sock->sk->sk_sndtimeo = SEND_TIMEOUT;
	return sock;
}

static u32 room_v4(const struct softib_udp_config *config)
{
	struct flowi4 flow = {
		.daddr = config->remote.v4.sin_addr.s_addr,
		.saddr = config->local.v4.sin_addr.s_addr,
		.flowi4_proto = IPPROTO_UDP,
	};
	struct rtable *route = ip_route_output_key(config->net, &flow);
	u32 mtu;

	if (IS_ERR(route))
		return 0;
	mtu = dst_mtu(&route->dst);
	ip_rt_put(route);
	return mtu - sizeof(struct iphdr) - sizeof(struct udphdr);
}

static u32 room_v6(const struct softib_udp_config *config)
{
	struct flowi6 flow = {
		.daddr = config->remote.v6.sin6_addr,
		.saddr = config->local.v6.sin6_addr,
		.flowi6_oif = config->remote.v6.sin6_scope_id,
		.flowi6_proto = IPPROTO_UDP,
	};
	struct dst_entry *route = ip6_route_output(config->net, NULL, &flow);
	u32 room = 0;

	if (!route->error)
		room = dst_mtu(route) - sizeof(struct ipv6hdr) - sizeof(struct udphdr);
	dst_release(route);
	return room;
}

/* Returns the largest datagram that reaches the peer in one piece, or 0 without a route. */
static u32 softib_socket_room(const struct softib_udp_config *config)
{
	return is_v4(config) || !IS_ENABLED(CONFIG_IPV6) ? room_v4(config) : room_v6(config);
}

/* Sends one datagram to the peer or, with a @segment size, has the stack cut several. */
static int softib_socket_send(struct socket *sock, const struct softib_udp_config *config,
			      void *bytes, u32 len, u16 segment)
{
	u8 control[CMSG_SPACE(sizeof(segment))] __aligned(sizeof(long)) = {};
	union softib_udp_address to = config->remote;
	struct msghdr msg = { .msg_name = &to, .msg_namelen = sizeof(to) };
	struct kvec vec = { .iov_base = bytes, .iov_len = len };
	struct cmsghdr *option = (struct cmsghdr *)control;

	if (segment) {
		option->cmsg_level = SOL_UDP;
		option->cmsg_type = UDP_SEGMENT;
		option->cmsg_len = CMSG_LEN(sizeof(segment));
		memcpy(CMSG_DATA(option), &segment, sizeof(segment));
		msg.msg_control = control;
		msg.msg_controllen = sizeof(control);
	}
	return kernel_sendmsg(sock, &msg, &vec, 1, len);
}

static bool softib_socket_is_peer(const struct softib_udp_config *config, const struct sk_buff *skb)
{
	const union softib_udp_address *peer = &config->remote;

	if (is_v4(config))
		return udp_hdr(skb)->source == peer->v4.sin_port &&
		       ip_hdr(skb)->saddr == peer->v4.sin_addr.s_addr;
	return udp_hdr(skb)->source == peer->v6.sin6_port &&
	       ipv6_addr_equal(&ipv6_hdr(skb)->saddr, &peer->v6.sin6_addr);
}

static void got_packet(struct softib_tunnel_reader *reader, const u8 *wire, u32 len, u8 hops)
{
	struct softib_udp *udp = container_of(reader, struct softib_udp, reader);
	struct softib_packet *packet = softib_packet_from_wire(wire, len, hops);

	if (packet)
		udp->ops->receive(udp->cable, packet);
}

static void got_hello(struct softib_tunnel_reader *reader, const struct softib_hello *hello)
{
	struct softib_udp *udp = container_of(reader, struct softib_udp, reader);

	udp->ops->hear(udp->cable, hello);
}

static bool read_datagram(struct softib_udp *udp, struct sk_buff *skb)
{
	bool good;

	if (!softib_socket_is_peer(&udp->config, skb) || skb_linearize(skb))
		return false;
	spin_lock(&udp->receive_lock);
	good = softib_tunnel_read(&udp->reader, skb->data + sizeof(struct udphdr),
				  skb->len - sizeof(struct udphdr));
	spin_unlock(&udp->receive_lock);
	return good;
}

static int udp_cable_receive(struct sock *sk, struct sk_buff *skb)
{
	struct softib_udp *udp = rcu_dereference_sk_user_data(sk);

	if (udp && read_datagram(udp, skb)) {
		consume_skb(skb);
		return 0;
	}
	if (udp)
		atomic_long_inc(&udp->dropped);
	kfree_skb(skb);
	return 0;
}

/* Sends a hello, and sizes later datagrams for the route's MTU, which may have changed. */
static void send_hello(struct softib_udp *udp)
{
	struct softib_tunnel_writer *writer = &udp->writer;
	u8 datagram[SOFTIB_TUNNEL_HELLO_BYTES];
	struct softib_hello hello;

	udp->ops->speak(udp->cable, &hello);
	softib_tunnel_write_hello(&hello, datagram);
	softib_socket_send(udp->sock, &udp->config, datagram, sizeof(datagram), 0);

	writer->datagram_bytes = clamp(softib_socket_room(&udp->config), MIN_DATAGRAM_BYTES,
				       MAX_DATAGRAM_BYTES);
	writer->capacity = min(BATCH_BYTES, BATCH_DATAGRAMS * writer->datagram_bytes);
	udp->can_segment = true;
}

/* What cannot be sent is lost, as on any wire. */
static void send_batch(struct softib_udp *udp)
{
	struct softib_tunnel_writer *writer = &udp->writer;
	u32 size = writer->datagram_bytes, at;
	int ret;

	if (udp->can_segment && writer->len > size) {
		ret = softib_socket_send(udp->sock, &udp->config, writer->buffer, writer->len,
					 size);
		/* These mean that the route or its device cannot segment. */
		if (ret != -EIO && ret != -EINVAL && ret != -EMSGSIZE)
			return;
		udp->can_segment = false;
	}
	for (at = 0, ret = 0; at < writer->len && ret >= 0; at += size)
		ret = softib_socket_send(udp->sock, &udp->config, writer->buffer + at,
					 min(size, writer->len - at), 0);
}

/* Packs packets from the head of the queue. Only the sender takes from it. */
static void fill_batch(struct softib_udp *udp)
{
	struct softib_packet *packet, *next;
	LIST_HEAD(waiting);
	u32 taken = 0;

	spin_lock_irq(&udp->send_lock);
	list_splice_init(&udp->queue, &waiting);
	spin_unlock_irq(&udp->send_lock);

	udp->writer.len = 0;
	list_for_each_entry_safe(packet, next, &waiting, link) {
		if (!softib_tunnel_write(&udp->writer, packet->wire, packet->wire_len,
					 packet->hops))
			break;
		list_del(&packet->link);
		softib_packet_free(packet);
		taken++;
	}

	spin_lock_irq(&udp->send_lock);
	list_splice(&waiting, &udp->queue);
	udp->queued -= taken;
	spin_unlock_irq(&udp->send_lock);
}

static void run_sender(struct work_struct *work)
{
	struct softib_udp *udp = container_of(work, struct softib_udp, sender);
	bool hello, more;

	do {
		spin_lock_irq(&udp->send_lock);
		hello = udp->hello_wanted;
		udp->hello_wanted = false;
		more = udp->running && udp->queued;
		spin_unlock_irq(&udp->send_lock);

		if (hello)
			send_hello(udp);
		if (more) {
			fill_batch(udp);
			send_batch(udp);
		}
		cond_resched();
	} while (more);
}

/* Takes an encoded packet, in any context. Returns false if too many are waiting. */
bool softib_udp_send(struct softib_udp *udp, struct softib_packet *packet)
{
	unsigned long flags;
	bool has_room;

	spin_lock_irqsave(&udp->send_lock, flags);
	has_room = udp->running && udp->queued < QUEUE_CAPACITY;
	if (has_room) {
		list_add_tail(&packet->link, &udp->queue);
		if (!udp->queued++)
			queue_work(softib_fabric_wq, &udp->sender);
	}
	spin_unlock_irqrestore(&udp->send_lock, flags);
	return has_room;
}

/* Asks for a hello to be sent ahead of any packets. This may be called in any context. */
void softib_udp_say_hello(struct softib_udp *udp)
{
	unsigned long flags;

	spin_lock_irqsave(&udp->send_lock, flags);
	udp->hello_wanted = true;
	if (udp->running)
		queue_work(softib_fabric_wq, &udp->sender);
	spin_unlock_irqrestore(&udp->send_lock, flags);
}

static void udp_cable_tick(struct work_struct *work)
{
	struct softib_udp *udp = container_of(work, struct softib_udp, ticker.work);

	softib_udp_say_hello(udp);
	queue_delayed_work(softib_fabric_wq, &udp->ticker,
			   msecs_to_jiffies(SOFTIB_HELLO_INTERVAL_MS));
}

/* Binds a socket. Nothing is called or sent before softib_udp_start(), which must follow. */
struct softib_udp *softib_udp_open(const struct softib_udp_config *config,
				   const struct softib_udp_ops *ops, struct softib_cable *cable)
{
	struct softib_udp *udp = kzalloc(sizeof(*udp), GFP_KERNEL);
	u8 *buffer = kvmalloc(BATCH_BYTES, GFP_KERNEL);
	struct socket *sock = udp && buffer ? softib_socket_create(config) : ERR_PTR(-ENOMEM);

	if (IS_ERR(sock)) {
		kvfree(buffer);
		kfree(udp);
		return ERR_CAST(sock);
	}
	spin_lock_init(&udp->send_lock);
	spin_lock_init(&udp->receive_lock);
	INIT_LIST_HEAD(&udp->queue);
	INIT_DELAYED_WORK(&udp->ticker, udp_cable_tick);
	INIT_WORK(&udp->sender, run_sender);
	udp->reader.packet = got_packet;
	udp->reader.hello = got_hello;
	/* A hello must go first, because sending it sizes the writer. */
	udp->hello_wanted = true;
	udp->config = *config;
	udp->ops = ops;
	udp->cable = cable;
	udp->sock = sock;
	udp->writer.buffer = buffer;
	return udp;
}

void softib_udp_start(struct softib_udp *udp)
{
	struct udp_tunnel_sock_cfg tunnel = {
		.sk_user_data = udp,
		.encap_type = 1,
		.encap_rcv = udp_cable_receive,
	};

	mutex_lock(&sockets_lock);
	list_add(&udp->link, &sockets);
	mutex_unlock(&sockets_lock);

	spin_lock_irq(&udp->send_lock);
	udp->running = true;
	spin_unlock_irq(&udp->send_lock);

	setup_udp_tunnel_sock(udp->config.net, softib_tunnel_setup_arg(udp->sock), &tunnel);
	queue_delayed_work(softib_fabric_wq, &udp->ticker, 0);
}

/* Sends a last hello and closes the socket. The caller frees @udp after an RCU grace period. */
void softib_udp_close(struct softib_udp *udp)
{
	spin_lock_irq(&udp->send_lock);
	udp->running = false;
	spin_unlock_irq(&udp->send_lock);

	cancel_delayed_work_sync(&udp->ticker);
	cancel_work_sync(&udp->sender);
	send_hello(udp);
	udp_tunnel_sock_release(softib_tunnel_release_arg(udp->sock));
	/* No datagram is being received after this. */
	synchronize_net();
	softib_packet_free_list(&udp->queue);
	kvfree(udp->writer.buffer);

	/* This comes last, because a namespace that finds no socket in the list is freed. */
	mutex_lock(&sockets_lock);
	list_del(&udp->link);
	mutex_unlock(&sockets_lock);
}

/* Returns any one cable whose socket is in @net, or NULL. */
struct softib_cable *softib_udp_cable_in(const struct net *net)
{
	struct softib_cable *cable = NULL;
	struct softib_udp *udp;

	mutex_lock(&sockets_lock);
	list_for_each_entry(udp, &sockets, link)
		if (net_eq(udp->config.net, net))
			cable = udp->cable;
	mutex_unlock(&sockets_lock);
	return cable;
}

const struct softib_udp_config *softib_udp_config(const struct softib_udp *udp)
{
	return &udp->config;
}

/* Returns how many datagrams were truncated, made no sense, or came from a stranger. */
unsigned long softib_udp_dropped(const struct softib_udp *udp)
{
	return atomic_long_read(&udp->dropped);
}
