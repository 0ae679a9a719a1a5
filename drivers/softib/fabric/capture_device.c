// SPDX-License-Identifier: GPL-2.0
/* /dev/softib_capture, from which programs read a capture. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "fabric/state.h"
#include "fabric/topology.h"
#include "link/capture.h"

#define MAX_COMMAND_BYTES	(SOFTIB_MAX_NAME_BYTES + sizeof(":254\n"))

struct capture_file {
	struct mutex read_lock;		/* a kfifo allows one reader at a time */
	struct softib_capture *capture;	/* set once, under softib_config_lock */
};

static struct softib_capture *capture_of(const struct file *file)
{
	struct capture_file *priv = file->private_data;

	/* Pairs with the release in capture_device_start(). */
	return smp_load_acquire(&priv->capture);
}

static bool has_ended(struct softib_capture *capture)
{
	/* Pairs with the release in softib_capture_end(). */
	return !smp_load_acquire(&capture->cable);
}

static bool would_block(struct softib_capture *capture)
{
	return !has_ended(capture) && !softib_capture_unread(capture);
}

static int capture_device_start(struct capture_file *priv, char *where)
{
	struct softib_port *port = softib_topology_parse_port(where);
	struct softib_capture *capture;
	struct softib_cable *cable;

	if (IS_ERR(port))
		return PTR_ERR(port);
	cable = softib_cable_require(port);
	if (IS_ERR(cable))
		return PTR_ERR(cable);
	if (rcu_access_pointer(cable->capture))
		return softib_errorf(-EBUSY, "the cable in %s:%u is already being captured",
				     port->node->name, port->number);

	capture = softib_capture_start(cable, port);
	if (!capture)
		return softib_error_no_memory();
	softib_routes_changed();
	/* Pairs with capture_of(). */
	smp_store_release(&priv->capture, capture);
	return 0;
}

static int capture_device_obey(struct capture_file *priv, char *command)
{
	if (!priv->capture)
		return capture_device_start(priv, command);
	if (strcmp(command, "stop"))
		return softib_errorf(-EINVAL, "a running capture takes only \"stop\"");
	softib_capture_end(priv->capture);
	softib_routes_changed();
	return 0;
}

static ssize_t capture_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	char *command;
	int err;

	if (len > MAX_COMMAND_BYTES)
		return softib_errorf(-EINVAL, "too long for NODE:PORT");
	command = memdup_user_nul(buf, len);
	if (IS_ERR(command))
		return PTR_ERR(command);

	mutex_lock(&softib_config_lock);
	err = capture_device_obey(file->private_data, strim(command));
	mutex_unlock(&softib_config_lock);
	kfree(command);
	return err ? err : len;
}

static ssize_t read_ring(struct softib_capture *capture, char __user *buf, size_t len)
{
	unsigned int copied;
	int err;

	len = min_t(size_t, len, softib_capture_unread(capture));
	err = kfifo_to_user(&capture->ring, buf, len, &copied);
	return copied ? (ssize_t)copied : err;
}

static ssize_t capture_read(struct file *file, char __user *buf, size_t len, loff_t *pos)
{
	struct softib_capture *capture = capture_of(file);
	struct capture_file *priv = file->private_data;
	ssize_t ret;
	bool ended;

	if (!capture)
		return -ENOTCONN;

	for (;;) {
		ended = has_ended(capture);
		if (mutex_lock_interruptible(&priv->read_lock))
			return -ERESTARTSYS;
		ret = read_ring(capture, buf, len);
		mutex_unlock(&priv->read_lock);
		if (ret || ended || !len)
			return ret;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(capture->readable, !would_block(capture)))
			return -ERESTARTSYS;
	}
}

static __poll_t capture_poll(struct file *file, poll_table *wait)
{
	struct softib_capture *capture = capture_of(file);

	if (!capture)
		return EPOLLOUT | EPOLLWRNORM;
	poll_wait(file, &capture->readable, wait);
	/* Pairs with wq_has_sleeper() in softib_capture_tap(). */
	smp_mb();
	return would_block(capture) ? 0 : EPOLLIN | EPOLLRDNORM;
}

static int capture_open(struct inode *inode, struct file *file)
{
	struct capture_file *priv = kzalloc(sizeof(*priv), GFP_KERNEL);

	if (!priv)
		return -ENOMEM;
	mutex_init(&priv->read_lock);
	file->private_data = priv;
	return stream_open(inode, file);
}

static int capture_release(struct inode *inode, struct file *file)
{
	struct capture_file *priv = file->private_data;

	if (priv->capture) {
		mutex_lock(&softib_config_lock);
		softib_capture_end(priv->capture);
		softib_routes_changed();
		mutex_unlock(&softib_config_lock);
		vfree(priv->capture);
	}
	mutex_destroy(&priv->read_lock);
	kfree(priv);
	return 0;
}

static const struct file_operations capture_fops = {
	.owner = THIS_MODULE,
	.open = capture_open,
	.release = capture_release,
	.read = capture_read,
	.write = capture_write,
	.poll = capture_poll,
};

static struct miscdevice capture_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "softib_capture",
	.fops = &capture_fops,
	.mode = 0600,
};

int softib_capture_device_init(void)
{
	return misc_register(&capture_device);
}

void softib_capture_device_exit(void)
{
	misc_deregister(&capture_device);
}
