/* SPDX-License-Identifier: GPL-2.0 */
/* Test cases that run in the kernel, as clients of softib0 and softib1. */
#ifndef SOFTIB_TEST_CASE_H
#define SOFTIB_TEST_CASE_H

#include <linux/prandom.h>
#include <rdma/ib_verbs.h>

#define NR_HCAS 2

struct test {
	struct ib_device *hca[NR_HCAS];
	struct rnd_state random;
	/* Says, in a failure's report, which round of a loop it was. */
	char context[96];

	const struct test_case *what;
	struct seq_file *out;
	struct list_head cleanups;
	struct completion done;
	bool failed;
};

struct test_case {
	const char *name;
	void (*run)(struct test *t);
};

#define CASE(function) { #function, function }

extern const struct test_case map_sg_cases[], fast_reg_cases[], queue_cases[], dma_cases[];
extern const struct test_case lso_cases[], gaps_cases[];

__printf(2, 3) void test_note(struct test *t, const char *fmt, ...);
__printf(2, 3) void test_context(struct test *t, const char *fmt, ...);
void test_compare(struct test *t, s64 got, s64 want, const char *text, const char *file, int line);
void *test_pointer(struct test *t, void *pointer, const char *file, int line);

/* Each of these ends the case if it fails, so they need the case's own thread. */
#define check_eq(t, got, want)	test_compare(t, got, want, #got, __FILE__, __LINE__)
#define check(t, condition)	test_compare(t, !!(condition), 1, #condition, __FILE__, __LINE__)
#define check_ptr(t, pointer)	test_pointer(t, pointer, __FILE__, __LINE__)

/* Zeroed memory that test_cleanup() passes to @release, if any, and frees; the newest first. */
void *test_alloc(struct test *t, size_t size, void (*release)(void *object));
void test_cleanup(struct test *t);

static inline u32 test_random(struct test *t, u32 below)
{
	return prandom_u32_state(&t->random) % below;
}

#endif /* SOFTIB_TEST_CASE_H */
