/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Locks nest in this order: a port's, a file's, an agent's in softib_mad, and
 * a read queue's. None is held across a copy from or to user space.
 */
#ifndef SOFTIB_UMAD_H
#define SOFTIB_UMAD_H

#include <linux/cdev.h>
#include <linux/poll.h>
#include <softib/mad.h>

/* umadN or issmN. An open file pins its node, and each node pins the port. */
struct umad_node {
	struct cdev cdev;
	struct device dev;
	struct umad_port *port;
	bool added;
};

struct umad_port {
	struct kref ref;
	u32 number;
	u32 device_index;		/* for trace events, which outlast the device */
	unsigned int index;		/* the N of the names */
	struct umad_node umad;
	struct umad_node issm;		/* not added where there is no QP0 */

	struct mutex lock;		/* guards all below */
	struct ib_device *device;	/* NULL once removed */
	struct list_head files;
	bool sm_claimed;
	wait_queue_head_t sm_wait;
};

/* A received message, or a send: first in progress, then perhaps returned as failed. */
struct umad_entry {
	struct list_head list;
	struct ib_user_mad_hdr hdr;
	struct softib_mad_msg *msg;	/* NULL for a send */
	struct ib_mad_hdr sent;		/* all that is returned of a send */
};

struct umad_queue {
	spinlock_t lock;		/* guards all below */
	struct list_head entries;
	size_t received_bytes;
	unsigned int sends;
	bool closed;
	wait_queue_head_t wait;
};

static inline struct umad_port *umad_port_of(const struct inode *inode)
{
	return container_of(inode->i_cdev, struct umad_node, cdev)->port;
}

/* Returns 0 if the calling process may open one of the port's nodes. */
static inline int umad_port_check_open(struct umad_port *port)
{
	lockdep_assert_held(&port->lock);
	if (!port->device)
		return -ENXIO;
	return rdma_dev_access_netns(port->device, current->nsproxy->net_ns) ? 0 : -EPERM;
}

/* queue.c */
void umad_queue_init(struct umad_queue *queue);
void umad_queue_close(struct umad_queue *queue);
struct umad_entry *umad_queue_new_entry(struct umad_queue *queue, struct softib_mad_msg *msg);
void umad_queue_free_entry(struct umad_queue *queue, struct umad_entry *entry);
void umad_queue_push(struct umad_queue *queue, struct umad_entry *entry);
struct umad_entry *umad_queue_pop(struct umad_queue *queue, bool block);
void umad_queue_unpop(struct umad_queue *queue, struct umad_entry *entry);
__poll_t umad_queue_events(struct umad_queue *queue);

/* file.c */
extern const struct file_operations umad_fops;

void umad_files_revoke(struct umad_port *port);

#endif /* SOFTIB_UMAD_H */
