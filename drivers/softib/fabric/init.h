/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops the parts of the fabric. */
#ifndef SOFTIB_FABRIC_INIT_H
#define SOFTIB_FABRIC_INIT_H

struct softib_agent_ops;

int softib_fabric_init(const struct softib_agent_ops *agents);
void softib_fabric_exit(void);

int softib_capture_device_init(void);
void softib_capture_device_exit(void);

#endif /* SOFTIB_FABRIC_INIT_H */
