// SPDX-License-Identifier: GPL-2.0
/* The memory of packets, and the workqueue that moves those which had to wait. */
#include <linux/list.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <softib/compat.h>

#include "link/packet.h"

/* kmalloc() would round a full-sized packet up to twice its size. */
#define LARGEST_KMALLOC	4096

static struct kmem_cache *large_packets;
struct workqueue_struct *softib_fabric_wq;

int softib_link_init(void)
{
	size_t size = sizeof(struct softib_packet) + SOFTIB_MAX_WIRE_BYTES;

	large_packets = kmem_cache_create("softib_packet", size, 0, SLAB_HWCACHE_ALIGN, NULL);
	if (!large_packets)
		return -ENOMEM;
	softib_fabric_wq = alloc_workqueue("softib_fabric", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (softib_fabric_wq)
		return 0;
	kmem_cache_destroy(large_packets);
	return -ENOMEM;
}

void softib_link_exit(void)
{
	destroy_workqueue(softib_fabric_wq);
	kmem_cache_destroy(large_packets);
}

static struct softib_packet *alloc_buffer(u32 bytes, gfp_t gfp)
{
	size_t size = sizeof(struct softib_packet) + bytes;
	bool large = size > LARGEST_KMALLOC;
	struct softib_packet *packet;

	/* A failed allocation is only a lost packet, and deserves no warning. */
	gfp |= __GFP_NOWARN;
	packet = large ? kmem_cache_alloc(large_packets, gfp) : kmalloc(size, gfp);
	if (!packet)
		return NULL;
	packet->large = large;
	packet->wire = NULL;
	packet->undecoded = false;
	packet->hops = 0;
	packet->flow = NULL;
	return packet;
}

/* The caller fills in the headers and the payload. */
struct softib_packet *softib_packet_alloc(u32 payload_len, gfp_t gfp)
{
	struct softib_packet *packet;

	if (WARN_ON_ONCE(payload_len > SOFTIB_MAX_MTU))
		return NULL;
	packet = alloc_buffer(SOFTIB_MAX_HEAD_BYTES + payload_len + SOFTIB_MAX_TAIL_BYTES, gfp);
	if (packet)
		packet->payload = packet->buffer + SOFTIB_MAX_HEAD_BYTES;
	return packet;
}

/* Copies a decoded packet. */
struct softib_packet *softib_packet_clone(const struct softib_packet *packet, gfp_t gfp)
{
	struct softib_packet *clone = softib_packet_alloc(packet->hdr.payload_len, gfp);

	if (!clone)
		return NULL;
	clone->hdr = packet->hdr;
	clone->hops = packet->hops;
	memcpy(clone->payload, packet->payload, packet->hdr.payload_len);
	return clone;
}

/* Copies wire bytes into a packet that is yet to be decoded. Does not sleep. */
struct softib_packet *softib_packet_from_wire(const u8 *wire, u32 len, u8 hops)
{
	struct softib_packet *packet;

	if (WARN_ON_ONCE(len > SOFTIB_MAX_WIRE_BYTES))
		return NULL;
	packet = alloc_buffer(len, GFP_ATOMIC);
	if (!packet)
		return NULL;
	/* A drop before decoding reports these LIDs. */
	packet->hdr.slid = 0;
	packet->hdr.dlid = 0;
	packet->wire = memcpy(packet->buffer, wire, len);
	packet->wire_len = len;
	packet->undecoded = true;
	packet->hops = hops;
	return packet;
}

void softib_packet_free(struct softib_packet *packet)
{
	if (packet && packet->large)
		kmem_cache_free(large_packets, packet);
	else
		kfree(packet);
}

void softib_packet_free_list(struct list_head *packets)
{
	struct softib_packet *packet, *next;

	list_for_each_entry_safe(packet, next, packets, link)
		softib_packet_free(packet);
	INIT_LIST_HEAD(packets);
}

/* Sets packet->wire, unless it is set. A received packet's headers must not have grown since. */
void softib_packet_encode(struct softib_packet *packet)
{
	if (packet->wire)
		return;
	packet->wire = packet->payload - softib_head_bytes(&packet->hdr);
	packet->wire_len = softib_wire_encode(&packet->hdr, packet->wire);
}

/* Checks the packet's bytes and decodes its headers, unless those are known to be right. */
int softib_packet_decode(struct softib_packet *packet)
{
	int err;

	if (!packet->undecoded)
		return 0;
	err = softib_wire_decode(&packet->hdr, packet->wire, packet->wire_len);
	if (err)
		return err;
	packet->payload = packet->wire + softib_head_bytes(&packet->hdr);
	packet->undecoded = false;
	return 0;
}
