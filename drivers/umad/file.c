// SPDX-License-Identifier: GPL-2.0
/* An open umadN: its agents, and its read, write and ioctl calls. */
#include <linux/compat.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <softib/compat.h>

#include "umad.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define MAX_AGENTS	32
#define GSI_QPN		1
#define OUI_MAX		0xffffff

struct umad_agent {
	struct umad_file *file;
	struct softib_mad_agent *mad;	/* NULL for a free slot */
};

struct umad_file {
	struct umad_port *port;
	struct list_head entry;		/* on the port's list */
	struct umad_queue queue;

	struct mutex lock;		/* guards all below */
	struct ib_device *device;	/* NULL once revoked */
	bool long_header;		/* also read without the lock */
	bool header_fixed;		/* by the first agent */
	struct umad_agent agents[MAX_AGENTS];
};

/* The header in front of each message has the P_Key index, or dates from before there was one. */
static size_t header_bytes_of(const struct umad_file *file)
{
	if (READ_ONCE(file->long_header))
		return sizeof(struct ib_user_mad_hdr);
	return sizeof(struct ib_user_mad_hdr_old);
}

static void addr_to_user(struct ib_user_mad_hdr *hdr, const struct softib_mad_addr *addr)
{
	hdr->qpn = cpu_to_be32(addr->qpn);
	hdr->lid = cpu_to_be16(addr->lid);
	hdr->pkey_index = addr->pkey_index;
	hdr->sl = addr->sl;
	hdr->path_bits = addr->path_bits;
	hdr->grh_present = addr->global;
	hdr->gid_index = addr->gid_index;
	hdr->hop_limit = addr->hop_limit;
	hdr->traffic_class = addr->traffic_class;
	hdr->flow_label = cpu_to_be32(addr->flow_label);
	memcpy(hdr->gid, addr->gid.raw, sizeof(hdr->gid));
}

static void addr_from_user(struct softib_mad_addr *addr, const struct ib_user_mad_hdr *hdr)
{
	addr->qpn = be32_to_cpu(hdr->qpn);
	addr->lid = be16_to_cpu(hdr->lid);
	addr->pkey_index = hdr->pkey_index;
	addr->sl = hdr->sl;
	addr->path_bits = hdr->path_bits;
	addr->global = hdr->grh_present;
	addr->gid_index = hdr->gid_index;
	addr->hop_limit = hdr->hop_limit;
	addr->traffic_class = hdr->traffic_class;
	addr->flow_label = be32_to_cpu(hdr->flow_label);
	memcpy(addr->gid.raw, hdr->gid, sizeof(hdr->gid));
}

static int agent_receive(void *context, struct softib_mad_msg *msg)
{
	struct umad_agent *agent = context;
	struct umad_queue *queue = &agent->file->queue;
	struct umad_entry *entry = umad_queue_new_entry(queue, msg);

	if (IS_ERR(entry))
		return PTR_ERR(entry);

	entry->hdr.id = agent - agent->file->agents;
	addr_to_user(&entry->hdr, &msg->addr);
	umad_queue_push(queue, entry);
	return 0;
}

static void agent_done(void *context, struct softib_mad_msg *msg, int error)
{
	struct umad_agent *agent = context;
	struct umad_entry *entry = msg->context;

	if (error && error != -ECANCELED) {
		entry->hdr.status = -error;
		entry->sent = msg->mad.mad_hdr;
		umad_queue_push(&agent->file->queue, entry);
	} else {
		umad_queue_free_entry(&agent->file->queue, entry);
	}
	softib_mad_msg_free(msg);
}

static const struct softib_mad_ops agent_ops = {
	.receive = agent_receive,
	.done = agent_done,
};

static struct softib_mad_agent *find_agent(struct umad_file *file, u32 id)
{
	lockdep_assert_held(&file->lock);
	return id < MAX_AGENTS ? file->agents[array_index_nospec(id, MAX_AGENTS)].mad : NULL;
}

static int remove_agent(struct umad_file *file, u32 id)
{
	struct softib_mad_agent *mad;

	mutex_lock(&file->lock);
	mad = find_agent(file, id);
	if (mad) {
		softib_mad_unregister(mad);
		file->agents[id].mad = NULL;
	}
	mutex_unlock(&file->lock);
	return mad ? 0 : -EINVAL;
}

/* Returns the new agent's id, or a negative errno. */
static int add_agent(struct umad_file *file, struct softib_mad_agent_attr *attr, bool long_header)
{
	struct softib_mad_agent *mad;
	unsigned int id = 0;

	if (!file->device)
		return -EPIPE;
	while (find_agent(file, id))
		id++;
	if (id == MAX_AGENTS)
		return -ENOMEM;

	file->agents[id].file = file;
	attr->context = &file->agents[id];
	mad = softib_mad_register(file->device, file->port->number, attr);
	if (IS_ERR(mad))
		return PTR_ERR(mad);
	file->agents[id].mad = mad;
	if (long_header && !file->header_fixed)
		WRITE_ONCE(file->long_header, true);
	file->header_fixed = true;
	return id;
}

/* The common form of the two registration ioctls. */
struct registration {
	struct ib_mad_reg_req methods;
	u32 qpn;
	u32 flags;
	u8 rmpp_version;
	bool long_header;
};

static int finish_registration(struct umad_file *file, struct registration *reg,
			       u32 __user *user_id)
{
	struct softib_mad_agent_attr attr = {
		.qp_type = reg->qpn == GSI_QPN ? IB_QPT_GSI : IB_QPT_SMI,
		.methods = reg->methods.mgmt_class ? &reg->methods : NULL,
		.rmpp_version = reg->rmpp_version,
		.flags = reg->flags,
		.ops = &agent_ops,
	};
	int id;

	mutex_lock(&file->lock);
	id = add_agent(file, &attr, reg->long_header);
	mutex_unlock(&file->lock);
	if (id < 0)
		return id;
	if (put_user(id, user_id)) {
		remove_agent(file, id);
		return -EFAULT;
	}
	return 0;
}

static int register_agent(struct umad_file *file, struct ib_user_mad_reg_req __user *arg)
{
	struct registration reg = {};
	struct ib_user_mad_reg_req req;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > GSI_QPN)
		return -EINVAL;

	reg.qpn = req.qpn;
	reg.rmpp_version = req.rmpp_version;
	reg.methods.mgmt_class = req.mgmt_class;
	reg.methods.mgmt_class_version = req.mgmt_class_version;
	memcpy(reg.methods.oui, req.oui, sizeof(req.oui));
	/* The mask is an array of the caller's longs. */
	if (in_compat_syscall())
		bitmap_from_arr32(reg.methods.method_mask, (const u32 *)req.method_mask,
				  IB_MGMT_MAX_METHODS);
	else
		memcpy(reg.methods.method_mask, req.method_mask, sizeof(req.method_mask));
	return finish_registration(file, &reg, &arg->id);
}

static int register_agent2(struct umad_file *file, struct ib_user_mad_reg_req2 __user *arg)
{
	struct registration reg = { .long_header = true };
	struct ib_user_mad_reg_req2 req;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > GSI_QPN)
		return -EINVAL;
	/* This is how a caller learns which flags there are. */
	if (req.flags & ~IB_USER_MAD_REG_FLAGS_CAP)
		return put_user(IB_USER_MAD_REG_FLAGS_CAP, &arg->flags) ? -EFAULT : -EINVAL;
	if (req.mgmt_class && req.oui > OUI_MAX)
		return -EINVAL;

	reg.qpn = req.qpn;
	reg.flags = req.flags;
	reg.rmpp_version = req.rmpp_version;
	reg.methods.mgmt_class = req.mgmt_class;
	reg.methods.mgmt_class_version = req.mgmt_class_version;
	put_unaligned_be24(req.oui, reg.methods.oui);
	bitmap_from_arr64(reg.methods.method_mask, req.method_mask, IB_MGMT_MAX_METHODS);
	return finish_registration(file, &reg, &arg->id);
}

static int enable_pkey(struct umad_file *file)
{
	int err = 0;

	mutex_lock(&file->lock);
	if (file->header_fixed)
		err = -EINVAL;
	else
		WRITE_ONCE(file->long_header, true);
	mutex_unlock(&file->lock);
	return err;
}

static long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct umad_file *file = filp->private_data;
	u32 id;

	switch (cmd) {
	case IB_USER_MAD_ENABLE_PKEY:
		return enable_pkey(file);
	case IB_USER_MAD_REGISTER_AGENT:
		return register_agent(file, (void __user *)arg);
	case IB_USER_MAD_REGISTER_AGENT2:
		return register_agent2(file, (void __user *)arg);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return get_user(id, (u32 __user *)arg) ? -EFAULT : remove_agent(file, id);
	default:
		return -ENOTTY;
	}
}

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

	if (count < header_bytes_of(file))
		return -EINVAL;

	entry = umad_queue_pop(&file->queue, !(filp->f_flags & O_NONBLOCK));
	if (IS_ERR(entry))
		return PTR_ERR(entry);

	/* The first agent may have come, and chosen the layout, while we slept. */
	header_bytes = header_bytes_of(file);
	if (count < header_bytes)
		ret = -EINVAL;
	else if (entry->msg)
		ret = read_received(entry, header_bytes, buf, count);
	else
		ret = read_failed_send(entry, header_bytes, buf, count);

	if (ret < 0) {
		umad_queue_unpop(&file->queue, entry);
		return ret;
	}
	if (entry->msg)
		trace_ib_umad_read_recv(file->port, &entry->hdr, &entry->msg->mad.mad_hdr);
	else
		trace_ib_umad_read_send(file->port, &entry->hdr, &entry->sent);
	umad_queue_free_entry(&file->queue, entry);
	return ret;
}

/* Takes @msg, unless it returns an error. */
static int send_message(struct umad_file *file, const struct ib_user_mad_hdr *hdr,
			struct softib_mad_msg *msg)
{
	struct umad_entry *entry = umad_queue_new_entry(&file->queue, NULL);
	struct softib_mad_agent *mad;
	int err;

	if (IS_ERR(entry))
		return PTR_ERR(entry);

	entry->hdr = *hdr;
	addr_from_user(&msg->addr, hdr);
	msg->timeout_ms = hdr->timeout_ms;
	msg->retries = hdr->retries;
	msg->context = entry;

	mutex_lock(&file->lock);
	mad = find_agent(file, hdr->id);
	err = mad ? softib_mad_send(mad, msg) : -EIO;
	mutex_unlock(&file->lock);

	if (err)
		umad_queue_free_entry(&file->queue, entry);
	return err;
}

static ssize_t umad_write(struct file *filp, const char __user *buf, size_t count, loff_t *pos)
{
	struct umad_file *file = filp->private_data;
	size_t header_bytes = header_bytes_of(file);
	struct ib_user_mad_hdr hdr = {};
	struct softib_mad_msg *msg;
	struct iov_iter from;
	struct iovec iov;
	int err;

	if (count < header_bytes + IB_MGMT_RMPP_HDR)
		return -EINVAL;
	if (copy_from_user(&hdr, buf, header_bytes))
		return -EFAULT;
	if (hdr.id >= MAX_AGENTS)
		return -EINVAL;

	iov = (struct iovec){ (char __user *)buf + header_bytes, count - header_bytes };
	iov_iter_init(&from, ITER_SOURCE, &iov, 1, iov.iov_len);
	msg = softib_mad_msg_create(&from);
	if (IS_ERR(msg))
		return PTR_ERR(msg);

	trace_ib_umad_write(file->port, &hdr, &msg->mad.mad_hdr);
	err = send_message(file, &hdr, msg);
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

static int umad_open(struct inode *inode, struct file *filp)
{
	struct umad_file *file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	struct umad_port *port = umad_port_of(inode);
	int err;

	if (!file)
		return -ENOMEM;
	file->port = port;
	umad_queue_init(&file->queue);
	mutex_init(&file->lock);

	mutex_lock(&port->lock);
	err = umad_port_check_open(port);
	if (!err) {
		file->device = port->device;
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
	unsigned int id;

	umad_queue_close(&file->queue);
	mutex_lock(&file->lock);
	file->device = NULL;
	mutex_unlock(&file->lock);
	for (id = 0; id < MAX_AGENTS; id++)
		remove_agent(file, id);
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

/* Makes the port's open files let go of the device. Their calls fail from now on. */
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
	.unlocked_ioctl = umad_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
