/* SPDX-License-Identifier: GPL-2.0 */
/* The headers of an InfiniBand packet, decoded into host order. */
#ifndef SOFTIB_PROTO_HEADER_H
#define SOFTIB_PROTO_HEADER_H

#include <linux/types.h>

#define SOFTIB_LRH_BYTES	8
#define SOFTIB_GRH_BYTES	40
#define SOFTIB_BTH_BYTES	12
#define SOFTIB_ICRC_BYTES	4
#define SOFTIB_VCRC_BYTES	2
#define SOFTIB_GID_BYTES	16
#define SOFTIB_MAX_MTU		4096

#define SOFTIB_VL_MANAGEMENT	15
#define SOFTIB_LID_MULTICAST	0xc000
#define SOFTIB_LID_PERMISSIVE	0xffff
#define SOFTIB_QPN_SMI		0
#define SOFTIB_QPN_GSI		1
#define SOFTIB_QPN_MULTICAST	0xffffff

struct softib_grh {
	u32 flow_label;
	u8 traffic_class;
	u8 hop_limit;
	u8 sgid[SOFTIB_GID_BYTES];
	u8 dgid[SOFTIB_GID_BYTES];
};

/*
 * The opcode decides which extension headers are present, and the fields of
 * the others mean nothing. On the direct path one such structure stands for
 * a run of packets, so that payload_len may exceed the MTU.
 */
struct softib_hdr {
	/* LRH */
	u16 dlid;
	u16 slid;
	u8 sl;
	u8 vl;
	bool has_grh;

	/* BTH */
	u8 opcode;
	bool solicited;
	bool ack_req;
	bool migrated;
	bool fecn;
	bool becn;
	u16 pkey;
	u32 dest_qpn;
	u32 psn;

	/* Without padding */
	u32 payload_len;

	/* DETH */
	u32 qkey;
	u32 src_qpn;

	/* FETH */
	u8 flush_level;
	u8 flush_placement;

	/* RETH and AtomicETH */
	u64 va;
	u32 rkey;
	u32 dma_len;
	u64 swap_add;
	u64 compare;

	/* AETH and AtomicAckETH */
	u8 syndrome;
	u32 msn;
	u64 original;

	/* ImmDt and IETH */
	__be32 imm;
	u32 invalidate_rkey;

	struct softib_grh grh;

	/* Not on the wire: the data rate to which the sender must keep, or 0 */
	u32 static_mbps;
	/* Nor this: the sending HCA computed the IP checksums, so that nobody need verify them */
	bool ip_checksum_ok;
};

#endif /* SOFTIB_PROTO_HEADER_H */
