// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps softib1 busy with directed-route queries from softib0 until it is killed. The node's own
 * agent answers NodeInfo; the core answers SMInfo, for want of a manager.
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "mad/lib/umad.h"

#define OUTSTANDING	128
#define TIMEOUT_MS	500
#define NODE_INFO	0x11
#define SM_INFO		0x20
#define PERMISSIVE_LID	0xffff
#define DR_LIDS_OFFSET	32
#define PATH_OFFSET	128

int main(void)
{
	const uint8_t path[] = { 0, 1, 2 };
	int fd = open_agent("softib0", CLASS_DR_SMP, 0);
	struct message *query = new_message(CLASS_DR_SMP, METHOD_GET, 0, PERMISSIVE_LID, MAD_BYTES);

	query->hdr.timeout_ms = TIMEOUT_MS;
	query->class_version = 1;
	query->class_specific = htobe16(sizeof(path) - 1);
	memset(mad_of(query) + DR_LIDS_OFFSET, 0xff, 2 * sizeof(__be16));
	memcpy(mad_of(query) + PATH_OFFSET, path, sizeof(path));

	for (uint32_t tid = 0;; tid++) {
		if (tid >= OUTSTANDING)
			free(receive_message(fd, PATIENCE_MS, NULL));
		query->tid = htobe64(tid);
		query->attr_id = htobe16(tid % 2 ? SM_INFO : NODE_INFO);
		errno = send_message(fd, query, MAD_BYTES);
		if (errno)
			err(1, "cannot send");
	}
}
