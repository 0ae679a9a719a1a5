/* SPDX-License-Identifier: GPL-2.0 */
/* On-demand paging. The calls for one struct softib_key_user are serialised by its owner. */
#ifndef SOFTIB_MEM_PAGING_H
#define SOFTIB_MEM_PAGING_H

#include <linux/ktime.h>

#include "mem/key.h"

/* A responder waits so long for a page before it tells the requester to try again. */
#define SOFTIB_PAGE_PATIENCE_MS	8

/* Each of these lets go of more than the one before it. */
enum softib_unpin {
	SOFTIB_UNPIN_USED,	/* pages that an earlier segment has had */
	SOFTIB_UNPIN_PRESENT,	/* also those that came for a request which has not been repeated */
	SOFTIB_UNPIN_ALL,	/* also faults that have failed, or are still under way */
};

int softib_paging_init(void);
void softib_paging_exit(void);

enum softib_reason softib_pages_pin(struct softib_key_user *user, u64 addr, u32 len, u32 ahead,
				    bool write);
void *softib_pages_map(struct softib_key_user *user, u64 addr, u32 *len, bool write);
void softib_pages_unpin(struct softib_key_user *user, enum softib_unpin which);
bool softib_pages_overdue(const struct softib_key_user *user);
int softib_pages_prefetch(struct mm_struct *mm, u64 addr, u32 len, bool write);

#endif /* SOFTIB_MEM_PAGING_H */
