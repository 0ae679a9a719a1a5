// SPDX-License-Identifier: GPL-2.0
/* Reads what is written to attributes. */
#include <linux/ctype.h>
#include <linux/inet.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>
#include <net/ipv6.h>
#include <rdma/ib_verbs.h>

#include "configfs/item.h"

#define MAX_WRITE_BYTES	1024

ssize_t softib_store(struct config_item *ci, const char *page, size_t len, softib_store_fn *store)
{
	char *text;
	int err;

	if (len > MAX_WRITE_BYTES || memchr(page, 0, len))
		return softib_errorf(-EINVAL, "a write is text of at most %u bytes",
				     MAX_WRITE_BYTES);
	text = kmemdup_nul(page, len - (page[len - 1] == '\n'), GFP_KERNEL);
	if (!text)
		return softib_error_no_memory();

	mutex_lock(&softib_config_lock);
	err = store(ci, text);
	mutex_unlock(&softib_config_lock);
	kfree(text);
	return err ? err : len;
}

ssize_t softib_show(struct config_item *ci, char *page, softib_show_fn *show)
{
	ssize_t len;

	mutex_lock(&softib_config_lock);
	len = show(ci, page);
	mutex_unlock(&softib_config_lock);
	return len;
}

/* The kernel's isspace() takes 0xa0 for a space, which would split UTF-8. */
static bool is_separator(unsigned char c)
{
	return isascii(c) && (isspace(c) || iscntrl(c));
}

/* Checks the name of a node or a group, which must fit in a snapshot's record as one word. */
int softib_parse_name(const char *name)
{
	const char *c;

	if (strlen(name) > SOFTIB_MAX_NAME_BYTES)
		return softib_errorf(-ENAMETOOLONG, "a name has at most %u bytes",
				     SOFTIB_MAX_NAME_BYTES);
	for (c = name; *c; c++)
		if (is_separator(*c) || *c == ':')
			return softib_errorf(-EINVAL,
					     "a name has no space, control character or ':'");
	return 0;
}

/* The IB core uses the name as a format string, and as the name of a file. */
int softib_parse_device_name(const char *name)
{
	const char *number = strstr(name, "%d"), *c;
	bool good = isalpha(*name) && strlen(name) < IB_DEVICE_NAME_MAX;

	for (c = name; good && *c; c++)
		good = c == number || (isascii(*c) && isalnum(*c)) || strchr("_-.", *c);
	if (good)
		return 0;
	return softib_errorf(-EINVAL,
			     "a device name is a letter, then up to %u of [A-Za-z0-9_.-] and one %%d",
			     IB_DEVICE_NAME_MAX - 2);
}

/* Cuts @text into @min to @max words, leaving NULL for the absent ones. */
int softib_parse_words(char *text, char **words, int min, int max, const char *form)
{
	int count = 0;
	char *word;

	memset(words, 0, max * sizeof(*words));
	while ((word = strsep(&text, " \t"))) {
		if (*word && count < max)
			words[count] = word;
		count += !!*word;
	}
	if (count < min || count > max)
		return softib_errorf(-EINVAL, "expected %s", form);
	return 0;
}

/* A leading zero does not mean octal. */
int softib_parse_number(const char *text, const char *what, u64 min, u64 max, u64 *value)
{
	if (kstrtou64(text, strncasecmp(text, "0x", 2) ? 10 : 16, value) || *value < min ||
	    *value > max)
		return softib_errorf(-EINVAL, "%s is a number from %llu to %llu, not \"%s\"", what,
				     min, max, text);
	return 0;
}

/* A @text of NULL gives the default rate. */
int softib_parse_rate(const char *text, struct softib_rate *rate)
{
	*rate = SOFTIB_DEFAULT_RATE;
	if (text && !softib_rate_parse(rate, text))
		return softib_errorf(-EINVAL, "\"%s\" is not a rate like 4xEDR", text);
	return 0;
}

static bool parse_address(struct net *net, char *text, union softib_udp_address *address)
{
	struct sockaddr_storage parsed = {};
	char *port = strrchr(text, ':');
	bool is_v6 = *text == '[';
	u16 number;

	if (!port || kstrtou16(port + 1, 10, &number) || !number || (is_v6 && port[-1] != ']'))
		return false;
	port[-is_v6] = '\0';
	if (inet_pton_with_scope(net, is_v6 ? AF_INET6 : AF_INET, text + is_v6, NULL, &parsed))
		return false;

	memcpy(address, &parsed, sizeof(*address));
	if (!is_v6) {
		address->v4.sin_port = htons(number);
		return true;
	}
	address->v6.sin6_port = htons(number);
	return !ipv6_addr_v4mapped(&address->v6.sin6_addr);
}

static bool is_one_host(const union softib_udp_address *address)
{
	__be32 v4 = address->v4.sin_addr.s_addr;

	if (address->any.sa_family == AF_INET)
		return !ipv4_is_zeronet(v4) && !ipv4_is_multicast(v4) && !ipv4_is_lbcast(v4);
	return !ipv6_addr_any(&address->v6.sin6_addr) &&
	       !ipv6_addr_is_multicast(&address->v6.sin6_addr);
}

/* Parses the addresses of a UDP cable, which are in the caller's network namespace. */
int softib_parse_udp(char *local, char *remote, struct softib_udp_config *config)
{
	config->net = current->nsproxy->net_ns;
	if (!parse_address(config->net, local, &config->local) ||
	    !parse_address(config->net, remote, &config->remote))
		return softib_errorf(-EINVAL,
				     "an address is like 192.0.2.1:4792 or [2001:db8::1]:4792");
	if (config->local.any.sa_family != config->remote.any.sa_family)
		return softib_errorf(-EINVAL, "one address is IPv4 and the other IPv6");
	if (!is_one_host(&config->remote))
		return softib_errorf(-EINVAL, "%pISc is not the address of one host",
				     &config->remote);
	return 0;
}
