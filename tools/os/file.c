// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"

#define FIRST_BUFFER	4096
#define WALK_FDS	8

/* Returns the bytes and a final NUL, for the caller to free. Fails with EFBIG beyond @limit. */
char *read_all(int fd, size_t limit, size_t *size)
{
	size_t capacity = 0, len = 0;
	char *data = NULL;
	ssize_t got;

	do {
		if (len == capacity) {
			char *bigger;

			capacity = capacity ? 2 * capacity : FIRST_BUFFER;
			bigger = realloc(data, capacity + 1);
			if (!bigger)
				goto err;
			data = bigger;
		}
		got = TEMP_FAILURE_RETRY(read(fd, data + len, len < limit ? capacity - len : 1));
		if (got < 0)
			goto err;
		len += got;
		if (len > limit) {
			errno = EFBIG;
			goto err;
		}
	} while (got);
	data[len] = '\0';
	if (size)
		*size = len;
	return data;
err:
	free(data);
	return NULL;
}

void close_keeping_errno(int fd)
{
	int saved = errno;

	close(fd);
	errno = saved;
}

/* The same for a path. */
char *read_file(const char *path, size_t limit, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	char *data = NULL;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size > (off_t)limit)
		errno = EFBIG;
	else
		data = read_all(fd, limit, size);
	close_keeping_errno(fd);
	return data;
}

/* The file's text without its last line end, for the caller to free. */
char *read_text(const char *format, ...)
{
	char path[PATH_MAX], *text;
	va_list args;
	size_t len;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	text = read_file(path, INT_MAX, &len);
	if (text && len && text[len - 1] == '\n')
		text[len - 1] = '\0';
	return text;
}

bool path_exists(const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return !access(path, F_OK);
}

int write_all(int fd, const void *data, size_t size)
{
	const char *at = data;

	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (done < 0)
			return -1;
		at += done;
		size -= done;
	}
	return 0;
}

/* Replaces the file at @path. */
int write_text(const char *path, mode_t mode, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode), err;

	if (fd < 0)
		return -1;
	err = dprintf(fd, "%s\n", text) < 0 ? -1 : 0;
	close_keeping_errno(fd);
	return err;
}

/* readdir() without "." and "..". @dir may be NULL, and then it is empty. */
struct dirent *next_entry(DIR *dir)
{
	struct dirent *entry;

	do {
		entry = dir ? readdir(dir) : NULL;
	} while (entry && (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")));
	return entry;
}

static const char *kept_name;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	if (!kept_name)
		return remove(path);
	return strcmp(path + walk->base, kept_name) && remove(path) && errno != ENOTEMPTY ? -1 : 0;
}

/* Unless @kept is NULL, files of that name stay, and the folders that hold them. */
int remove_tree(const char *path, const char *kept)
{
	kept_name = kept;
	return nftw(path, remove_entry, WALK_FDS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
