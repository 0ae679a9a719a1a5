/* SPDX-License-Identifier: GPL-2.0 */
/* The agents of an open umadN, and the traffic between them and its queue. */
#ifndef SOFTIB_UMAD_AGENT_H
#define SOFTIB_UMAD_AGENT_H

#include "queue.h"

#define UMAD_MAX_AGENTS	32

struct umad_agent {
	struct umad_agents *table;
	struct softib_mad_agent *mad;	/* NULL for a free slot */
};

struct umad_agents {
	struct umad_queue *queue;
	u32 port_num;

	struct mutex lock;		/* guards all below; never held across a user copy */
	struct ib_device *device;	/* NULL once closed */
	bool long_header;		/* read without the lock too */
	bool header_fixed;
	struct umad_agent slots[UMAD_MAX_AGENTS];
};

/* The header in front of each message: with the P_Key index, or from before there was one. */
static inline size_t umad_header_bytes(const struct umad_agents *agents)
{
	return READ_ONCE(agents->long_header) ? sizeof(struct ib_user_mad_hdr) :
						sizeof(struct ib_user_mad_hdr_old);
}

void umad_agents_init(struct umad_agents *agents, struct ib_device *device, u32 port_num,
		      struct umad_queue *queue);
void umad_agents_close(struct umad_agents *agents);
int umad_agents_use_long_header(struct umad_agents *agents);
int umad_agents_add(struct umad_agents *agents, struct softib_mad_agent_attr *attr,
		    bool long_header);
int umad_agents_remove(struct umad_agents *agents, u32 id);
int umad_agents_send(struct umad_agents *agents, const struct ib_user_mad_hdr *hdr,
		     struct softib_mad_msg *msg);

/* ioctl.c */
long umad_ioctl(struct umad_agents *agents, unsigned int cmd, void __user *arg);

#endif /* SOFTIB_UMAD_AGENT_H */
