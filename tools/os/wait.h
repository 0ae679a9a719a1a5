/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for a condition, until a deadline or until the user interrupts. */
#ifndef SOFTIB_OS_WAIT_H
#define SOFTIB_OS_WAIT_H

#include <stdbool.h>
#include <stdint.h>

#define MSEC_PER_SEC	1000

enum wait_result {
	WAIT_FAILED = -1,	/* and reported */
	WAIT_DONE,
	WAIT_PENDING,
};

void catch_interrupts(void);
void ignore_interrupts(void);
int check_interrupt(void);
uint64_t now_ms(void);
enum wait_result wait_until(enum wait_result (*probe)(void *context), void *context,
			    unsigned int seconds);

#endif
