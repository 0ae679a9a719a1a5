/* SPDX-License-Identifier: GPL-2.0 */
/* Undoes what editors, shells and terminals do to a text file. */
#ifndef SOFTIB_TOPOLOGY_TEXT_H
#define SOFTIB_TOPOLOGY_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "diag.h"

char *text_decode(const uint8_t *data, size_t size, struct diag *diag);
void text_make_utf8(char *out, const char *text);
size_t utf8_length(const char *text);

#endif
