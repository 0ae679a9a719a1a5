/* SPDX-License-Identifier: GPL-2.0 */
/* The limits of the kernel's table of neighbours, which all network namespaces share. */
#ifndef SOFTIB_OS_NEIGHBOURS_H
#define SOFTIB_OS_NEIGHBOURS_H

int neighbours_make_room(unsigned int interfaces, unsigned int peers);
int neighbours_restore(const char *change);

#endif
