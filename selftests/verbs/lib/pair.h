/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two QPs that talk to each other: end a on softib0 and end b on softib1.
 * Each test is a process, whose exit frees them. A helper that fails aborts it.
 */
#ifndef SOFTIB_SELFTESTS_VERBS_PAIR_H
#define SOFTIB_SELFTESTS_VERBS_PAIR_H

#include <infiniband/verbs.h>
#include <stdbool.h>

#include "lib/random.h"

#define KIB		1024
#define MIB		(1024 * KIB)
#define MTU		1024
#define GRH_BYTES	40
#define QKEY		0x11223344
#define MAX_SGES	64
#define REMOTE_ACCESS	(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | \
			 IBV_ACCESS_REMOTE_ATOMIC)
#define ALL_ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | REMOTE_ACCESS)

#define must(condition) must_at(!!(condition), #condition, __FILE__, __LINE__)

/* Zero stands for the default in each. */
struct options {
	enum ibv_qp_type type;		/* RC */
	size_t size;			/* 64 KiB */
	unsigned int depth;		/* 32 */
	unsigned int sges;		/* 4 */
	unsigned int inline_bytes;	/* 64 */
	unsigned int cqe;		/* twice the depth */
	uint8_t port;			/* 1 */
	uint64_t extended_ops;		/* not an extended QP */
	bool srq;
	bool signal_all;
};

struct end {
	struct end *peer;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_ah *ah;
	uint16_t lid;

	/* Registered with ALL_ACCESS, and full of random bytes. */
	uint8_t *buf;
	size_t size;
	struct ibv_mr *mr;

	/* What end_move() asks for. Change it between pair_create() and pair_connect(). */
	struct ibv_qp_attr attr;

	/* What request() fills in. */
	struct ibv_send_wr wr;
	struct ibv_sge sge[MAX_SGES];
};

struct pair {
	struct end a, b;
};

void must_at(bool ok, const char *text, const char *file, int line);
void fill(void *buf, size_t size);
bool all_bytes(const uint8_t *bytes, size_t size, uint8_t value);
uint8_t *snapshot(const struct end *end);

void end_open(struct end *end, const char *hca, struct options options);
void end_close(struct end *end);
void ends_introduce(struct end *a, struct end *b);
void end_use_grh(struct end *end);
int end_mask(const struct end *end, enum ibv_qp_state state);
int end_move(struct end *end, enum ibv_qp_state state);
int end_set_state(struct end *end, enum ibv_qp_state state);
void end_connect(struct end *end);
enum ibv_qp_state end_state(const struct end *end);

void pair_create(struct pair *pair, struct options options);
void pair_connect(struct pair *pair);
void pair_open(struct pair *pair, struct options options);
void pair_reconnect(struct pair *pair);

#endif
