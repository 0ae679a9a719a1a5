// SPDX-License-Identifier: GPL-2.0
/*
 * This is what an adapter does for IPoIB: the checksums of IPv4, TCP and UDP, and TCP segmentation.
 * The sender's memory is only read. The packet that has the headers is completed in a buffer of
 * the QP's, before it takes either path.
 */

#include <net/ip.h>
#include <net/tcp.h>
#include <softib/compat.h>

#include "transport/internal.h"

/* RFC 4391's header is an EtherType and two reserved bytes. */
#define IPOIB_HEADER_BYTES	4

static void *offload_transport_header(struct iphdr *ip)
{
	return (u32 *)ip + ip->ihl;
}

/* Returns NULL unless @frame's @len bytes hold the headers of unfragmented TCP or UDP over IPv4. */
static struct iphdr *offload_find_ip(u8 *frame, u32 len)
{
	struct iphdr *ip = (struct iphdr *)(frame + IPOIB_HEADER_BYTES);
	u32 needed = IPOIB_HEADER_BYTES;

	if (len < needed + sizeof(*ip) || *(__be16 *)frame != htons(ETH_P_IP) ||
	    ip->version != 4 || ip->ihl * 4 < sizeof(*ip) || ip_is_fragment(ip))
		return NULL;
	if (ip->protocol == IPPROTO_TCP)
		needed += sizeof(struct tcphdr);
	else if (ip->protocol == IPPROTO_UDP)
		needed += sizeof(struct udphdr);
	else
		return NULL;
	return needed + ip->ihl * 4 <= len ? ip : NULL;
}

/* Turns the header of a large send into that of its datagram of @len bytes at @offset. */
static void offload_segment(struct iphdr *ip, const struct softib_send_wqe *wqe, u32 offset,
			    u32 len)
{
	struct tcphdr *tcp = offload_transport_header(ip);

	ip->tot_len = htons(len - IPOIB_HEADER_BYTES);
	be16_add_cpu(&ip->id, offset / wqe->ud.lso->mss);
	if (ip->protocol != IPPROTO_TCP)
		return;
	be32_add_cpu(&tcp->seq, offset);
	if (offset)
		tcp->cwr = 0;
	if (wqe->length - offset > wqe->ud.lso->mss) {
		tcp->fin = 0;
		tcp->psh = 0;
	}
}

/* The pseudo-header has the last address of a source route, until the route has been used up. */
static __be32 offload_final_destination(const struct iphdr *ip)
{
	const u8 *option = (const u8 *)(ip + 1), *end = (const u8 *)ip + ip->ihl * 4;
	u8 len;

	for (; end - option > IPOPT_OFFSET && option[IPOPT_OPTVAL] != IPOPT_END; option += len) {
		const u8 type = option[IPOPT_OPTVAL];

		len = type == IPOPT_NOOP ? 1 : option[IPOPT_OLEN];
		if (!len || len > end - option)
			break;
		if ((type == IPOPT_LSRR || type == IPOPT_SSRR) &&
		    len > IPOPT_OFFSET + sizeof(__be32) && option[IPOPT_OFFSET] <= len)
			return get_unaligned((const __be32 *)(option + len - sizeof(__be32)));
	}
	return ip->daddr;
}

/* The packet has @staged bytes from @ip on, and @rest_sum covers the remainder. */
static void offload_checksum(struct iphdr *ip, u32 staged, __wsum rest_sum)
{
	void *header = offload_transport_header(ip);
	__sum16 *check = &((struct udphdr *)header)->check;
	const u32 ip_len = ip->ihl * 4;

	if (ip->protocol == IPPROTO_TCP)
		check = &((struct tcphdr *)header)->check;

	ip_send_check(ip);
	*check = 0;
	*check = csum_tcpudp_magic(ip->saddr, offload_final_destination(ip),
				   ntohs(ip->tot_len) - ip_len, ip->protocol,
				   csum_partial(header, staged - ip_len, rest_sum));
	if (!*check && ip->protocol == IPPROTO_UDP)
		*check = CSUM_MANGLED_0;
}

static void offload_add(void *context, u8 *bytes, u32 len, u32 position)
{
	__wsum *sum = context;

	*sum = csum_block_add(*sum, csum_partial(bytes, len, 0), position);
}

/* This allocates without I/O, since the requester may hold a peer that storage is written to. */
int softib_offload_prepare(struct softib_qp *qp)
{
	if (!qp->req.frame)
		qp->req.frame = kmalloc(SOFTIB_MAX_MTU,
					GFP_NOIO | (qp->spec.user ? __GFP_ACCOUNT : 0));
	return qp->req.frame ? 0 : -ENOMEM;
}

/*
 * Replaces the data of the requester's segment, which is one packet and not open yet, with a
 * completed copy. What is not a packet that we know goes out unchanged.
 */
enum softib_reason softib_offload(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset)
{
	const struct softib_lso *lso = wqe->opcode == SOFTIB_WR_LSO ? wqe->ud.lso : NULL;
	struct softib_segment *segment = &qp->req.segment;
	struct softib_cursor *from = &segment->data, to;
	u32 len = segment->hdr.payload_len, rest = 0;
	__wsum rest_sum = 0;
	struct iphdr *ip;

	if (softib_offload_prepare(qp))
		return SOFTIB_ERR_NO_MEMORY;

	softib_cursor_buffer(&to, qp->req.frame);
	if (lso) {
		memcpy(qp->req.frame, lso->header, lso->header_len);
		softib_cursor_skip(&to, lso->header_len);
	} else {
		/* Anything longer is no IP packet. */
		rest = min(wqe->length - len, IP_MAX_MTU);
	}
	if (!softib_cursor_open(from, len + rest) || !softib_copy(&to, from, len))
		return from->fault;
	len = to.offset;

	ip = offload_find_ip(qp->req.frame, len);
	if (ip && lso)
		offload_segment(ip, wqe, offset, len);
	wqe->checksummed = ip && IPOIB_HEADER_BYTES + ntohs(ip->tot_len) == len + rest;
	if (wqe->checksummed) {
		if (!softib_cursor_visit(from, rest, offload_add, &rest_sum))
			return from->fault;
		offload_checksum(ip, len - IPOIB_HEADER_BYTES, rest_sum);
	}

	segment->hdr.payload_len = len;
	segment->hdr.ip_checksum_ok = wqe->checksummed;
	softib_cursor_flatten(from, qp->req.frame);
	return SOFTIB_OK;
}
