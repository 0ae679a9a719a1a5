// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <softib/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devinfo.h"
#include "scan.h"
#include "text.h"

/* The flags of general_odp_caps, which are printed only as words, one on each line after it */
#define ODP_SUPPORT		1
#define ODP_SUPPORT_IMPLICIT	2
#define NAME_CHARACTERS		"abcdefghijklmnopqrstuvwxyz_"
#define FLAG_CHARACTERS		"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_- \t"
/* The first limit that every version prints */
#define FIRST_LIMIT		"max_mr_size:"
#define QUOTED_LINE_MAX		60

struct adapter {
	uint64_t values[SOFTIB_LIMITS];
	unsigned int lines[SOFTIB_LIMITS];	/* 0 for one that the file has not given */
	bool in_tag_matching;			/* the next max_sge is that of a tag */
};

/* What rdma-core's and Mellanox OFED's ibv_devinfo print besides the limits that softib takes. */
static const char *const other_lines[] = {
	/* Identity and state */
	"hca_id:*", "transport:*", "fw_ver:*", "node_guid:*", "sys_image_guid:*", "vendor_*:*",
	"hw_ver:*", "board_id:*", "phys_*:*", "port*:*", "Device ports:", "state:*", "active_*:*",
	"effective_speed:*", "sm_*:*", "link_layer:*", "*_cntr:*", "subnet_timeout:*",
	"init_type_reply:*", "GID\\[*", "local_ca_ack_delay:*", "hca_core_clock*", "core clock*",
	"completion*timestamp*", "num_comp_vectors:*",
	/* What follows from other lines */
	"max_pkeys:*", "max_res_rd_atom:*",
	/* Features that softib lacks */
	"*[_ ]caps*", "*flags:*", "*[Ss]upport*", "max_ee*:*", "max_rdd:*", "max_raw_*:*",
	"*_fmr:*", "max_tso:*", "max_rwq_*:*", "rx_*:*", "max_wq_type_rq:*", "qp_rate_limit_*:*",
	"max_rndv_hdr_size:*", "max_num_tags:*", "max_ops:*", "max_cq_count:*", "max_cq_period:*",
	"max_comp_cntr*", "*device memory*", "*log*atomic*", "max fetch and add*", "*_klm*:*",
	"max_umr_*:*", "UMR fixed size:", "max entity size:*", "max_size:*", "max_dct:*",
	"max_device_ctx:*", "Log number of*", "[0-9]* bytes", "*offload", "Delay drop",
	"fetch_add:*", "*swap:*",
};

/* Sizes that softib's ports always have. */
static const struct fixed_size {
	const char *name;
	uint64_t value;
} fixed_sizes[] = {
	{ "pkey_tbl_len", 128 }, { "gid_tbl_len", 8 }, { "max_vl_num", 8 }, {}
};

static bool is_other_line(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_lines); i++) {
		if (!fnmatch(other_lines[i], text, 0))
			return true;
	}
	return !text[strspn(text, FLAG_CHARACTERS)] || *text == '#';
}

/* Also takes the last number of "ATOMIC_HCA (1)", and the first of "4096 (5)". */
static bool scan_value(const char *at, uint64_t *value)
{
	char *end;

	at = skip_blanks(at);
	if (!isdigit((unsigned char)*at) && strchr(at, '('))
		at = strchr(at, '(') + 1;
	errno = 0;
	*value = strtoull(at, &end, strncasecmp(at, "0x", strlen("0x")) ? 10 : 16);
	return isdigit((unsigned char)*at) && !errno && strchr("()#", *skip_blanks(end));
}

static int take_value(struct adapter *adapter, enum softib_limit limit, const char *at,
		      unsigned int line, struct diag *diag)
{
	const struct softib_limit_range *range = softib_limit_range(limit);
	uint64_t value = 0;

	if (limit != SOFTIB_LIMIT_ODP && !scan_value(at, &value))
		return diag_error(diag, line, "%s has no number", range->name);
	if (value < range->least)
		return diag_error(diag, line, "%s must be at least %llu, for the kernel's own use",
				  range->name, range->least);
	/* Old drivers give 0 for no limit. */
	adapter->values[limit] = limit == SOFTIB_LIMIT_AH && !value ? range->most : value;
	adapter->lines[limit] = line;
	return 0;
}

/* Returns whether the line gives such a size. */
static bool check_fixed_size(struct span name, const char *at, unsigned int line, struct diag *diag)
{
	const struct fixed_size *size = fixed_sizes;
	uint64_t value;

	while (size->name && !span_is(name, size->name))
		size++;
	if (!size->name)
		return false;
	if (!scan_literal(&at, ":") || !scan_value(at, &value) || value != size->value)
		diag_warn(diag, line, "line ignored: softib's %s is always %" PRIu64, size->name,
			  size->value);
	return true;
}

/* SOFTIB_LIMITS if it is none. Where there is a longer form of the flags, it comes later. */
static enum softib_limit limit_named(struct span name)
{
	enum softib_limit limit = 0;

	if (span_is(name, "device_cap_flags"))
		return SOFTIB_LIMIT_CAP_FLAGS;
	while (limit < SOFTIB_LIMITS && !span_is(name, softib_limit_range(limit)->name))
		limit++;
	return limit;
}

static int take_line(struct adapter *adapter, const char *text, unsigned int line,
		     struct diag *diag)
{
	const struct span name = { text, strspn(text, NAME_CHARACTERS) };
	const enum softib_limit limit = limit_named(name);
	const char *at = text;

	if (scan_literal(&at, "ODP_SUPPORT"))
		adapter->values[SOFTIB_LIMIT_ODP] |= *at == '_' ? ODP_SUPPORT_IMPLICIT :
								  ODP_SUPPORT;
	if (limit == SOFTIB_LIMIT_SGE && adapter->in_tag_matching) {
		adapter->in_tag_matching = false;
		return 0;
	}
	adapter->in_tag_matching |= span_is(name, "max_num_tags");
	at = name.start + name.len;
	if (limit < SOFTIB_LIMITS && scan_literal(&at, ":"))
		return take_value(adapter, limit, at, line, diag);
	if (!check_fixed_size(name, at, line, diag) && !is_other_line(text))
		diag_warn(diag, line, "line ignored: %.*s", QUOTED_LINE_MAX, text);
	return 0;
}

/* What pdsh, srun or a mail program has put before each line of the first adapter. */
static struct span find_prefix(const char *text)
{
	const char *end = strstr(text, FIRST_LIMIT), *start = end;

	while (start > text && start[-1] != '\n')
		start--;
	start = skip_blanks(start);
	for (const char *at = start; at < end; at++) {
		if (skip_blanks(at) == end)
			return (struct span){ start, at - start };
	}
	return (struct span){ start, end - start };
}

static int take_lines(struct adapter *adapter, char *text, struct diag *diag)
{
	const struct span prefix = find_prefix(text);
	const struct lines lines = text_split(text);
	unsigned int number = 0, adapters = 0, other = 0;

	for_each_line(line, &lines) {
		const char *at = skip_blanks(line);
		const bool ours = !strncmp(at, prefix.start, prefix.len);
		const bool starts = strstr(at, "hca_id:");

		number++;
		if (starts && (!ours || adapters++))
			other = other ?: number;
		if (adapters > 1)
			break;
		/* A limit that is added by hand has no prefix. */
		if (!ours && limit_named((struct span){ at, strcspn(at, ":") }) == SOFTIB_LIMITS)
			continue;
		if (take_line(adapter, skip_blanks(at + (ours ? prefix.len : 0)), number, diag))
			return -1;
	}
	if (other)
		diag_warn(diag, other, "only the first adapter is used");
	/* The last limit that every version prints */
	if (!adapter->lines[SOFTIB_LIMIT_SRQ])
		return diag_error(diag, number, "it ends before max_srq; is it cut short?");
	return 0;
}

/* Writes them as the "limits" attribute of configfs takes them. */
int devinfo_parse(char limits[LIMITS_TEXT_MAX], const uint8_t *data, size_t size, struct diag *diag)
{
	char *text = text_decode(data, size, diag), beyond[LIMITS_TEXT_MAX] = "";
	struct adapter adapter = {};
	int err;

	if (!text)
		return -1;
	if (strstr(text, FIRST_LIMIT))
		err = take_lines(&adapter, text, diag);
	else
		err = diag_error(diag, 0, "no max_mr_size; is it from ibv_devinfo -v?");
	free(text);
	for (enum softib_limit limit = 0; !err && limit < SOFTIB_LIMITS; limit++) {
		const struct softib_limit_range *range = softib_limit_range(limit);

		if (adapter.values[limit] > range->most)
			sprintf(beyond + strlen(beyond), ", %s %llu", range->name, range->most);
		else if (adapter.lines[limit])
			limits += sprintf(limits, "%s=%" PRIu64 " ", range->name,
					  adapter.values[limit]);
	}
	if (*beyond)
		diag_warn(diag, 0, "this adapter has more than softib, which stays at%s",
			  beyond + 1);
	return err;
}
