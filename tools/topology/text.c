// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

#define ESC			0x1b
#define DEL			0x7f
#define SNIFF_BYTES		256
#define UTF8_BOM		"\xef\xbb\xbf"
#define GZIP_MAGIC		"\x1f\x8b"
#define UTF8_REPLACEMENT	"\xef\xbf\xbd"
#define UTF8_MAX		4
#define PREFIX_MAX		256
#define UTF16_UNIT		2

/* The length of the character that starts @text, or 0 if it is not valid UTF-8. */
size_t utf8_length(const char *text)
{
	size_t left = strnlen(text, UTF8_MAX), room = sizeof(uint32_t);
	char code[sizeof(uint32_t)], *out = code, *in = (char *)text;
	static iconv_t decoder;

	if (isascii(*text))
		return 1;
	decoder = decoder ?: iconv_open("UTF-32LE", "UTF-8");
	iconv(decoder, &in, &left, &out, &room);
	return in - text;
}

/* Writes UTF-8 to @out, which has room for twice @size, and returns its length. */
static size_t to_utf8(char *out, const void *data, size_t size, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char *in = (char *)data, *end = out;
	size_t room = 2 * size;

	/* Only UTF-16 can be invalid: half of a surrogate pair. */
	while (iconv(converter, &in, &size, &end, &room) == (size_t)-1 && size >= UTF16_UNIT &&
	       (errno == EILSEQ || errno == EINVAL)) {
		end = stpcpy(end, UTF8_REPLACEMENT);
		room -= strlen(UTF8_REPLACEMENT);
		in += UTF16_UNIT;
		size -= UTF16_UNIT;
	}
	iconv_close(converter);
	return end - out;
}

/* Copies @text to @out, which has room for twice as much. What is not UTF-8 is Latin-1. */
void text_make_utf8(char *out, const char *text)
{
	for (size_t len; *text; text += len ?: 1) {
		len = utf8_length(text);
		out = len ? mempcpy(out, text, len) : out + to_utf8(out, text, 1, "ISO-8859-1");
	}
	*out = '\0';
}

/* Without a byte-order mark, UTF-16 shows by the zero half of each ASCII character. */
static const char *utf16_kind(const uint8_t *data, size_t size)
{
	size_t sample = size < SNIFF_BYTES ? size : SNIFF_BYTES;
	size_t zeros[2] = {};

	if (size < UTF16_UNIT)
		return NULL;
	if (data[0] == 0xff && data[1] == 0xfe)
		return "UTF-16LE";
	if (data[0] == 0xfe && data[1] == 0xff)
		return "UTF-16BE";
	for (size_t i = 0; i < sample; i++)
		zeros[i % 2] += !data[i];
	if (zeros[1] > sample / 4 && !zeros[0])
		return "UTF-16LE";
	return zeros[0] > sample / 4 && !zeros[1] ? "UTF-16BE" : NULL;
}

/* Steps over a terminal's escape sequence (ECMA-48), but never past the end of its line. */
static const char *skip_escape(const char *at)
{
	at++;
	if (*at == ']') {
		at += strcspn(at, "\a\x1b\r\n");
		return at + (*at == '\a');
	}
	if (*at == '[') {
		at++;
		at += strspn(at, "0123456789:;<=>?");
	}
	at += strspn(at, " ()");
	return at + (*at >= '0' && *at < DEL);
}

/* Leaves one kind of line end, and no control character but that and the tab. */
static void clean(char *text)
{
	const char *in = text;
	char *out = text;

	while (*in) {
		unsigned char c = *in;

		if (c == ESC) {
			in = skip_escape(in);
		} else if (!strncmp(in, UTF8_BOM, strlen(UTF8_BOM))) {
			in += strlen(UTF8_BOM);
		} else if (c == '\r') {
			in += strspn(in, "\r");
			if (*in != '\n')
				*out++ = '\n';
		} else {
			*out++ = (c < ' ' && c != '\n' && c != '\t') || c == DEL ? ' ' : c;
			in++;
		}
	}
	*out = '\0';
}

static unsigned int last_line_of(const char *text)
{
	unsigned int line = 1;

	while (*text)
		line += *text++ == '\n';
	return line;
}

/* Returns the file as a string for the caller to free, or NULL after an error. */
char *text_decode(const uint8_t *data, size_t size, struct diag *diag)
{
	const char *utf16 = utf16_kind(data, size);
	size_t len = size;
	char *text;

	if (size >= strlen(GZIP_MAGIC) && !memcmp(data, GZIP_MAGIC, strlen(GZIP_MAGIC))) {
		diag_error(diag, 1, "this file is compressed; unpack it with gunzip");
		return NULL;
	}
	text = malloc(2 * size + 1);
	if (!text) {
		diag_no_memory(diag);
		return NULL;
	}
	if (utf16)
		len = to_utf8(text, data, size, utf16);
	else
		memcpy(text, data, size);
	text[len] = '\0';

	if (strlen(text) < len) {
		diag_error(diag, last_line_of(text), "a NUL byte; give text, in UTF-8 or UTF-16");
		free(text);
		return NULL;
	}
	clean(text);
	return text;
}

static const char *next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + !!*at;
}

/* pdsh and its kind start each line with "HOST: ". If most lines have one such start, blanks it. */
void text_remove_prefix(char *text)
{
	const char *sample = text + strlen(text) / 2;
	unsigned int lines = 0, prefixed = 0;
	char prefix[PREFIX_MAX];
	size_t len;

	while (sample > text && sample[-1] != '\n')
		sample--;
	len = strcspn(sample, " \t\n");
	if (len < 2 || len >= PREFIX_MAX || sample[len - 1] != ':')
		return;
	memcpy(prefix, sample, len);
	for (const char *at = text; *at; at = next_line(at)) {
		lines += *at != '\n';
		prefixed += !strncmp(at, prefix, len);
	}
	/* Half of iblinkinfo's lines can start with "CA:". */
	for (const char *at = text; *at && 3 * prefixed > 2 * lines; at = next_line(at)) {
		if (!strncmp(at, prefix, len))
			memset(text + (at - text), ' ', len);
	}
}

/* Overwrites the line ends of @text. */
struct lines text_split(char *text)
{
	size_t len = strlen(text);
	struct lines lines = { text, text + len, len && text[len - 1] != '\n' };

	while ((text = strchr(text, '\n')))
		*text++ = '\0';
	return lines;
}

const char *text_next_line(const struct lines *lines, const char *line)
{
	line += strlen(line) + 1;
	return line < lines->end ? line : NULL;
}

bool text_may_be_cut(const struct lines *lines, const char *line)
{
	return lines->unterminated && !text_next_line(lines, line);
}
