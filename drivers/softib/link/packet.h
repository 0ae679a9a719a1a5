/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A packet in the fabric. It travels decoded, and is encoded in place only where its bytes matter:
 * for a fault, a capture or a UDP socket.
 */
#ifndef SOFTIB_LINK_PACKET_H
#define SOFTIB_LINK_PACKET_H

#include <linux/ktime.h>
#include <linux/types.h>

#include "proto/packet.h"

/**
 * struct softib_packet - headers and payload, in one allocation
 * @link: for the use of the packet's current owner
 * @hdr: the decoded headers
 * @payload: hdr.payload_len bytes
 * @wire: the encoded packet, or NULL
 * @wire_len: its length
 * @hops: switches passed, which bounds a forwarding loop
 * @large: allocated from the cache of full-sized packets
 * @for_end_port: needs no more forwarding, only delivery
 * @in_vl: in a paced switch, the VL by which the packet came
 * @followers: in a paced switch, the packets that came by the same port after this one
 * @flow: on a paced fabric, the sender's queue, until the packet has left its first port
 * @at: the port that has just received the packet
 * @due: when a cable that holds the packet back lets it go
 * @buffer: where @payload and @wire point
 */
struct softib_packet {
	struct list_head link;
	struct softib_hdr hdr;
	u8 *payload;
	u8 *wire;
	u16 wire_len;
	u8 hops;
	bool large;
	bool for_end_port;
	u8 in_vl;
	struct list_head followers;
	struct softib_flow *flow;
	union {
		struct softib_port *at;
		ktime_t due;
	};
	u8 buffer[];
};

/* Sends the packets of delayed and UDP cables, and traps. It is safe during reclaim. */
extern struct workqueue_struct *softib_fabric_wq;

int softib_link_init(void);
void softib_link_exit(void);

struct softib_packet *softib_packet_alloc(u32 payload_len, gfp_t gfp);
struct softib_packet *softib_packet_clone(const struct softib_packet *packet, gfp_t gfp);
struct softib_packet *softib_packet_from_wire(const u8 *wire, u32 len, u8 hops);
void softib_packet_free(struct softib_packet *packet);
void softib_packet_free_list(struct list_head *packets);

void softib_packet_encode(struct softib_packet *packet);
int softib_packet_decode(struct softib_packet *packet);

#endif /* SOFTIB_LINK_PACKET_H */
