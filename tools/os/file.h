/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files. These print nothing: a failure leaves its cause in errno. */
#ifndef SOFTIB_OS_FILE_H
#define SOFTIB_OS_FILE_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "topology/diag.h"

char *read_all(int fd, size_t limit, size_t *size);
char *read_file(const char *path, size_t limit, size_t *size);
__printf(1, 2) char *read_text(const char *format, ...);
__printf(1, 2) bool path_exists(const char *format, ...);
int write_all(int fd, const void *data, size_t size);
int write_text(const char *path, mode_t mode, const char *text);
void close_keeping_errno(int fd);
struct dirent *next_entry(DIR *dir);
int remove_tree(const char *path, const char *kept);

#endif
