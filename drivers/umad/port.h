/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTIB_UMAD_PORT_H
#define SOFTIB_UMAD_PORT_H

#include <linux/cdev.h>
#include <linux/device.h>
#include <linux/kref.h>
#include <rdma/ib_verbs.h>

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
	unsigned int index;		/* the N of the names */
	struct umad_node umad;
	struct umad_node issm;		/* not added where there is no QP0 */

	struct mutex lock;		/* guards all below; taken before a file's lock */
	struct ib_device *device;	/* NULL once removed */
	struct list_head files;
	bool sm_claimed;
	wait_queue_head_t sm_wait;
};

static inline struct umad_port *umad_port_of(const struct inode *inode)
{
	return container_of(inode->i_cdev, struct umad_node, cdev)->port;
}

/* Whether the calling process may open one of the port's nodes. */
static inline int umad_port_check_open(struct umad_port *port)
{
	lockdep_assert_held(&port->lock);
	if (!port->device)
		return -ENXIO;
	return rdma_dev_access_netns(port->device, current->nsproxy->net_ns) ? 0 : -EPERM;
}

/* file.c */
extern const struct file_operations umad_fops;

void umad_files_revoke(struct umad_port *port);

/* issm.c */
extern const struct file_operations umad_issm_fops;

void umad_issm_revoke(struct umad_port *port);

#endif /* SOFTIB_UMAD_PORT_H */
