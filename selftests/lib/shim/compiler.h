/* SPDX-License-Identifier: GPL-2.0 */
/* Annotations and assertions. A warning aborts, so that tests and fuzzers notice it. */
#ifndef SOFTIB_SHIM_COMPILER_H
#define SOFTIB_SHIM_COMPILER_H

#define __force
#define __user
#define __rcu
#define __read_mostly
#define __ro_after_init
#define __init
#ifndef __counted_by
#define __counted_by(member)
#endif
#define __packed		__attribute__((packed))
#define __aligned(n)		__attribute__((aligned(n)))
#define __maybe_unused		__attribute__((unused))
#define __must_check		__attribute__((warn_unused_result))
#define __printf(fmt, args)	__attribute__((format(printf, fmt, args)))
#define fallthrough		__attribute__((__fallthrough__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define array_index_nospec(index, size) (index)

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#endif
#define sizeof_field(type, member)	sizeof(((type *)0)->member)
#define offsetofend(type, member)	(offsetof(type, member) + sizeof_field(type, member))
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))

#undef static_assert
#define static_assert(condition, ...)	_Static_assert(condition, #condition)
#define BUILD_BUG_ON(condition)		static_assert(!(condition))
#define WARN_ON(condition)		({ if (condition) abort(); false; })
#define WARN_ON_ONCE			WARN_ON

#define memset_startat(object, byte, member) \
	memset(&(object)->member, byte, sizeof(*(object)) - offsetof(typeof(*(object)), member))

#endif
