// SPDX-License-Identifier: GPL-2.0
/*
 * The driver describes a memory key by a context and a list, when it creates the key and later in
 * UMR work requests. This file makes the transport's keys say the same. Only the kernel's requests
 * come here: those of a user are decoded as binds and invalidations of windows.
 */

#include "connectx.h"

#define OCTOWORD_BYTES	16
#define KEY_INDEX	GENMASK(31, 8)

struct cx_key {
	struct softib_key *key;
	u8 mode;
	/* The driver creates thousands of keys in advance, so a list exists only while in use. */
	void *list;
	u64 capacity, filled;		/* in bytes, which are as many as in the driver's form */
};

static_assert(sizeof(struct softib_run) == sizeof(struct mlx5_klm));

static void load_pages(u64 *pages, const struct mlx5_mtt *entries, u64 count)
{
	u64 i;

	for (i = 0; i < count; i++)
		pages[i] = (uintptr_t)cx_memory(ALIGN_DOWN(be64_to_cpu(entries[i].ptag),
							   MLX5_ADAPTER_PAGE_SIZE));
}

/* The kernel's entries all have its key for DMA addresses. */
static void load_runs(struct softib_run *runs, const struct mlx5_klm *entries, u64 count)
{
	u64 end = 0, i;

	for (i = 0; i < count; i++) {
		runs[i].base = (uintptr_t)cx_memory(be64_to_cpu(entries[i].va)) - end;
		end += be32_to_cpu(entries[i].bcount);
		runs[i].end = end;
	}
}

/* A long list of pages comes in parts, in their order. */
static enum softib_reason key_load(struct cx_key *ckey, u64 offset, const void *entries, u64 bytes)
{
	const bool has_runs = ckey->mode == MLX5_MKC_ACCESS_MODE_KLMS;

	if (offset + bytes > ckey->capacity || (offset && (has_runs || offset != ckey->filled)))
		return SOFTIB_ERR_KEY_RANGE;
	if (!ckey->list)
		ckey->list = kvmalloc(ckey->capacity, GFP_NOIO);
	if (!ckey->list)
		return SOFTIB_ERR_NO_MEMORY;

	if (has_runs)
		load_runs(ckey->list, entries, bytes / sizeof(struct mlx5_klm));
	else
		load_pages(ckey->list + offset, entries, bytes / sizeof(struct mlx5_mtt));
	ckey->filled = offset + bytes;
	return SOFTIB_OK;
}

static void set_right(struct softib_key *key, u32 right, bool selected, bool granted)
{
	if (selected)
		key->access = (key->access & ~right) | (granted ? right : 0);
}

/* Takes those fields of @context that @mask selects. */
static void key_describe(struct cx_function *function, struct softib_key *key, const void *context,
			 u64 mask)
{
	if (mask & MLX5_MKEY_MASK_PD)
		key->pd = cx_pd(function, MLX5_GET(mkc, context, pd));
	if (mask & MLX5_MKEY_MASK_KEY)
		softib_key_retag(key, MLX5_GET(mkc, context, mkey_7_0));
	if (mask & MLX5_MKEY_MASK_START_ADDR)
		key->iova = MLX5_GET64(mkc, context, start_addr);
	if (mask & MLX5_MKEY_MASK_LEN)
		key->length = MLX5_GET64(mkc, context, len);
	if (mask & MLX5_MKEY_MASK_PAGE_SIZE)
		key->page_shift = MLX5_GET(mkc, context, log_page_size);
	set_right(key, SOFTIB_ACCESS_LOCAL_WRITE, mask & MLX5_MKEY_MASK_LW,
		  MLX5_GET(mkc, context, lw));
	set_right(key, SOFTIB_ACCESS_REMOTE_READ, mask & MLX5_MKEY_MASK_RR,
		  MLX5_GET(mkc, context, rr));
	set_right(key, SOFTIB_ACCESS_REMOTE_WRITE, mask & MLX5_MKEY_MASK_RW,
		  MLX5_GET(mkc, context, rw));
	set_right(key, SOFTIB_ACCESS_REMOTE_ATOMIC, mask & MLX5_MKEY_MASK_A,
		  MLX5_GET(mkc, context, a));
}

/* Makes a key valid, if its list covers its length. */
static enum softib_reason key_open(struct cx_key *ckey)
{
	struct softib_key *key = ckey->key;
	u64 covered = 0;

	if (ckey->mode == MLX5_MKC_ACCESS_MODE_PA) {
		key->kind = SOFTIB_KEY_DMA;
		key->offset = (uintptr_t)cx_memory(0);
		key->length = virt_to_phys(high_memory - 1) + 1;
		covered = key->length;
	} else if (ckey->filled && ckey->mode == MLX5_MKC_ACCESS_MODE_KLMS) {
		key->runs = ckey->list;
		key->run_count = ckey->filled / sizeof(*key->runs);
		covered = key->runs[key->run_count - 1].end;
	} else if (ckey->filled) {
		key->pages = ckey->list;
		key->offset = key->iova & (BIT_ULL(key->page_shift) - 1);
		covered = (ckey->filled / sizeof(*key->pages) << key->page_shift) - key->offset;
	}
	if (key->length > covered)
		return SOFTIB_ERR_KEY_RANGE;
	softib_key_make_valid(key);
	return SOFTIB_OK;
}

static enum softib_reason umr_load(struct cx_key *ckey, const struct cx_umr *umr, u32 umr_bytes)
{
	const struct mlx5_wqe_umr_ctrl_seg *control = &umr->control;
	const u64 bytes = be16_to_cpu(control->xlt_octowords) * OCTOWORD_BYTES;
	const struct mlx5_wqe_data_seg *pointer = (const void *)(umr + 1);
	const bool is_inline = control->flags & MLX5_UMR_INLINE;
	u64 offset = 0;

	if (!bytes)
		return SOFTIB_OK;
	if (control->flags & MLX5_UMR_TRANSLATION_OFFSET_EN)
		offset = ((u64)be32_to_cpu(control->xlt_offset_47_16) << 16 |
			  be16_to_cpu(control->xlt_offset)) * OCTOWORD_BYTES;
	if (umr_bytes < sizeof(*umr) + (is_inline ? bytes : sizeof(*pointer)))
		return SOFTIB_ERR_WR_SGE_COUNT;
	if (is_inline)
		return key_load(ckey, offset, umr + 1, bytes);
	return key_load(ckey, offset, cx_memory(be64_to_cpu(pointer->addr)), bytes);
}

/* The driver's own QP for UMRs registers users' memory. Any other one does fast registrations. */
static enum softib_reason umr_apply(struct cx_qp *cqp, struct cx_key *ckey,
				    const struct cx_umr *umr, u32 bytes)
{
	const bool fast = MLX5_GET(qpc, cqp->context, st) != MLX5_QP_ST_REG_UMR;
	const u64 mask = be64_to_cpu(umr->control.mkey_mask);
	struct softib_key *key = ckey->key;
	enum softib_reason reason;
	bool valid = key->valid;

	if (fast && key->pd != cqp->qp->spec.pd)
		return SOFTIB_ERR_KEY_WRONG_PD;
	if (valid && umr->control.flags & MLX5_UMR_CHECK_NOT_FREE)
		return SOFTIB_ERR_KEY_IN_USE;
	if (!valid && umr->control.flags & MLX5_UMR_CHECK_FREE)
		return SOFTIB_ERR_KEY_STALE;

	softib_key_make_invalid(&cqp->qp->transport->keys, key);
	key->kind = fast ? SOFTIB_KEY_FAST : SOFTIB_KEY_USER;
	key_describe(cqp->function, key, &umr->context, mask);
	if (mask & MLX5_MKEY_MASK_FREE)
		valid = !MLX5_GET(mkc, &umr->context, free);
	if (mask & MLX5_MKEY_MASK_FREE && !valid) {
		kvfree(ckey->list);
		ckey->list = NULL;
		ckey->filled = 0;
	}
	reason = umr_load(ckey, umr, bytes);
	return reason || !valid ? reason : key_open(ckey);
}

/* Carries out a UMR of @bytes. The requester is locked. */
enum softib_reason cx_run_umr(struct cx_qp *cqp, const struct cx_umr *umr, u32 bytes)
{
	struct softib_keys *keys = &cqp->qp->transport->keys;
	enum softib_reason reason = SOFTIB_ERR_KEY_UNKNOWN;
	struct cx_key *ckey;

	softib_key_release(&cqp->qp->req.task.memory);
	mutex_lock(&keys->lock);
	ckey = xa_load(&cqp->function->keys, FIELD_GET(KEY_INDEX, be32_to_cpu(umr->head.imm)));
	if (ckey)
		reason = umr_apply(cqp, ckey, umr, bytes);
	mutex_unlock(&keys->lock);
	return reason;
}

/* A window looks like the kernel's key for memory with gaps, until the kernel registers that. */
static enum softib_key_kind key_kind(const void *context)
{
	if (!MLX5_GET(mkc, context, free))
		return SOFTIB_KEY_USER;
	if (MLX5_GET(mkc, context, access_mode_1_0) != MLX5_MKC_ACCESS_MODE_KLMS)
		return SOFTIB_KEY_FAST;
	return MLX5_GET(mkc, context, en_rinval) ? SOFTIB_KEY_WINDOW_2 : SOFTIB_KEY_WINDOW_1;
}

static int key_define(struct cx_function *function, struct cx_key *ckey,
		      const struct cx_command *command)
{
	const void *context = MLX5_ADDR_OF(create_mkey_in, command->in, memory_key_mkey_entry);
	const void *list = MLX5_ADDR_OF(create_mkey_in, command->in, klm_pas_mtt);
	struct softib_key *key = ckey->key;

	ckey->mode = MLX5_GET(mkc, context, access_mode_1_0);
	ckey->capacity = ALIGN((u64)MLX5_GET(mkc, context, translations_octword_size) *
			       OCTOWORD_BYTES, CX_UMR_LIST_ALIGNMENT);
	if (MLX5_GET(mkc, context, access_mode_4_2) || ckey->mode > MLX5_MKC_ACCESS_MODE_KLMS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	key->kind = key_kind(context);
	/* On a ConnectX, any region may have windows. */
	key->access = SOFTIB_ACCESS_MW_BIND;
	key_describe(function, key, context, U64_MAX);
	if (command->in_end > list && key_load(ckey, 0, list, command->in_end - list))
		return MLX5_CMD_STAT_LIM_ERR;
	if (!MLX5_GET(mkc, context, free) && key_open(ckey))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return MLX5_CMD_STAT_OK;
}

/* Windows onto a key do not keep it, as they do on softib's own HCA. They become invalid. */
static void key_free(struct softib_keys *keys, struct cx_key *ckey)
{
	mutex_lock(&keys->lock);
	softib_key_make_invalid(keys, ckey->key);
	mutex_unlock(&keys->lock);
	softib_key_remove(keys, ckey->key);
	kvfree(ckey->list);
	kfree(ckey);
}

int cx_create_key(struct cx_function *function, const struct cx_command *command)
{
	struct softib_keys *keys = &function->adapter->transport.keys;
	struct softib_key *key = softib_key_alloc(SOFTIB_KEY_FAST, NULL);
	struct cx_key *ckey = kzalloc(sizeof(*ckey), GFP_KERNEL);
	u32 index;
	int status;

	if (!key || !ckey || softib_key_publish(keys, key)) {
		kfree(key);
		kfree(ckey);
		return MLX5_CMD_STAT_LIM_ERR;
	}
	ckey->key = key;
	index = FIELD_GET(KEY_INDEX, key->value);

	mutex_lock(&keys->lock);
	status = key_define(function, ckey, command);
	mutex_unlock(&keys->lock);
	if (!status && xa_insert(&function->keys, index, ckey, GFP_KERNEL))
		status = MLX5_CMD_STAT_LIM_ERR;
	if (status)
		key_free(keys, ckey);
	else
		MLX5_SET(create_mkey_out, command->out, mkey_index, index);
	return status;
}

int cx_destroy_key(struct cx_function *function, u32 index)
{
	struct cx_key *ckey = xa_erase(&function->keys, index);

	if (!ckey)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	key_free(&function->adapter->transport.keys, ckey);
	return MLX5_CMD_STAT_OK;
}
