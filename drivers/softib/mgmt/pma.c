// SPDX-License-Identifier: GPL-2.0
/* The performance management agent. This file compiles in user space. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "mgmt/agents.h"

#define PMA_DATA_OFFSET		64
#define PMA_DATA_BYTES		192

enum pma_attribute {
	PMA_PORT_COUNTERS	= 0x0012,
	PMA_RCV_ERROR_DETAILS	= 0x0015,
	PMA_DISCARD_DETAILS	= 0x0016,
	PMA_PORT_COUNTERS_EXT	= 0x001d,
	PMA_XMIT_DATA_SL	= 0x0036,
	PMA_RCV_DATA_SL		= 0x0037,
};

#define CLASS_CAP_ALL_PORTS	BIT(8)
#define CLASS_CAP_EXTENDED	BIT(9)
#define CLASS_CAP_XMIT_WAIT	BIT(12)
#define CLASS_CAP_QP1_DROPPED	BIT(15)

#define COUNTERS_PORT_SELECT	IBA_FIELD(8, 8)
#define COUNTERS_SELECT		IBA_FIELD(16, 16)
#define COUNTERS_SELECT2	IBA_FIELD(144, 8)
#define COUNTERS_OF_SL(sl)	IBA_FIELD(32 + 32 * (sl), 32)
#define COUNTERS_ALL_PORTS	0xff

struct counter_field {
	u32 field;
	u8 select;	/* its bit in CounterSelect, which CounterSelect2 continues */
	u8 counter;
};

static const struct counter_field port_counters[] = {
	{ IBA_FIELD(32, 16), 0, SOFTIB_SYMBOL_ERRORS },
	{ IBA_FIELD(48, 8), 1, SOFTIB_LINK_RECOVERIES },
	{ IBA_FIELD(56, 8), 2, SOFTIB_LINK_DOWNED },
	{ IBA_FIELD(64, 16), 3, SOFTIB_RCV_ERRORS },
	{ IBA_FIELD(80, 16), 4, SOFTIB_REMOTE_PHYSICAL_ERRORS },
	{ IBA_FIELD(96, 16), 5, SOFTIB_RELAY_ERRORS },
	{ IBA_FIELD(112, 16), 6, SOFTIB_XMIT_DISCARDS },
	{ IBA_FIELD(128, 8), 7, SOFTIB_XMIT_CONSTRAINT_ERRORS },
	{ IBA_FIELD(136, 8), 8, SOFTIB_RCV_CONSTRAINT_ERRORS },
	{ IBA_FIELD(152, 4), 9, SOFTIB_INTEGRITY_ERRORS },
	{ IBA_FIELD(156, 4), 10, SOFTIB_EXCESSIVE_OVERRUNS },
	{ IBA_FIELD(160, 16), 17, SOFTIB_QP1_DROPPED },
	{ IBA_FIELD(176, 16), 11, SOFTIB_VL15_DROPPED },
	{ IBA_FIELD(192, 32), 12, SOFTIB_XMIT_WORDS },
	{ IBA_FIELD(224, 32), 13, SOFTIB_RCV_WORDS },
	{ IBA_FIELD(256, 32), 14, SOFTIB_XMIT_PACKETS },
	{ IBA_FIELD(288, 32), 15, SOFTIB_RCV_PACKETS },
	{ IBA_FIELD(320, 32), 16, SOFTIB_XMIT_WAIT },
	{}
};

static const struct counter_field rcv_error_details[] = {
	{ IBA_FIELD(32, 16), 0, SOFTIB_PHYSICAL_ERRORS },
	{ IBA_FIELD(48, 16), 1, SOFTIB_MALFORMED_PACKETS },
	{ IBA_FIELD(64, 16), 2, SOFTIB_BUFFER_OVERRUNS },
	{ IBA_FIELD(80, 16), 3, SOFTIB_DLID_MAPPING_ERRORS },
	{ IBA_FIELD(96, 16), 4, SOFTIB_VL_MAPPING_ERRORS },
	{ IBA_FIELD(112, 16), 5, SOFTIB_LOOPING_ERRORS },
	{}
};

static const struct counter_field discard_details[] = {
	{ IBA_FIELD(32, 16), 0, SOFTIB_INACTIVE_DISCARDS },
	{ IBA_FIELD(48, 16), 1, SOFTIB_MTU_DISCARDS },
	{ IBA_FIELD(64, 16), 2, SOFTIB_LIFETIME_DISCARDS },
	{ IBA_FIELD(80, 16), 3, SOFTIB_HOQ_DISCARDS },
	{}
};

static const struct counter_field extended_counters[] = {
	{ IBA_FIELD(64, 64), 0, SOFTIB_XMIT_WORDS },
	{ IBA_FIELD(128, 64), 1, SOFTIB_RCV_WORDS },
	{ IBA_FIELD(192, 64), 2, SOFTIB_XMIT_PACKETS },
	{ IBA_FIELD(256, 64), 3, SOFTIB_RCV_PACKETS },
	{ IBA_FIELD(320, 64), 4, SOFTIB_XMIT_UNICAST },
	{ IBA_FIELD(384, 64), 5, SOFTIB_RCV_UNICAST },
	{ IBA_FIELD(448, 64), 6, SOFTIB_XMIT_MULTICAST },
	{ IBA_FIELD(512, 64), 7, SOFTIB_RCV_MULTICAST },
	{}
};

/* A sum stops at its field's limit. */
static void add_to_field(u8 *data, u32 field, u64 value)
{
	const u64 sum = iba_get(data, field);

	iba_set(data, field, sum + min(value, iba_field_max(field) - sum));
}

static void add_sls(struct softib_port *port, enum softib_direction direction, u32 reset, u8 *data)
{
	unsigned int sl;

	for (sl = 0; sl < SOFTIB_SLS; sl++)
		add_to_field(data, COUNTERS_OF_SL(sl),
			     softib_sl_words(&port->counters, direction, sl, reset & BIT(sl)));
}

static int add_port(struct softib_port *port, const struct counter_field *f, u32 reset, u8 *data)
{
	for (; f->field; f++) {
		if (reset & BIT(f->select) && softib_counter_set(&port->counters, f->counter, 0))
			return -ENOMEM;
		add_to_field(data, f->field, softib_counter_read(&port->counters, f->counter));
	}
	return 0;
}

/* Answers for one port or for the sum of all. @fields is NULL for the attributes by SL. */
static enum softib_mad_status pma_counters(struct softib_port *in,
					   const struct counter_field *fields, bool set, u8 *mad)
{
	const bool sent = iba_get(mad, MADH_ATTRIBUTE) == PMA_XMIT_DATA_SL;
	u8 *data = mad + PMA_DATA_OFFSET;
	u8 number = iba_get(data, COUNTERS_PORT_SELECT);
	u32 select = iba_get(data, COUNTERS_SELECT) | iba_get(data, COUNTERS_SELECT2) << 16;
	struct softib_node *node = in->node;
	struct softib_port *port, *last;

	if (number == COUNTERS_ALL_PORTS) {
		port = softib_node_port(node, 1);
		last = softib_node_port(node, softib_node_port_count(node));
	} else {
		port = number ? softib_node_port(node, number) : softib_end_port(in);
		last = port;
	}
	if (!port)
		return SOFTIB_STATUS_INVALID;

	memset(data, 0, PMA_DATA_BYTES);
	iba_set(data, COUNTERS_PORT_SELECT, number);
	iba_set(data, COUNTERS_SELECT, select);
	for (; port <= last; port++) {
		if (!fields)
			add_sls(port, sent ? SOFTIB_XMIT : SOFTIB_RCV, set ? select : 0, data);
		else if (add_port(port, fields, set ? select : 0, data))
			return SOFTIB_STATUS_BUSY;
	}
	return SOFTIB_STATUS_OK;
}

static enum softib_mad_status class_port_info(bool set, u8 *data)
{
	if (set)
		return SOFTIB_STATUS_UNSUPPORTED;
	memset(data, 0, PMA_DATA_BYTES);
	iba_set(data, CLASS_BASE_VERSION, MADH_VERSION_1);
	iba_set(data, CLASS_VERSION, MADH_VERSION_1);
	iba_set(data, CLASS_CAPABILITIES,
		CLASS_CAP_ALL_PORTS | CLASS_CAP_EXTENDED | CLASS_CAP_XMIT_WAIT |
		CLASS_CAP_QP1_DROPPED);
	iba_set(data, CLASS_RESPONSE_TIME, SOFTIB_RESPONSE_TIME);
	return SOFTIB_STATUS_OK;
}

/* Answers a Get or a Set that came by port @in, in place. */
enum softib_mad_result softib_pma(struct softib_port *in, u8 *mad)
{
	bool set = iba_get(mad, MADH_METHOD) == SOFTIB_METHOD_SET;

	if (!softib_mad_is_get_or_set(mad))
		return SOFTIB_MAD_IGNORED;
	if (!softib_mad_is_version_1(mad))
		return softib_mad_answer(mad, SOFTIB_STATUS_BAD_VERSION);

	switch (iba_get(mad, MADH_ATTRIBUTE)) {
	case SOFTIB_ATTR_CLASS_PORT_INFO:
		return softib_mad_answer(mad, class_port_info(set, mad + PMA_DATA_OFFSET));
	case PMA_PORT_COUNTERS:
		return softib_mad_answer(mad, pma_counters(in, port_counters, set, mad));
	case PMA_RCV_ERROR_DETAILS:
		return softib_mad_answer(mad, pma_counters(in, rcv_error_details, set, mad));
	case PMA_DISCARD_DETAILS:
		return softib_mad_answer(mad, pma_counters(in, discard_details, set, mad));
	case PMA_PORT_COUNTERS_EXT:
		return softib_mad_answer(mad, pma_counters(in, extended_counters, set, mad));
	case PMA_XMIT_DATA_SL:
	case PMA_RCV_DATA_SL:
		return softib_mad_answer(mad, pma_counters(in, NULL, set, mad));
	default:
		return softib_mad_answer(mad, SOFTIB_STATUS_UNSUPPORTED);
	}
}
