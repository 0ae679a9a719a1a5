/* SPDX-License-Identifier: GPL-2.0 */
/* Ids and descriptions may hold any byte. These make them harmless in each kind of output. */
#ifndef SOFTIB_VIEW_QUOTE_H
#define SOFTIB_VIEW_QUOTE_H

#include <stdio.h>

#include "topology/model.h"

#define USEC_PER_MSEC	1000
#define FAULT_TEXT_MAX	32

bool is_c1_control(const char *text);
void put_plain(const char *text);
void put_dot_text(const char *text);
void format_fault(char text[FAULT_TEXT_MAX], enum fault fault, uint64_t value);

#endif
