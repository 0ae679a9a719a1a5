// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/module.h>
#include <rdma/ib_mad.h>

#include "port.h"

static int set_claimed(struct umad_port *port, bool claimed)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = claimed ? IB_PORT_SM : 0,
		.clr_port_cap_mask = claimed ? 0 : IB_PORT_SM,
	};
	int err;

	lockdep_assert_held(&port->lock);
	err = ib_modify_port(port->device, port->number, 0, &change);
	WRITE_ONCE(port->sm_claimed, claimed && !err);
	if (!port->sm_claimed)
		wake_up_interruptible(&port->sm_wait);
	return err;
}

static int try_claim(struct umad_port *port)
{
	int err;

	mutex_lock(&port->lock);
	err = umad_port_check_open(port);
	if (!err)
		err = port->sm_claimed ? -EAGAIN : set_claimed(port, true);
	mutex_unlock(&port->lock);
	return err;
}

static int issm_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of(inode);
	int err;

	while ((err = try_claim(port)) == -EAGAIN && !(filp->f_flags & O_NONBLOCK)) {
		err = wait_event_interruptible(port->sm_wait, !READ_ONCE(port->sm_claimed));
		if (err)
			break;
	}
	if (err)
		return err;

	filp->private_data = port;
	return nonseekable_open(inode, filp);
}

static int issm_release(struct inode *inode, struct file *filp)
{
	struct umad_port *port = filp->private_data;

	mutex_lock(&port->lock);
	umad_issm_revoke(port);
	mutex_unlock(&port->lock);
	return 0;
}

/* Ends the claim, if there is one, and wakes whoever waits to open. */
void umad_issm_revoke(struct umad_port *port)
{
	lockdep_assert_held(&port->lock);
	if (port->sm_claimed)
		set_claimed(port, false);
}

const struct file_operations umad_issm_fops = {
	.owner = THIS_MODULE,
	.open = issm_open,
	.release = issm_release,
};
