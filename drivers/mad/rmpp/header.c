// SPDX-License-Identifier: GPL-2.0
#include "header.h"

struct rmpp_header rmpp_make_header(enum rmpp_type type, u32 segment, u32 length_or_window)
{
	return (struct rmpp_header){
		.version = RMPP_VERSION,
		.type = type,
		.flags = RMPP_ACTIVE,
		.segment = segment,
		.length = length_or_window,
	};
}

/* The packet that ends a transfer with @status: a STOP or an ABORT. */
struct rmpp_header rmpp_make_stop_abort(enum rmpp_status status)
{
	struct rmpp_header header;

	header = rmpp_make_header(status == RMPP_NO_RESOURCES ? RMPP_STOP : RMPP_ABORT, 0, 0);
	header.status = status;
	return header;
}

static enum rmpp_status check_data(const struct rmpp_header *header)
{
	bool says_first = header->flags & RMPP_FIRST;
	bool is_first = header->segment == 1;

	if (header->status != RMPP_OK)
		return RMPP_BAD_STATUS;
	if (!header->segment || says_first != is_first)
		return RMPP_BAD_SEGMENT;
	return RMPP_OK;
}

static enum rmpp_status check_ack(const struct rmpp_header *header)
{
	if (header->status != RMPP_OK)
		return RMPP_BAD_STATUS;
	return header->window < header->segment ? RMPP_WINDOW_TOO_SMALL : RMPP_OK;
}

/* Returns RMPP_OK, or the status of the ABORT that answers a packet wrong in any state. */
enum rmpp_status rmpp_check_header(const struct rmpp_header *header)
{
	if (header->version != RMPP_VERSION)
		return RMPP_BAD_VERSION;

	switch (header->type) {
	case RMPP_DATA:
		return check_data(header);
	case RMPP_ACK:
		return check_ack(header);
	case RMPP_STOP:
		return header->status == RMPP_NO_RESOURCES ? RMPP_OK : RMPP_BAD_STATUS;
	case RMPP_ABORT:
		if (header->status < RMPP_TOOK_TOO_LONG || header->status > RMPP_UNSPECIFIED)
			return RMPP_BAD_STATUS;
		return RMPP_OK;
	default:
		return RMPP_BAD_TYPE;
	}
}
