// SPDX-License-Identifier: GPL-2.0
/*
 * Reading /sys/kernel/debug/softib_test/GROUP/CASE runs a case. The last line
 * is PASS or FAIL. A case has a thread of its own, which a failed check ends.
 */
#include <linux/debugfs.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "case.h"

static unsigned long long seed = 1;
module_param(seed, ullong, 0644);
MODULE_PARM_DESC(seed, "Seed of the random cases");

static const char * const hca_names[NR_HCAS] = { "softib0", "softib1" };
static struct ib_device *hcas[NR_HCAS];
/* Protects hcas, and is held while a case runs. */
static DEFINE_MUTEX(hcas_mutex);
static struct dentry *root;

struct cleanup {
	struct list_head link;
	void (*release)(void *object);
	u64 object[];
};

void test_note(struct test *t, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	seq_vprintf(t->out, fmt, args);
	va_end(args);
	seq_putc(t->out, '\n');
}

void test_context(struct test *t, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(t->context, sizeof(t->context), fmt, args);
	va_end(args);
}

void test_compare(struct test *t, s64 got, s64 want, const char *text, const char *file, int line)
{
	if (got == want)
		return;

	test_note(t, "%s:%d: %s is %lld, not %lld (seed %llu; %s)", kbasename(file), line, text,
		  got, want, seed, t->context);
	t->failed = true;
	kthread_complete_and_exit(&t->done, 0);
}

void *test_pointer(struct test *t, void *pointer, const char *file, int line)
{
	test_compare(t, pointer ? PTR_ERR_OR_ZERO(pointer) : -ENOMEM, 0, "the error", file, line);
	return pointer;
}

void *test_alloc(struct test *t, size_t size, void (*release)(void *object))
{
	struct cleanup *cleanup = check_ptr(t, kvzalloc(sizeof(*cleanup) + size, GFP_KERNEL));

	cleanup->release = release;
	list_add(&cleanup->link, &t->cleanups);
	return cleanup->object;
}

void test_cleanup(struct test *t)
{
	struct cleanup *cleanup, *next;

	list_for_each_entry_safe(cleanup, next, &t->cleanups, link) {
		if (cleanup->release)
			cleanup->release(cleanup->object);
		list_del(&cleanup->link);
		kvfree(cleanup);
	}
}

static int case_thread(void *data)
{
	struct test *t = data;

	check(t, t->hca[0] && t->hca[1]);
	t->what->run(t);
	kthread_complete_and_exit(&t->done, 0);
}

static int case_show(struct seq_file *out, void *unused)
{
	struct test t = { .what = out->private, .out = out };
	struct task_struct *thread;

	INIT_LIST_HEAD(&t.cleanups);
	init_completion(&t.done);
	prandom_seed_state(&t.random, seed);

	mutex_lock(&hcas_mutex);
	memcpy(t.hca, hcas, sizeof(hcas));
	thread = kthread_run(case_thread, &t, "softib_test");
	if (!IS_ERR(thread)) {
		wait_for_completion(&t.done);
		test_cleanup(&t);
		seq_puts(out, t.failed ? "FAIL\n" : "PASS\n");
	}
	mutex_unlock(&hcas_mutex);
	return PTR_ERR_OR_ZERO(thread);
}
DEFINE_SHOW_ATTRIBUTE(case);

static int hca_add(struct ib_device *device)
{
	int i = match_string(hca_names, NR_HCAS, dev_name(&device->dev));

	if (i < 0)
		return -EOPNOTSUPP;

	mutex_lock(&hcas_mutex);
	hcas[i] = device;
	mutex_unlock(&hcas_mutex);
	return 0;
}

static void hca_remove(struct ib_device *device, void *data)
{
	int i;

	mutex_lock(&hcas_mutex);
	for (i = 0; i < NR_HCAS; i++)
		if (hcas[i] == device)
			hcas[i] = NULL;
	mutex_unlock(&hcas_mutex);
}

static struct ib_client client = { .name = "softib_test", .add = hca_add, .remove = hca_remove };

static void add_group(const char *name, const struct test_case *cases)
{
	struct dentry *dir = debugfs_create_dir(name, root);

	for (; cases->name; cases++)
		debugfs_create_file(cases->name, 0400, dir, (void *)cases, &case_fops);
}

static int __init softib_test_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;

	root = debugfs_create_dir("softib_test", NULL);
	add_group("map_sg", map_sg_cases);
	add_group("gaps", gaps_cases);
	add_group("fast_reg", fast_reg_cases);
	add_group("queue", queue_cases);
	add_group("lso", lso_cases);
	add_group("dma", dma_cases);
	return 0;
}

static void __exit softib_test_exit(void)
{
	debugfs_remove_recursive(root);
	ib_unregister_client(&client);
}

module_init(softib_test_init);
module_exit(softib_test_exit);
MODULE_DESCRIPTION("Tests of softib's kernel verbs");
MODULE_LICENSE("GPL");
