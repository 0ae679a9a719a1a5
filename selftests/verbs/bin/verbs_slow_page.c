// SPDX-License-Identifier: GPL-2.0
/* On-demand memory from a FUSE server that does not answer holds up only its own QP. */
#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "../lib/harness.h"

#define ON_DEMAND	(IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS | IBV_ACCESS_ON_DEMAND)
#define SIZE		(64 * KIB)
#define FILE_BYTE	0x5a
#define GSI_QPN		1

/* Asked for a page, the server writes to the first pipe, and waits for the second. */
static int asked[2], gate[2];

static void reply(int fuse, const struct fuse_in_header *in, int error, void *body, size_t size)
{
	struct fuse_out_header out = { sizeof(out) + size, error, in->unique };
	struct iovec parts[] = { { &out, sizeof(out) }, { body, size } };

	must(writev(fuse, parts, 2) > 0 || errno == ENOENT);
}

/* Every name is the same file. The server ends with its client. */
static void serve(int fuse)
{
	static uint8_t request[FUSE_MIN_READ_BUFFER], data[SIZE];
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION, SIZE,
				      FUSE_ASYNC_READ };
	struct fuse_entry_out entry = {
		.nodeid = 2, .attr_valid = 1000, .attr = { 2, SIZE, .mode = S_IFREG | 0666 },
	};
	const struct fuse_in_header *in = (void *)request;
	const struct fuse_read_in *range = (void *)(in + 1);
	struct fuse_open_out opened = {};
	bool held = true;
	char byte;

	memset(data, FILE_BYTE, sizeof(data));
	while (read(fuse, request, sizeof(request)) > 0) {
		if (in->opcode == FUSE_READ && held) {
			if (write(asked[1], "", 1) != 1 || read(gate[0], &byte, 1) != 1)
				return;
			held = false;
		}
		if (in->opcode == FUSE_INIT)
			reply(fuse, in, 0, &init, sizeof(init));
		else if (in->opcode == FUSE_LOOKUP)
			reply(fuse, in, 0, &entry, sizeof(entry));
		else if (in->opcode == FUSE_OPEN)
			reply(fuse, in, 0, &opened, sizeof(opened));
		else if (in->opcode == FUSE_READ)
			reply(fuse, in, 0, data, range->size);
		else if (in->opcode != FUSE_FORGET)
			reply(fuse, in, -ENOSYS, NULL, 0);
	}
}

static void *map_slow_file(void)
{
	char folder[] = "/run/slow.XXXXXX", text[80];
	int fuse = open("/dev/fuse", O_RDWR), file;
	void *memory;

	must(fuse >= 0 && mkdtemp(folder) && !pipe(asked) && !pipe2(gate, O_CLOEXEC));
	sprintf(text, "fd=%d,rootmode=40000,user_id=0,group_id=0", fuse);
	must(!mount("slow", folder, "fuse", 0, text));
	if (!fork()) {
		close(gate[1]);
		serve(fuse);
		_exit(0);
	}
	close(fuse);
	sprintf(text, "%s/file", folder);
	file = open(text, O_RDONLY);
	memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
	must(memory != MAP_FAILED && !close(file));
	must(!umount2(folder, MNT_DETACH) && !rmdir(folder));
	return memory;
}

/* End b gets the slow memory. */
static void open_slow_pair(struct pair *p, enum ibv_qp_type type)
{
	void *memory = map_slow_file();

	pair_create(p, (struct options) { .type = type, .size = SIZE });
	must(!ibv_dereg_mr(p->b.mr));
	p->b.buf = memory;
	p->b.mr = ibv_reg_mr(p->b.pd, memory, SIZE, ON_DEMAND);
	must(p->b.mr);
	pair_connect(p);
}

static void await_the_fault(void)
{
	for (double limit = patience(); !readable(asked[0]); wait_more(limit))
		;
}

static void supply_the_page(void)
{
	must(write(gate[1], "", 1) == 1);
}

/* This registers and deregisters memory on both HCAs, and asks each port's QP1 for a counter. */
static bool others_carry_on(void)
{
	struct pair other;
	struct watch packets;
	bool arrived;

	pair_open(&other, (struct options) {});
	packets = watch(&other.a, "../counters/port_rcv_packets");
	arrived = message_arrives(&other.a) && message_arrives(&other.b) && watched(&packets);
	end_close(&other.a);
	end_close(&other.b);
	return arrived && !system("saquery -C softib1 -t 20000 -c >/dev/null");
}

TEST(a_datagram_to_the_subnet_administrator)
{
	struct ibv_send_wr *wr;
	struct pair p;

	open_slow_pair(&p, IBV_QPT_UD);
	wr = request(&p.b, IBV_WR_SEND, 256);
	wr->wr.ud.remote_qpn = GSI_QPN;
	post(&p.b, wr);
	await_the_fault();
	ASSERT_TRUE(others_carry_on());
	ASSERT_EQ(0, ibv_dereg_mr(p.b.mr));
	ASSERT_TRUE(others_carry_on());
	ASSERT_TRUE(cq_empty(p.b.send_cq));
	supply_the_page();
	ASSERT_EQ(IBV_WC_LOC_PROT_ERR, completion(p.b.send_cq).status);
}

FIXTURE(slow) {};
FIXTURE_SETUP(slow) {}
FIXTURE_TEARDOWN(slow) {}

FIXTURE_VARIANT(slow) {
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	bool posted_by_b;
	bool b_is_read;
};

FIXTURE_VARIANT_ADD(slow, write_source) { IBV_QPT_RC, IBV_WR_RDMA_WRITE, true, true };
FIXTURE_VARIANT_ADD(slow, write_target) { IBV_QPT_RC, IBV_WR_RDMA_WRITE };
FIXTURE_VARIANT_ADD(slow, read_source) { IBV_QPT_RC, IBV_WR_RDMA_READ, false, true };
FIXTURE_VARIANT_ADD(slow, read_target) { IBV_QPT_RC, IBV_WR_RDMA_READ, true };
FIXTURE_VARIANT_ADD(slow, uc_receive) { IBV_QPT_UC, IBV_WR_SEND };
FIXTURE_VARIANT_ADD(slow, ud_receive) { IBV_QPT_UD, IBV_WR_SEND };

TEST_F(slow, arrives_whole_once_the_page_has_come)
{
	const size_t skip = variant->type == IBV_QPT_UD ? GRH_BYTES : 0;
	const size_t length = skip ? MTU : SIZE;
	struct pair p;
	struct end *poster = variant->posted_by_b ? &p.b : &p.a;
	struct watch waits;

	open_slow_pair(&p, variant->type);
	waits = watch(&p.b, "page_wait");
	receive(&p.b, 0, 0, SIZE);
	post(poster, request(poster, variant->opcode, length));
	await_the_fault();
	if (variant->type == IBV_QPT_RC && poster == &p.a)
		ASSERT_TRUE(counted(&waits));
	ASSERT_TRUE(others_carry_on());
	ASSERT_TRUE(cq_empty(p.b.send_cq) && cq_empty(p.b.recv_cq));

	supply_the_page();
	ASSERT_EQ(IBV_WC_SUCCESS, completion(poster->send_cq).status);
	if (variant->opcode == IBV_WR_SEND)
		ASSERT_EQ(skip + length, completion(p.b.recv_cq).byte_len);
	ASSERT_SAME(p.a.buf, p.b.buf + skip, length);
	ASSERT_EQ(variant->b_is_read, all_bytes(p.a.buf, length, FILE_BYTE));
}

/* The script runs this one last, on a fabric that the command has brought up. */
TEST(down_does_not_wait)
{
	struct pair p;

	open_slow_pair(&p, IBV_QPT_RC);
	post(&p.b, request(&p.b, IBV_WR_RDMA_WRITE, SIZE));
	await_the_fault();
	run_softib("down");
	ASSERT_NE(0, access("/sys/module/softib", F_OK));
}

TEST_HARNESS_MAIN
