// SPDX-License-Identifier: GPL-2.0
/* The storage of a message: its first MAD in place, and the rest in a segment array. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "agent.h"

static_assert(sizeof(struct ib_rmpp_mad) == RMPP_MAD_BYTES);

static u32 header_bytes_of(const struct mad_message *message)
{
	return ib_get_mad_data_offset(message->msg.mad.mad_hdr.mgmt_class);
}

static u32 rest_bytes_of(size_t length)
{
	return length > RMPP_MAD_BYTES ? length - RMPP_MAD_BYTES : 0;
}

/* Returns where in the segment array a segment after the first lies. */
static u32 rest_offset(u32 header_bytes, u32 segment)
{
	return rmpp_segment_offset(header_bytes, segment) - RMPP_MAD_BYTES;
}

u32 mad_message_max_length(u32 header_bytes)
{
	/* The array also holds the padding of the last segment, which is less than a MAD. */
	return min_t(u32, READ_ONCE(mad_limits.max_message_kib) * SZ_1K + header_bytes,
		     SEGMENTS_MAX_BYTES);
}

static int copy_block_in(struct mad_message *message, u32 offset, struct iov_iter *from)
{
	u32 length = min_t(size_t, iov_iter_count(from), SEGMENTS_BLOCK_BYTES);
	void **slot, *block;

	while ((slot = segments_vacancy(&message->rest, offset, length))) {
		*slot = kzalloc(SEGMENTS_BLOCK_BYTES, GFP_KERNEL_ACCOUNT);
		if (!*slot)
			return -ENOMEM;
	}
	block = segments_span(&message->rest, offset, &length);
	return copy_from_iter_full(block, length, from) ? 0 : -EFAULT;
}

static int copy_in(struct mad_message *message, struct iov_iter *from)
{
	size_t length = iov_iter_count(from);
	u32 offset;
	int err;

	if (!copy_from_iter_full(&message->msg.mad, min_t(size_t, length, RMPP_MAD_BYTES), from))
		return -EFAULT;
	if (length > mad_message_max_length(header_bytes_of(message)))
		return -EMSGSIZE;
	message->msg.length = length;

	for (offset = 0; iov_iter_count(from); offset += SEGMENTS_BLOCK_BYTES) {
		err = fatal_signal_pending(current) ? -EINTR : copy_block_in(message, offset, from);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

struct softib_mad_msg *softib_mad_msg_create(struct iov_iter *from)
{
	struct mad_message *message = kzalloc(sizeof(*message), GFP_KERNEL_ACCOUNT);
	int err;

	if (!message)
		return ERR_PTR(-ENOMEM);

	err = copy_in(message, from);
	if (err) {
		softib_mad_msg_free(&message->msg);
		return ERR_PTR(err);
	}
	return &message->msg;
}
EXPORT_SYMBOL_GPL(softib_mad_msg_create);

int softib_mad_msg_copy(const struct softib_mad_msg *msg, struct iov_iter *to)
{
	size_t length = min_t(size_t, msg->length, iov_iter_count(to));
	u32 step = min_t(size_t, length, RMPP_MAD_BYTES);
	u32 offset, rest = rest_bytes_of(length);

	if (copy_to_iter(&msg->mad, step, to) != step)
		return -EFAULT;

	for (offset = 0; offset < rest; offset += step) {
		const void *block;

		step = rest - offset;
		block = segments_span(&to_mad_message(msg)->rest, offset, &step);
		if (copy_to_iter(block, step, to) != step)
			return -EFAULT;
		cond_resched();
	}
	return 0;
}
EXPORT_SYMBOL_GPL(softib_mad_msg_copy);

void softib_mad_msg_free(struct softib_mad_msg *msg)
{
	if (!msg)
		return;
	segments_release(&to_mad_message(msg)->rest, kfree);
	kfree(to_mad_message(msg));
}
EXPORT_SYMBOL_GPL(softib_mad_msg_free);

/* Makes a message of a received MAD, which may be the first segment of more. */
struct mad_message *mad_message_from_wire(const void *mad, const struct softib_mad_addr *addr)
{
	struct mad_message *message = kzalloc(sizeof(*message), GFP_KERNEL);

	if (!message)
		return NULL;
	message->msg.addr = *addr;
	message->msg.length = RMPP_MAD_BYTES;
	memcpy(&message->msg.mad, mad, RMPP_MAD_BYTES);
	return message;
}

/* Stores a segment after the first. New blocks are charged to @port, and added to @charged. */
int mad_message_store_segment(struct mad_message *message, u32 segment, const void *mad,
			      struct mad_port *port, size_t *charged)
{
	u32 header_bytes = header_bytes_of(message);
	u32 offset = rest_offset(header_bytes, segment);
	u32 length = rmpp_segment_bytes(header_bytes);
	void **slot;

	while ((slot = segments_vacancy(&message->rest, offset, length))) {
		if (!mad_port_charge(port, MAD_INBOUND, SEGMENTS_BLOCK_BYTES))
			return -ENOBUFS;
		*charged += SEGMENTS_BLOCK_BYTES;
		*slot = kzalloc(SEGMENTS_BLOCK_BYTES, GFP_KERNEL | __GFP_NOWARN);
		if (!*slot)
			return -ENOMEM;
	}
	segments_write(&message->rest, offset, mad + header_bytes, length);
	return 0;
}

/* Gives a reassembled message its length, which leaves out the sender's padding. */
void mad_message_set_length(struct mad_message *message, u32 length)
{
	message->msg.length = length;
	if (length < RMPP_MAD_BYTES)
		memset((u8 *)&message->msg.mad + length, 0, RMPP_MAD_BYTES - length);
}

/* Fills @mad with the message's headers and @segment's data, or no data for segment 0. */
void mad_message_load_segment(const struct mad_message *message, u32 segment, void *mad)
{
	u32 header_bytes = header_bytes_of(message);
	u32 room = rmpp_segment_bytes(header_bytes);
	u32 length = 0;

	if (segment == 1) {
		memcpy(mad, &message->msg.mad, RMPP_MAD_BYTES);
		return;
	}

	memcpy(mad, &message->msg.mad, header_bytes);
	if (segment) {
		u32 offset = rest_offset(header_bytes, segment);

		length = min(room, rest_bytes_of(message->msg.length) - offset);
		segments_read(&message->rest, offset, mad + header_bytes, length);
	}
	memset(mad + header_bytes + length, 0, room - length);
}
