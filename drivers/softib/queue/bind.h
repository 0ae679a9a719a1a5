/* SPDX-License-Identifier: GPL-2.0 */
/* The operations that change what a key stands for. All may sleep. */
#ifndef SOFTIB_QUEUE_BIND_H
#define SOFTIB_QUEUE_BIND_H

#include "mem/key.h"
#include "queue/wqe.h"

enum softib_reason softib_key_register(const struct softib_key_user *user,
				       const struct softib_binding *binding);
enum softib_reason softib_key_bind(const struct softib_key_user *user,
				   const struct softib_binding *binding);
enum softib_reason softib_key_invalidate(const struct softib_key_user *user, u32 value,
					 bool remote);

#endif /* SOFTIB_QUEUE_BIND_H */
