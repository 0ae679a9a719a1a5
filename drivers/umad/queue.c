// SPDX-License-Identifier: GPL-2.0
/* What an open umadN has waiting to be read, and the bounds on that. */
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "umad.h"

/* What a received message takes from the slab besides its length. */
#define ENTRY_BYTES	384
/* The most sends in progress or failed and unread. Beyond that, writes are refused. */
#define MAX_SENDS	65536

static unsigned int queue_kib = SZ_64M / SZ_1K;
module_param(queue_kib, uint, 0644);
MODULE_PARM_DESC(queue_kib, "Unread data at which an open file refuses more (default 65536)");

void umad_queue_init(struct umad_queue *queue)
{
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->entries);
	init_waitqueue_head(&queue->wait);
}

/* Discards everything, now and later, and fails every reader. */
void umad_queue_close(struct umad_queue *queue)
{
	struct umad_entry *entry, *next;
	LIST_HEAD(unread);

	spin_lock(&queue->lock);
	queue->closed = true;
	list_splice_init(&queue->entries, &unread);
	spin_unlock(&queue->lock);
	wake_up_interruptible_all(&queue->wait);

	list_for_each_entry_safe(entry, next, &unread, list) {
		umad_queue_free_entry(queue, entry);
		cond_resched();
	}
}

static size_t bytes_of(const struct softib_mad_msg *msg)
{
	return ENTRY_BYTES + msg->length;
}

/*
 * Returns an entry that owns the received @msg, or with NULL an entry for a send;
 * or an ERR_PTR(). Only what is queued already counts against the limit, so a
 * reader that keeps up can get a message of any size.
 */
struct umad_entry *umad_queue_new_entry(struct umad_queue *queue, struct softib_mad_msg *msg)
{
	struct umad_entry *entry = kzalloc(sizeof(*entry), msg ? GFP_KERNEL : GFP_KERNEL_ACCOUNT);
	bool full = false;

	if (!entry)
		return ERR_PTR(-ENOMEM);
	entry->msg = msg;

	spin_lock(&queue->lock);
	if (msg && queue->received_bytes / SZ_1K <= READ_ONCE(queue_kib))
		queue->received_bytes += bytes_of(msg);
	else if (!msg && queue->sends < MAX_SENDS)
		queue->sends++;
	else
		full = true;
	spin_unlock(&queue->lock);
	if (!full)
		return entry;
	kfree(entry);
	return ERR_PTR(-ENOBUFS);
}

void umad_queue_free_entry(struct umad_queue *queue, struct umad_entry *entry)
{
	spin_lock(&queue->lock);
	if (entry->msg)
		queue->received_bytes -= bytes_of(entry->msg);
	else
		queue->sends--;
	spin_unlock(&queue->lock);

	softib_mad_msg_free(entry->msg);
	kfree(entry);
}

static void queue_insert(struct umad_queue *queue, struct umad_entry *entry, bool first)
{
	bool closed;

	spin_lock(&queue->lock);
	closed = queue->closed;
	if (!closed)
		list_add(&entry->list, first ? &queue->entries : queue->entries.prev);
	spin_unlock(&queue->lock);

	if (closed)
		umad_queue_free_entry(queue, entry);
	else
		wake_up_interruptible_poll(&queue->wait, EPOLLIN | EPOLLRDNORM);
}

void umad_queue_push(struct umad_queue *queue, struct umad_entry *entry)
{
	queue_insert(queue, entry, false);
}

/* Makes an entry that could not be read the next one again. */
void umad_queue_unpop(struct umad_queue *queue, struct umad_entry *entry)
{
	queue_insert(queue, entry, true);
}

static struct umad_entry *try_pop(struct umad_queue *queue)
{
	struct umad_entry *entry;

	spin_lock(&queue->lock);
	entry = list_first_entry_or_null(&queue->entries, struct umad_entry, list);
	if (entry)
		list_del(&entry->list);
	else if (queue->closed)
		entry = ERR_PTR(-EIO);
	spin_unlock(&queue->lock);
	return entry;
}

/* Returns the oldest entry, or an ERR_PTR(). */
struct umad_entry *umad_queue_pop(struct umad_queue *queue, bool block)
{
	struct umad_entry *entry;
	int err;

	if (!block) {
		entry = try_pop(queue);
		return entry ? entry : ERR_PTR(-EAGAIN);
	}

	err = wait_event_interruptible(queue->wait, (entry = try_pop(queue)));
	return err ? ERR_PTR(err) : entry;
}

__poll_t umad_queue_events(struct umad_queue *queue)
{
	__poll_t events = EPOLLOUT | EPOLLWRNORM;

	spin_lock(&queue->lock);
	if (queue->closed)
		events = EPOLLERR;
	else if (!list_empty(&queue->entries))
		events |= EPOLLIN | EPOLLRDNORM;
	spin_unlock(&queue->lock);
	return events;
}
