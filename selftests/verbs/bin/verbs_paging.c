// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: the HCA uses whatever page the process has at an address just then. */
#include <pthread.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../lib/harness.h"

#define ON_DEMAND	(IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS | IBV_ACCESS_ON_DEMAND)
#define SIZE		(256 * KIB)

static bool stop;

FIXTURE(paging) { struct pair p; };

FIXTURE_VARIANT(paging) {
	bool implicit;
};

FIXTURE_VARIANT_ADD(paging, explicit) { false };
FIXTURE_VARIANT_ADD(paging, implicit) { true };

static void replace_pages(struct end *end)
{
	must(mmap(end->buf, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		  -1, 0) == end->buf);
}

static int resident_pages(const struct end *end)
{
	unsigned char pages[SIZE / 4096] = {};
	int count = 0;

	must(!mincore(end->buf, SIZE, pages));
	for (size_t i = 0; i < sizeof(pages); i++)
		count += pages[i] & 1;
	return count;
}

/* End b has on-demand memory that nothing has touched yet. */
FIXTURE_SETUP(paging)
{
	struct end *b = &self->p.b;

	pair_open(&self->p, (struct options) { .size = SIZE });
	must(!ibv_dereg_mr(b->mr));
	replace_pages(b);
	b->mr = variant->implicit ? ibv_reg_mr(b->pd, NULL, SIZE_MAX, ON_DEMAND) :
				    ibv_reg_mr(b->pd, b->buf, SIZE, ON_DEMAND);
	ASSERT_NE(NULL, b->mr);
	ASSERT_EQ(0, resident_pages(b));
}

FIXTURE_TEARDOWN(paging) {}

static bool write_lands(struct pair *p)
{
	fill(p->a.buf, SIZE);
	return !perform(&p->a, IBV_WR_RDMA_WRITE, SIZE) && !memcmp(p->a.buf, p->b.buf, SIZE);
}

TEST_F(paging, every_operation_follows_new_pages)
{
	struct pair *p = &self->p;

	ASSERT_TRUE(write_lands(p));
	replace_pages(&p->b);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p->a, IBV_WR_RDMA_READ, SIZE));
	ASSERT_TRUE(all_bytes(p->a.buf, SIZE, 0));
	request(&p->a, IBV_WR_ATOMIC_FETCH_AND_ADD, 8)->wr.atomic.compare_add = 9;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p->a, &p->a.wr));
	ASSERT_EQ(9, *(uint64_t *)p->b.buf);
	replace_pages(&p->b);
	ASSERT_TRUE(message_arrives(&p->a) && message_arrives(&p->b));
	ASSERT_TRUE(write_lands(p));
}

TEST_F(paging, a_hole_or_a_read_only_page_is_an_error)
{
	struct pair *p = &self->p;
	struct watch faults = watch(&p->b, "page_fault");

	must(!mprotect(p->b.buf, SIZE, PROT_READ));
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p->a, IBV_WR_RDMA_READ, SIZE));
	ASSERT_EQ(IBV_WC_REM_ACCESS_ERR, perform(&p->a, IBV_WR_RDMA_WRITE, SIZE));
	pair_reconnect(p);
	must(!munmap(p->b.buf + SIZE / 2, SIZE / 2));
	ASSERT_EQ(IBV_WC_REM_ACCESS_ERR, perform(&p->a, IBV_WR_RDMA_READ, SIZE));
	pair_reconnect(p);
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, perform(&p->b, IBV_WR_RDMA_WRITE, SIZE));
	ASSERT_EQ(3, watched(&faults));
}

TEST_F(paging, a_child_keeps_its_own_copy)
{
	int gate[2], status;
	pid_t child;

	memset(self->p.b.buf, 1, SIZE);
	must(!pipe(gate));
	child = fork();
	if (!child)
		_exit(read(gate[0], &status, 1) != 1 || !all_bytes(self->p.b.buf, SIZE, 1));
	ASSERT_TRUE(write_lands(&self->p));
	must(write(gate[1], "", 1) == 1 && waitpid(child, &status, 0) == child);
	ASSERT_EQ(0, status);
}

/* This is ibv_advise_mr(), which only the newest providers pass on. It returns an errno. */
static int prefetch(struct end *end, struct ibv_sge *sge)
{
	struct {
		struct ib_uverbs_ioctl_hdr header;
		struct ib_uverbs_attr attrs[4];
	} call = {
		{ sizeof(call), UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR, 4,
		  .driver_id = RDMA_DRIVER_RXE },
		{
			{ UVERBS_ATTR_ADVISE_MR_PD_HANDLE, .data = end->pd->handle },
			{ UVERBS_ATTR_ADVISE_MR_ADVICE, 8,
			  .data = IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE },
			{ UVERBS_ATTR_ADVISE_MR_FLAGS, 8, .data = IBV_ADVISE_MR_FLAG_FLUSH },
			{ UVERBS_ATTR_ADVISE_MR_SGE_LIST, sizeof(*sge), .data = (uintptr_t)sge },
		},
	};

	return ioctl(end->context->cmd_fd, RDMA_VERBS_IOCTL, &call) ? errno : 0;
}

TEST_F(paging, prefetch)
{
	struct end *b = &self->p.b;
	struct ibv_sge all = sge_at(b, 0, SIZE);

	ASSERT_EQ(0, prefetch(b, &all));
	ASSERT_EQ(SIZE / getpagesize(), resident_pages(b));
	must(!munmap(b->buf + SIZE / 2, SIZE / 2));
	ASSERT_EQ(EFAULT, prefetch(b, &all));
	all = sge_at(b, 0, KIB);
	all.lkey++;
	ASSERT_EQ(EFAULT, prefetch(b, &all));
}

/* None of this may change what the memory holds. The script provides swap. */
static void *fork_and_reclaim(void *memory)
{
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		must(waitpid(child, NULL, 0) == child);
		must(!madvise(memory, SIZE, MADV_PAGEOUT));
	}
	return NULL;
}

TEST_F(paging, fork_and_reclaim_race_with_writes)
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, fork_and_reclaim, self->p.b.buf));
	for (int i = 0; i < 50; i++)
		ASSERT_TRUE(write_lands(&self->p));
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	must(!pthread_join(thread, NULL));
}

TEST_F(paging, munmap_races_with_writes)
{
	struct pair *p = &self->p;

	for (int i = 0; i < 20; i++) {
		for (int n = 0; n < 8; n++)
			post(&p->a, request(&p->a, IBV_WR_RDMA_WRITE, SIZE));
		must(!munmap(p->b.buf + SIZE / 4, SIZE / 2));
		replace_pages(&p->b);
		for (int n = 0; n < 8; n++)
			completion(p->a.send_cq);
		pair_reconnect(p);
		ASSERT_TRUE(write_lands(p));
	}
}

TEST_HARNESS_MAIN
