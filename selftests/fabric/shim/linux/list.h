/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header. */
#ifndef SOFTIB_SHIM_LIST_H
#define SOFTIB_SHIM_LIST_H

#include <linux/types.h>

struct list_head { struct list_head *next, *prev; };

#define LIST_HEAD_INIT(head)			{ &(head), &(head) }
#define INIT_LIST_HEAD(head)			(*(head) = (struct list_head){ head, head })
#define list_empty(head)			((head)->next == (head))
#define list_del_init(entry)			(list_del(entry), INIT_LIST_HEAD(entry))
#define list_first_entry(head, type, member)	container_of((head)->next, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))
#define list_for_each_entry(pos, head, member)						\
	for (struct list_head *at_ = (head)->next;					\
	     at_ != (head) && (pos = container_of(at_, typeof(*pos), member)); at_ = at_->next)

static inline void list_add_tail(struct list_head *entry, struct list_head *before)
{
	*entry = (struct list_head){ before, before->prev };
	before->prev = entry;
	entry->prev->next = entry;
}

static inline void list_del(struct list_head *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
	*entry = (struct list_head){};
}

static inline void list_move_tail(struct list_head *entry, struct list_head *before)
{
	list_del(entry);
	list_add_tail(entry, before);
}

static inline void list_splice(struct list_head *from, struct list_head *to)
{
	while (from->prev != from)
		list_move_tail(from->prev, to->next);
}

#endif
