// SPDX-License-Identifier: GPL-2.0

#include <linux/kernel.h>
#include <linux/string.h>

#include "fabric/node.h"
#include "mgmt/agent.h"

#define PMA_DATA_OFFSET		64
#define PMA_DATA_BYTES		192

enum pma_attribute {
	PMA_CLASS_PORT_INFO	= 0x0001,
	PMA_PORT_COUNTERS	= 0x0012,
	PMA_RCV_ERROR_DETAILS	= 0x0015,
	PMA_DISCARD_DETAILS	= 0x0016,
	PMA_PORT_COUNTERS_EXT	= 0x001d,
};

#define CLASS_BASE_VERSION	IBA_FIELD(0, 8)
#define CLASS_VERSION		IBA_FIELD(8, 8)
#define CLASS_CAPABILITIES	IBA_FIELD(16, 16)
#define CLASS_RESPONSE_TIME	IBA_FIELD(59, 5)
#define CLASS_CAP_ALL_PORTS	BIT(8)
#define CLASS_CAP_EXTENDED	BIT(9)
#define CLASS_CAP_XMIT_WAIT	BIT(12)
#define CLASS_CAP_QP1_DROPPED	BIT(15)

#define COUNTERS_PORT_SELECT	IBA_FIELD(8, 8)
#define COUNTERS_SELECT		IBA_FIELD(16, 16)
#define COUNTERS_SELECT2	IBA_FIELD(144, 8)
#define COUNTERS_ALL_PORTS	0xff

struct counter_field {
	u32 field;
	/* Its bit in CounterSelect, which CounterSelect2 continues */
	u8 select;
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

/* Adds a port to the sums in @data, which stop at their fields' limits. */
static void add_port(struct softib_port *port, const struct counter_field *f, u32 reset, u8 *data)
{
	for (; f->field; f++) {
		u64 sum = iba_get(data, f->field), room = iba_field_max(f->field) - sum, value;

		if (reset & BIT(f->select))
			softib_counter_set(&port->counters, f->counter, 0);
		value = softib_counter_read(&port->counters, f->counter);
		iba_set(data, f->field, sum + min(value, room));
	}
}

static enum softib_mad_status pma_counters(struct softib_port *in,
					   const struct counter_field *fields, bool set, u8 *data)
{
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
	for (; port <= last; port++)
		add_port(port, fields, set ? select : 0, data);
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
	u8 *data = mad + PMA_DATA_OFFSET;

	if (!softib_mad_is_get_or_set(mad))
		return SOFTIB_MAD_IGNORED;
	if (!softib_mad_is_version_1(mad))
		return softib_mad_answer(mad, SOFTIB_STATUS_BAD_VERSION);

	switch (iba_get(mad, MADH_ATTRIBUTE)) {
	case PMA_CLASS_PORT_INFO:
		return softib_mad_answer(mad, class_port_info(set, data));
	case PMA_PORT_COUNTERS:
		return softib_mad_answer(mad, pma_counters(in, port_counters, set, data));
	case PMA_RCV_ERROR_DETAILS:
		return softib_mad_answer(mad, pma_counters(in, rcv_error_details, set, data));
	case PMA_DISCARD_DETAILS:
		return softib_mad_answer(mad, pma_counters(in, discard_details, set, data));
	case PMA_PORT_COUNTERS_EXT:
		return softib_mad_answer(mad, pma_counters(in, extended_counters, set, data));
	default:
		return softib_mad_answer(mad, SOFTIB_STATUS_UNSUPPORTED);
	}
}
