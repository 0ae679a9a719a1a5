/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header, in programs with one thread. */
#ifndef SOFTIB_SHIM_ATOMIC_H
#define SOFTIB_SHIM_ATOMIC_H

#include <linux/types.h>

typedef struct { int counter; } atomic_t;
typedef struct { s64 counter; } atomic64_t, atomic_long_t;

#define atomic_read(v)		((v)->counter)
#define atomic_set(v, value)	((v)->counter = (value))
#define atomic_cmpxchg(v, old, new) atomic_set(v, new)
#define cmpxchg			__sync_val_compare_and_swap
#define atomic64_read		atomic_read
#define atomic64_add(n, v)	((v)->counter += (n))

static inline void atomic_add_unless(atomic_t *v, int n, int unless)
{
	if (v->counter != unless)
		v->counter += n;
}

#endif
