/* SPDX-License-Identifier: GPL-2.0 */
/* What each BTH opcode means, and which headers follow it. */
#ifndef SOFTIB_PROTO_OPCODE_H
#define SOFTIB_PROTO_OPCODE_H

#include <linux/bits.h>
#include <linux/types.h>

#include "proto/header.h"

/* An opcode is a service ORed with an operation. */
enum softib_service {
	SOFTIB_RC = 0x00,
	SOFTIB_UC = 0x20,
	SOFTIB_UD = 0x60,
};

#define SOFTIB_SERVICE_MASK	0xe0
#define SOFTIB_SERVICE_SHIFT	5

/* The congestion notification packet belongs to no service. Its payload is reserved. */
#define SOFTIB_CNP		0x80
#define SOFTIB_CNP_BYTES	16

enum softib_operation {
	SOFTIB_SEND_FIRST		= 0x00,
	SOFTIB_SEND_MIDDLE		= 0x01,
	SOFTIB_SEND_LAST		= 0x02,
	SOFTIB_SEND_LAST_IMM		= 0x03,
	SOFTIB_SEND_ONLY		= 0x04,
	SOFTIB_SEND_ONLY_IMM		= 0x05,
	SOFTIB_WRITE_FIRST		= 0x06,
	SOFTIB_WRITE_MIDDLE		= 0x07,
	SOFTIB_WRITE_LAST		= 0x08,
	SOFTIB_WRITE_LAST_IMM		= 0x09,
	SOFTIB_WRITE_ONLY		= 0x0a,
	SOFTIB_WRITE_ONLY_IMM		= 0x0b,
	SOFTIB_READ_REQUEST		= 0x0c,
	SOFTIB_READ_RESPONSE_FIRST	= 0x0d,
	SOFTIB_READ_RESPONSE_MIDDLE	= 0x0e,
	SOFTIB_READ_RESPONSE_LAST	= 0x0f,
	SOFTIB_READ_RESPONSE_ONLY	= 0x10,
	SOFTIB_ACKNOWLEDGE		= 0x11,
	SOFTIB_ATOMIC_ACKNOWLEDGE	= 0x12,
	SOFTIB_COMPARE_SWAP		= 0x13,
	SOFTIB_FETCH_ADD		= 0x14,
	SOFTIB_SEND_LAST_INV		= 0x16,
	SOFTIB_SEND_ONLY_INV		= 0x17,
	SOFTIB_FLUSH			= 0x1c,
	SOFTIB_ATOMIC_WRITE		= 0x1d,
};

/* Extension headers, in wire order, and the payload */
#define SOFTIB_HAS_DETH		BIT(0)
#define SOFTIB_HAS_RETH		BIT(1)
#define SOFTIB_HAS_ATOMIC_ETH	BIT(2)
#define SOFTIB_HAS_AETH		BIT(3)
#define SOFTIB_HAS_ATOMIC_ACK	BIT(4)
#define SOFTIB_HAS_IMM		BIT(5)
#define SOFTIB_HAS_IETH		BIT(6)
#define SOFTIB_HAS_PAYLOAD	BIT(7)
/* The packet's place in its message */
#define SOFTIB_IS_FIRST		BIT(8)
#define SOFTIB_IS_LAST		BIT(9)
/* The kind of message: exactly one of these */
#define SOFTIB_IS_SEND		BIT(10)
#define SOFTIB_IS_WRITE		BIT(11)
#define SOFTIB_IS_READ		BIT(12)
#define SOFTIB_IS_ATOMIC	BIT(13)
#define SOFTIB_IS_ATOMIC_WRITE	BIT(14)
#define SOFTIB_IS_RESPONSE	BIT(15)

#define SOFTIB_DETH_BYTES	8
#define SOFTIB_FETH_BYTES	4
#define SOFTIB_RETH_BYTES	16
#define SOFTIB_ATOMIC_ETH_BYTES	28
#define SOFTIB_AETH_BYTES	4
#define SOFTIB_ATOMIC_ACK_BYTES	8
#define SOFTIB_IMM_BYTES	4
#define SOFTIB_IETH_BYTES	4

struct softib_opcode_info {
	u16 flags;
	u8 extension_bytes;
};

extern const struct softib_opcode_info softib_opcodes[256];

/* Zero for an opcode that softib does not know. */
static inline u16 softib_opcode_flags(u8 opcode)
{
	return softib_opcodes[opcode].flags;
}

/* What one packet takes besides payload and padding, from LRH to ICRC. */
static inline u32 softib_hdr_overhead(const struct softib_hdr *hdr)
{
	return SOFTIB_LRH_BYTES + (hdr->has_grh ? SOFTIB_GRH_BYTES : 0) + SOFTIB_BTH_BYTES +
	       softib_opcodes[hdr->opcode].extension_bytes + SOFTIB_ICRC_BYTES;
}

u8 softib_opcode_slice(u8 opcode, bool first, bool last);

#endif /* SOFTIB_PROTO_OPCODE_H */
