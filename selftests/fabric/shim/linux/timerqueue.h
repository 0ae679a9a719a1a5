/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header, with a sorted chain. Equal times keep their order. */
#ifndef SOFTIB_SHIM_TIMERQUEUE_H
#define SOFTIB_SHIM_TIMERQUEUE_H

#include <linux/types.h>

struct timerqueue_node { struct timerqueue_node *next; bool queued; s64 expires; };
struct timerqueue_head { struct timerqueue_node *first; };

#define timerqueue_init(node)		((node)->queued = false)
#define timerqueue_node_queued(node)	((node)->queued)
#define timerqueue_getnext(head)	((head)->first)

static inline void timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *node)
{
	struct timerqueue_node **at = &head->first;

	while (*at && (*at)->expires <= node->expires)
		at = &(*at)->next;
	*node = (struct timerqueue_node){ *at, true, node->expires };
	*at = node;
}

static inline void timerqueue_del(struct timerqueue_head *head, struct timerqueue_node *node)
{
	struct timerqueue_node **at = &head->first;

	while (*at != node)
		at = &(*at)->next;
	*at = node->next;
	node->queued = false;
}

#endif
