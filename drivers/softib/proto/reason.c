// SPDX-License-Identifier: GPL-2.0

#include "proto/reason.h"

const struct softib_reason_info softib_reasons[SOFTIB_REASONS] = {
	[SOFTIB_ERR_WR_OPCODE] = {
		"wr_opcode", "this kind of QP cannot run the work request's opcode" },
	[SOFTIB_ERR_WR_SGE_COUNT] = {
		"wr_sge_count", "the work request has more scatter entries than its queue" },
	[SOFTIB_ERR_WR_INLINE] = {
		"wr_inline", "inline data is too long, or not allowed with this opcode" },
	[SOFTIB_ERR_WR_TOO_LONG] = {
		"wr_too_long", "the message is longer than max_msg_sz" },
	[SOFTIB_ERR_WR_ATOMIC_LENGTH] = {
		"wr_atomic_length", "an atomic needs a buffer of 8 bytes" },
	[SOFTIB_ERR_WR_ADDRESS_HANDLE] = {
		"wr_address_handle", "no such address handle in the QP's PD" },
	[SOFTIB_ERR_UD_ABOVE_MTU] = {
		"ud_above_mtu", "a datagram is longer than the port's MTU" },
	[SOFTIB_ERR_KEY_UNKNOWN] = {
		"key_unknown", "no memory region or window has this key" },
	[SOFTIB_ERR_KEY_STALE] = {
		"key_stale", "the key was invalidated or replaced" },
	[SOFTIB_ERR_KEY_WRONG_PD] = {
		"key_wrong_pd", "the key belongs to another PD" },
	[SOFTIB_ERR_KEY_WRONG_QP] = {
		"key_wrong_qp", "the window was bound through another QP" },
	[SOFTIB_ERR_KEY_RIGHTS] = {
		"key_rights", "the key's access rights do not allow this" },
	[SOFTIB_ERR_KEY_RANGE] = {
		"key_range", "the address range leaves the key's memory" },
	[SOFTIB_ERR_KEY_KIND] = {
		"key_kind", "this kind of key cannot be used for that" },
	[SOFTIB_ERR_KEY_IN_USE] = {
		"key_in_use", "the key is still valid: invalidate it first" },
	[SOFTIB_ERR_DMA_UNMAPPED] = {
		"dma_unmapped", "the buffer is not DMA-mapped for this direction" },
	[SOFTIB_ERR_NO_SUCH_QP] = {
		"no_such_qp", "no QP of this number, type and port" },
	[SOFTIB_ERR_QP_NOT_READY] = {
		"qp_not_ready", "the QP is not in a state to receive" },
	[SOFTIB_ERR_WRONG_SOURCE] = {
		"wrong_source", "the sender is not the QP's peer" },
	[SOFTIB_ERR_WRONG_GID] = {
		"wrong_gid", "the destination GID is not this port's" },
	[SOFTIB_ERR_PKEY_MISMATCH] = {
		"pkey_mismatch", "the P_Keys differ, or both are limited members" },
	[SOFTIB_ERR_QKEY_MISMATCH] = {
		"qkey_mismatch", "the Q_Key is not the receiving QP's" },
	[SOFTIB_ERR_BAD_MAD] = {
		"bad_mad", "a management datagram has the wrong size or lane" },
	[SOFTIB_ERR_INBOX_FULL] = {
		"inbox_full", "too many packets are waiting for this QP" },
	[SOFTIB_ERR_NO_RECEIVE] = {
		"no_receive", "no receive was posted" },
	[SOFTIB_ERR_RECEIVE_TOO_SHORT] = {
		"receive_too_short", "the message is longer than the receive's buffers" },
	[SOFTIB_ERR_OUT_OF_SEQUENCE] = {
		"out_of_sequence", "a packet was lost or overtaken" },
	[SOFTIB_ERR_DUPLICATE_REQUEST] = {
		"duplicate_request", "a request arrived again" },
	[SOFTIB_ERR_OPCODE_SEQUENCE] = {
		"opcode_sequence", "the opcode does not continue the message" },
	[SOFTIB_ERR_PACKET_LENGTH] = {
		"packet_length", "the length fits neither the path MTU nor the message" },
	[SOFTIB_ERR_QP_RIGHTS] = {
		"qp_rights", "qp_access_flags or max_dest_rd_atomic forbid this" },
	[SOFTIB_ERR_ATOMIC_MISALIGNED] = {
		"atomic_misaligned", "an atomic's address is not a multiple of 8" },
	[SOFTIB_ERR_DLID_ZERO] = {
		"dlid_zero", "the destination LID is 0, which no port has" },
	[SOFTIB_ERR_ACK_TIMEOUT] = {
		"ack_timeout", "no acknowledgment came in time" },
	[SOFTIB_ERR_RETRANSMIT] = {
		"retransmit", "the responder, or its answer, missed a packet" },
	[SOFTIB_ERR_RETRY_EXCEEDED] = {
		"retry_exceeded", "the peer never answered: check its LID, QPN, PSN and state" },
	[SOFTIB_ERR_RNR_WAIT] = {
		"rnr_wait", "the responder has no receive posted yet" },
	[SOFTIB_ERR_RNR_EXCEEDED] = {
		"rnr_exceeded", "the responder posted no receive within rnr_retry tries" },
	[SOFTIB_ERR_REMOTE_INVALID] = {
		"remote_invalid", "the responder found the request invalid" },
	[SOFTIB_ERR_REMOTE_ACCESS] = {
		"remote_access", "the responder refused the key, range or access" },
	[SOFTIB_ERR_REMOTE_OPERATION] = {
		"remote_operation", "the responder's receive was unusable" },
	[SOFTIB_ERR_BAD_RESPONSE] = {
		"bad_response", "the response does not fit the request" },
	[SOFTIB_ERR_CQ_OVERFLOW] = {
		"cq_overflow", "a completion queue overflowed" },
	[SOFTIB_ERR_NO_MEMORY] = {
		"no_memory", "a packet could not be allocated" },
	[SOFTIB_ERR_NO_RD_ATOMIC] = {
		"no_rd_atomic", "a READ or atomic on a QP whose max_rd_atomic is 0" },
	[SOFTIB_ERR_DEST_RD_ATOMIC] = {
		"dest_rd_atomic", "more READs and atomics at once than max_dest_rd_atomic" },
	[SOFTIB_ERR_PAGE_FAULT] = {
		"page_fault", "on-demand memory is not mapped, or not writable" },
	[SOFTIB_ERR_INJECTED] = {
		"injected", "this failure was injected" },
	[SOFTIB_ERR_BUFFER_REUSED] = {
		"buffer_reused", "a send buffer was changed before its request completed" },
	[SOFTIB_ERR_FENCE_MISSING] = {
		"fence_missing", "a request uses the memory of an earlier READ without a fence" },
	[SOFTIB_ERR_ATOMIC_RACE] = {
		"atomic_race", "the CPU wrote a word while an atomic was changing it" },
	[SOFTIB_ERR_WR_INLINE_LIST] = {
		"wr_inline_list", "ibv_wr_set_inline_data_list() needs rdma-core 64" },
	[SOFTIB_ERR_CQ_NEXT_POLL] = {
		"cq_next_poll", "ibv_next_poll() to the end of a CQ needs rdma-core 55" },
	[SOFTIB_ERR_PAGE_WAIT] = {
		"page_wait", "an on-demand page is slow to come, so the requester must wait" },
	[SOFTIB_ERR_XRC_SRQ] = {
		"xrc_srq", "the request names no SRQ of the QP's XRC domain" },
};
