/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latest objects of an xarray, by the low bits of their indices. They are found without the
 * five calls of xa_load(), which would be a tenth of what a small message costs.
 */
#ifndef SOFTIB_MEM_RECENT_H
#define SOFTIB_MEM_RECENT_H

#include <linux/rcupdate.h>

#define SOFTIB_RECENT_OBJECTS	32

struct softib_recent {
	void __rcu *objects[SOFTIB_RECENT_OBJECTS];
};

static inline void softib_recent_add(struct softib_recent *recent, u32 index, void *object)
{
	rcu_assign_pointer(recent->objects[index % SOFTIB_RECENT_OBJECTS], object);
}

static inline void softib_recent_remove(struct softib_recent *recent, u32 index, void *object)
{
	cmpxchg(&recent->objects[index % SOFTIB_RECENT_OBJECTS], RCU_INITIALIZER(object), NULL);
}

/* Under RCU. The caller checks that it is the object with @index, and else asks the xarray. */
static inline void *softib_recent_guess(const struct softib_recent *recent, u32 index)
{
	return rcu_dereference(recent->objects[index % SOFTIB_RECENT_OBJECTS]);
}

#endif /* SOFTIB_MEM_RECENT_H */
