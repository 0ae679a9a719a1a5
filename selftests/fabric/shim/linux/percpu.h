/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header, on a machine with one CPU. */
#ifndef SOFTIB_SHIM_PERCPU_H
#define SOFTIB_SHIM_PERCPU_H

#include <linux/slab.h>

#define __percpu
#define alloc_percpu_gfp(type, gfp)	kzalloc(sizeof(type), gfp)
#define free_percpu			free
#define per_cpu_ptr(pointer, cpu)	(pointer)
#define this_cpu_add(variable, n)	((variable) += (n))
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < 1; (cpu)++)

#endif
