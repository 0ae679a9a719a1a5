// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>

#include "quote.h"
#include "topology/text.h"

#define C1_LEAD		0xc2
#define C1_END		0xa0

/* In UTF-8, where they take two bytes. */
bool is_c1_control(const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;

	return bytes[0] == C1_LEAD && !isascii(bytes[1]) && bytes[1] < C1_END;
}

/* The length of the printable character that starts @text, or 0. */
static size_t printable_length(const char *text)
{
	return iscntrl((unsigned char)*text) || is_c1_control(text) ? 0 : utf8_length(text);
}

void put_plain(const char *text)
{
	for (size_t len; *text; text += len ?: 1) {
		len = printable_length(text);
		if (len)
			fwrite(text, len, 1, stdout);
		else
			putchar('?');
	}
}

/* For use between quotes. Graphviz expands both backslash escapes and HTML entities there. */
void put_dot_text(const char *text)
{
	for (size_t len; *text; text += len ?: 1) {
		len = printable_length(text);
		if (*text == '"' || *text == '\\')
			printf("\\%c", *text);
		else if (*text == '&')
			fputs("&amp;", stdout);
		else if (len)
			fwrite(text, len, 1, stdout);
		else
			putchar('?');
	}
}

/* In the units of "softib fault": percent, or milliseconds. */
void format_fault(char text[FAULT_TEXT_MAX], enum fault fault, uint64_t value)
{
	if (fault == FAULT_SEED)
		snprintf(text, FAULT_TEXT_MAX, "%" PRIu64, value);
	else
		snprintf(text, FAULT_TEXT_MAX, "%.10g",
			 (double)value / (fault == FAULT_DELAY ? USEC_PER_MSEC : PPM_PER_PERCENT));
}
