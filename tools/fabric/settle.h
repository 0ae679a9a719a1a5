/* SPDX-License-Identifier: GPL-2.0 */
/* Waits for the subnet manager to catch up with the fabric. */
#ifndef SOFTIB_FABRIC_SETTLE_H
#define SOFTIB_FABRIC_SETTLE_H

int fabric_settle(unsigned int seconds);

#endif
