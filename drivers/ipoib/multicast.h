/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IPOIB_MULTICAST_H
#define IPOIB_MULTICAST_H

#include "dest.h"

struct ipoib_dest *ipoib_group_create(struct ipoib_dev *priv, const struct ipoib_addr *addr);
void ipoib_groups_hurry(struct ipoib_dev *priv);
bool ipoib_group_is_send_only(struct ipoib_dest *dest);
void ipoib_groups_reconcile(struct ipoib_dev *priv);
void ipoib_groups_flush(struct ipoib_dev *priv);

#endif /* IPOIB_MULTICAST_H */
