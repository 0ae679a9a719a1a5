// SPDX-License-Identifier: GPL-2.0
/* An MR does not show its page list, so the comparison links its own copy of the mapper. */
#include "mem/map_sg.c"
