// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "agent.h"
#include "port.h"

struct umad_file {
	struct umad_port *port;
	struct list_head entry;		/* on the port's list */
	struct umad_queue queue;
	struct umad_agents agents;
};

static ssize_t read_failed_send(const struct umad_entry *entry, size_t header_bytes,
				char __user *buf, size_t count)
{
	if (count < header_bytes + sizeof(entry->sent))
		return -EINVAL;
	if (copy_to_user(buf, &entry->hdr, header_bytes) ||
	    copy_to_user(buf + header_bytes, &entry->sent, sizeof(entry->sent)))
		return -EFAULT;
	return header_bytes + sizeof(entry->sent);
}

/* A buffer that holds only one MAD gets the first, ENOSPC, and the length that it needs. */
static ssize_t read_received(struct umad_entry *entry, size_t header_bytes, char __user *buf,
			     size_t count)
{
	const struct softib_mad_msg *msg = entry->msg;
	size_t room = count - header_bytes;
	struct iovec iov = {
		.iov_base = buf + header_bytes,
		.iov_len = room < msg->length ? sizeof(msg->mad) : msg->length,
	};
	struct iov_iter to;

	if (room < iov.iov_len)
		return -EINVAL;

	entry->hdr.length = header_bytes + msg->length;
	iov_iter_init(&to, ITER_DEST, &iov, 1, iov.iov_len);
	if (copy_to_user(buf, &entry->hdr, header_bytes) || softib_mad_msg_copy(msg, &to))
		return -EFAULT;
	return room < msg->length ? -ENOSPC : (ssize_t)entry->hdr.length;
}

static ssize_t umad_read(struct file *filp, char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	struct umad_entry *entry;
	size_t header_bytes;
	ssize_t ret;

	if (count < umad_header_bytes(&file->agents))
		return -EINVAL;

	entry = umad_queue_pop(&file->queue, !(filp->f_flags & O_NONBLOCK));
	if (IS_ERR(entry))
		return PTR_ERR(entry);

	/* The first agent may have come, and chosen the layout, while we slept. */
	header_bytes = umad_header_bytes(&file->agents);
	if (count < header_bytes)
		ret = -EINVAL;
	else if (entry->msg)
		ret = read_received(entry, header_bytes, buf, count);
	else
		ret = read_failed_send(entry, header_bytes, buf, count);

	if (ret < 0)
		umad_queue_unpop(&file->queue, entry);
	else
		umad_queue_free_entry(&file->queue, entry);
	return ret;
}

static struct softib_mad_msg *message_from_user(const char __user *buf, size_t count)
{
	struct iovec iov = { .iov_base = (char __user *)buf, .iov_len = count };
	struct iov_iter from;

	iov_iter_init(&from, ITER_SOURCE, &iov, 1, count);
	return softib_mad_msg_create(&from);
}

static ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	size_t header_bytes = umad_header_bytes(&file->agents);
	struct ib_user_mad_hdr hdr = {};
	struct softib_mad_msg *msg;
	int err;

	if (count < header_bytes + IB_MGMT_RMPP_HDR)
		return -EINVAL;
	if (copy_from_user(&hdr, buf, header_bytes))
		return -EFAULT;
	if (hdr.id >= UMAD_MAX_AGENTS)
		return -EINVAL;

	msg = message_from_user(buf + header_bytes, count - header_bytes);
	if (IS_ERR(msg))
		return PTR_ERR(msg);

	err = umad_agents_send(&file->agents, &hdr, msg);
	if (err) {
		softib_mad_msg_free(msg);
		return err;
	}
	return count;
}

static __poll_t umad_poll(struct file *filp, struct poll_table_struct *table)
{
	struct umad_file *file = filp->private_data;

	poll_wait(filp, &file->queue.wait, table);
	return umad_queue_events(&file->queue);
}

static long umad_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct umad_file *file = filp->private_data;

	return umad_ioctl(&file->agents, cmd, (void __user *)arg);
}

static int umad_open(struct inode *inode, struct file *filp)
{
	struct umad_file *file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	struct umad_port *port = umad_port_of(inode);
	int err;

	if (!file)
		return -ENOMEM;
	file->port = port;
	umad_queue_init(&file->queue);

	mutex_lock(&port->lock);
	err = umad_port_check_open(port);
	if (!err) {
		umad_agents_init(&file->agents, port->device, port->number, &file->queue);
		list_add(&file->entry, &port->files);
	}
	mutex_unlock(&port->lock);

	if (err) {
		kfree(file);
		return err;
	}
	filp->private_data = file;
	return stream_open(inode, filp);
}

static void file_revoke(struct umad_file *file)
{
	umad_queue_close(&file->queue);
	umad_agents_close(&file->agents);
}

static int umad_release(struct inode *inode, struct file *filp)
{
	struct umad_file *file = filp->private_data;

	/* The file stays listed meanwhile, so that removal of the device waits for its agents. */
	file_revoke(file);
	mutex_lock(&file->port->lock);
	list_del(&file->entry);
	mutex_unlock(&file->port->lock);
	kfree(file);
	return 0;
}

/* Leaves every open file with nothing but errors to give. */
void umad_files_revoke(struct umad_port *port)
{
	struct umad_file *file;

	lockdep_assert_held(&port->lock);
	list_for_each_entry(file, &port->files, entry)
		file_revoke(file);
}

const struct file_operations umad_fops = {
	.owner = THIS_MODULE,
	.open = umad_open,
	.release = umad_release,
	.read = umad_read,
	.write = umad_write,
	.poll = umad_poll,
	.unlocked_ioctl = umad_file_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
