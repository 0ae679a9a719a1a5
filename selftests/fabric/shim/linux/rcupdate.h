/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header, in programs with one thread. */
#ifndef SOFTIB_SHIM_RCUPDATE_H
#define SOFTIB_SHIM_RCUPDATE_H

#include <linux/types.h>

struct rcu_head { void *unused; };
struct hlist_head { void *unused; };
struct hlist_node { void *unused; };

#define rcu_access_pointer(p)		(p)
#define rcu_dereference(p)		(p)
/* With one thread there is nothing to order. */
#define smp_load_acquire(p)		(*(p))
/* Likewise. */
#define smp_store_release(p, value)	(*(p) = (value))

#endif
