// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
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

struct adapter {
	uint64_t values[SOFTIB_LIMITS];
	unsigned int lines[SOFTIB_LIMITS];	/* 0 for one that the file has not given */
};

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

static int take_line(struct adapter *adapter, const char *at, unsigned int line, struct diag *diag)
{
	struct span name = { skip_blanks(at), strspn(skip_blanks(at), NAME_CHARACTERS) };

	if (scan_literal(&at, "ODP_SUPPORT"))
		adapter->values[SOFTIB_LIMIT_ODP] |= *at == '_' ? ODP_SUPPORT_IMPLICIT :
								  ODP_SUPPORT;
	at = name.start + name.len;
	if (!scan_literal(&at, ":"))
		return 0;
	/* Where there is a longer form of the flags, it comes later. */
	if (span_is(name, "device_cap_flags"))
		return take_value(adapter, SOFTIB_LIMIT_CAP_FLAGS, at, line, diag);
	for (enum softib_limit limit = 0; limit < SOFTIB_LIMITS; limit++) {
		if (span_is(name, softib_limit_range(limit)->name))
			return take_value(adapter, limit, at, line, diag);
	}
	return 0;
}

static int take_lines(struct adapter *adapter, char *text, struct diag *diag)
{
	const struct lines lines = text_split(text);
	unsigned int number = 0, adapters = 0;

	for_each_line(line, &lines) {
		const char *at = line;

		number++;
		if (scan_literal(&at, "hca_id:") && adapters++) {
			diag_warn(diag, number, "only the first adapter is used");
			break;
		}
		if (take_line(adapter, line, number, diag))
			return -1;
	}
	/* The first and the last of those that every version prints */
	if (!adapter->lines[SOFTIB_LIMIT_MR_SIZE])
		return diag_error(diag, 0, "no max_mr_size; is it from ibv_devinfo -v?");
	if (!adapter->lines[SOFTIB_LIMIT_SRQ])
		return diag_error(diag, number, "it ends before max_srq; is it cut short?");
	return 0;
}

/* Writes them as the "limits" attribute of configfs takes them. */
int devinfo_parse(char limits[LIMITS_TEXT_MAX], const uint8_t *data, size_t size, struct diag *diag)
{
	char *text = text_decode(data, size, diag), beyond[LIMITS_TEXT_MAX] = "";
	struct adapter adapter = {};
	int err = text ? take_lines(&adapter, text, diag) : -1;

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
