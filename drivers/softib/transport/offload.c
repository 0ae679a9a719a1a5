// SPDX-License-Identifier: GPL-2.0
/*
 * What an adapter does for IPoIB: the checksums of IPv4, TCP and UDP, and TCP
 * segmentation. The sender's memory is only read. The packet that has the headers
 * is completed in a buffer of the QP's, before it takes either path.
 */

#include <net/ip.h>
#include <net/tcp.h>

#include "transport/offload.h"

/* An EtherType and two reserved bytes, from RFC 4391 */
#define IPOIB_HEADER_BYTES	4

static void *offload_transport_header(struct iphdr *ip)
{
	return (u32 *)ip + ip->ihl;
}

/* NULL unless @len bytes of @frame hold the headers of unfragmented TCP or UDP over IPv4. */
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

static u32 offload_add(u32 sum, const u8 *bytes, u32 len, u32 position)
{
	return (__force u32)csum_block_add((__force __wsum)sum, softib_csum(bytes, len), position);
}

/* The packet has @staged bytes from @ip on, and @rest_sum covers the remainder. */
static void offload_checksum(struct iphdr *ip, u32 staged, __wsum rest_sum)
{
	void *header = offload_transport_header(ip);
	const u32 ip_len = ip->ihl * 4;
	__sum16 *check = ip->protocol == IPPROTO_TCP ? &((struct tcphdr *)header)->check :
						       &((struct udphdr *)header)->check;

	ip_send_check(ip);
	*check = 0;
	*check = csum_tcpudp_magic(ip->saddr, ip->daddr, ntohs(ip->tot_len) - ip_len, ip->protocol,
				   csum_add(softib_csum(header, staged - ip_len), rest_sum));
	if (!*check && ip->protocol == IPPROTO_UDP)
		*check = CSUM_MANGLED_0;
}

/*
 * Completes the headers of the datagram at @offset of a large send, whose @len bytes of payload
 * are at @to behind the room for them. Returns false for what is not a packet that we know.
 */
bool softib_offload_in_place(struct softib_qp *qp, const struct softib_send_wqe *wqe, u32 offset,
			     u8 *to, u32 len)
{
	const u32 header_len = wqe->ud.lso->header_len;
	u8 *frame = memcpy(qp->req.frame, wqe->ud.lso->header, header_len);
	struct iphdr *ip = offload_find_ip(frame, header_len);

	if (!ip || header_len % 2)
		return false;
	offload_segment(ip, wqe, offset, header_len + len);
	offload_checksum(ip, header_len - IPOIB_HEADER_BYTES, softib_csum(to + header_len, len));
	memcpy(to, frame, header_len);
	return true;
}

/* The requester may hold a peer that storage is being written out to. */
int softib_offload_prepare(struct softib_qp *qp)
{
	if (!qp->req.frame)
		qp->req.frame = kmalloc(SOFTIB_MAX_MTU,
					GFP_NOIO | (qp->sq.rules.user ? __GFP_ACCOUNT : 0));
	return qp->req.frame ? 0 : -ENOMEM;
}

/*
 * Replaces the data of qp->req.segment, which is one packet, with a completed
 * copy. What is not a packet that we know goes out unchanged. Returns false,
 * with the segment's data.fault set, if the message cannot be read.
 */
bool softib_offload(struct softib_qp *qp, struct softib_send_wqe *wqe, u32 offset)
{
	const struct softib_lso *lso = wqe->opcode == SOFTIB_WR_LSO ? wqe->ud.lso : NULL;
	struct softib_segment *segment = &qp->req.segment;
	const u32 rest = lso ? 0 : wqe->length - segment->hdr.payload_len;
	u32 len = segment->hdr.payload_len, rest_sum = 0;
	u8 *frame = qp->req.frame;
	struct softib_cursor to;
	struct iphdr *ip;

	softib_cursor_buffer(&to, frame);
	if (lso) {
		memcpy(frame, lso->header, lso->header_len);
		softib_cursor_skip(&to, lso->header_len);
	}
	if (!softib_copy(&to, &segment->data, len))
		return false;
	len = to.offset;

	ip = offload_find_ip(frame, len);
	if (ip && lso)
		offload_segment(ip, wqe, offset, len);
	wqe->checksummed = ip && IPOIB_HEADER_BYTES + ntohs(ip->tot_len) == len + rest;
	if (wqe->checksummed) {
		if (!softib_cursor_sum(&segment->data, rest, offload_add, &rest_sum))
			return false;
		offload_checksum(ip, len - IPOIB_HEADER_BYTES, (__force __wsum)rest_sum);
	}

	segment->hdr.payload_len = len;
	segment->hdr.ip_checksum_ok = wqe->checksummed;
	softib_cursor_buffer(&segment->data, frame);
	return true;
}
