// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>
#include <linux/compat.h>
#include <linux/uaccess.h>
#include <softib/compat.h>

#include "agent.h"

#define GSI_QPN	1
#define OUI_MAX	0xffffff

/* What the two registration ioctls say, each in its own way. */
struct registration {
	struct ib_mad_reg_req methods;
	u32 qpn;
	u32 flags;
	u8 rmpp_version;
	bool long_header;
};

static int add_agent(struct umad_agents *agents, struct registration *reg, u32 __user *user_id)
{
	struct softib_mad_agent_attr attr = {
		.qp_type = reg->qpn == GSI_QPN ? IB_QPT_GSI : IB_QPT_SMI,
		.methods = reg->methods.mgmt_class ? &reg->methods : NULL,
		.rmpp_version = reg->rmpp_version,
		.flags = reg->flags,
	};
	int id = umad_agents_add(agents, &attr, reg->long_header);

	if (id < 0)
		return id;
	if (put_user(id, user_id)) {
		umad_agents_remove(agents, id);
		return -EFAULT;
	}
	return 0;
}

static int register_agent(struct umad_agents *agents, struct ib_user_mad_reg_req __user *arg)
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
	return add_agent(agents, &reg, &arg->id);
}

static int register_agent2(struct umad_agents *agents, struct ib_user_mad_reg_req2 __user *arg)
{
	struct registration reg = { .long_header = true };
	struct ib_user_mad_reg_req2 req;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	if (req.qpn > GSI_QPN)
		return -EINVAL;
	/* This is how a caller learns which flags there are. */
	if (req.flags & ~IB_USER_MAD_REG_FLAGS_CAP)
		return put_user(IB_USER_MAD_REG_FLAGS_CAP, &arg->flags) ?: -EINVAL;
	if (req.mgmt_class && req.oui > OUI_MAX)
		return -EINVAL;

	reg.qpn = req.qpn;
	reg.flags = req.flags;
	reg.rmpp_version = req.rmpp_version;
	reg.methods.mgmt_class = req.mgmt_class;
	reg.methods.mgmt_class_version = req.mgmt_class_version;
	put_unaligned_be24(req.oui, reg.methods.oui);
	bitmap_from_arr64(reg.methods.method_mask, req.method_mask, IB_MGMT_MAX_METHODS);
	return add_agent(agents, &reg, &arg->id);
}

static int unregister_agent(struct umad_agents *agents, const u32 __user *arg)
{
	u32 id;

	if (get_user(id, arg))
		return -EFAULT;
	return umad_agents_remove(agents, id);
}

long umad_ioctl(struct umad_agents *agents, unsigned int cmd, void __user *arg)
{
	switch (cmd) {
	case IB_USER_MAD_ENABLE_PKEY:
		return umad_agents_use_long_header(agents);
	case IB_USER_MAD_REGISTER_AGENT:
		return register_agent(agents, arg);
	case IB_USER_MAD_REGISTER_AGENT2:
		return register_agent2(agents, arg);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return unregister_agent(agents, arg);
	default:
		return -ENOTTY;
	}
}
