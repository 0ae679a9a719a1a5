/* SPDX-License-Identifier: GPL-2.0 */
/* Trace events under the names, and with the fields and text, that tools expect of ib_umad. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ib_umad

#if !defined(SOFTIB_UMAD_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SOFTIB_UMAD_TRACE_H

#include <linux/tracepoint.h>

#define UMAD_PROTO const struct umad_port *port, const struct ib_user_mad_hdr *user, \
		   const struct ib_mad_hdr *mad

/*
 * Filters that were written for ib_umad know the retries as "retires". __field() would ask whether
 * a big-endian type is signed, which sparse refuses.
 */
DECLARE_EVENT_CLASS(umad_message, TP_PROTO(UMAD_PROTO), TP_ARGS(port, user, mad),
		    TP_STRUCT__entry(__field(u32, dev_index) __field(u8, port_num)
				     __field(u32, id) __field(u32, status)
				     __field(u32, timeout_ms) __field(u32, retires)
				     __field(u32, length) __field(u8, sl)
				     __field(u8, path_bits) __field(u8, grh_present)
				     __field(u8, gid_index) __field(u8, hop_limit)
				     __field(u8, traffic_class) __field(u16, pkey_index)
				     __field(u8, base_version) __field(u8, mgmt_class)
				     __field(u8, class_version) __field(u8, method)
				     __field_struct(__be32, qpn) __field_struct(__be32, qkey)
				     __field_struct(__be16, lid) __field_struct(__be32, flow_label)
				     __field_struct(__be16, mad_status)
				     __field_struct(__be16, class_specific)
				     __field_struct(__be64, tid) __field_struct(__be16, attr_id)
				     __field_struct(__be32, attr_mod)
				     __array(u8, gid, 16)),
		    TP_fast_assign(__entry->dev_index = port->device_index;
				   __entry->port_num = port->number;
				   __entry->id = user->id;
				   __entry->status = user->status;
				   __entry->timeout_ms = user->timeout_ms;
				   __entry->retires = user->retries;
				   __entry->length = user->length;
				   __entry->qpn = user->qpn;
				   __entry->qkey = user->qkey;
				   __entry->lid = user->lid;
				   __entry->sl = user->sl;
				   __entry->path_bits = user->path_bits;
				   __entry->grh_present = user->grh_present;
				   __entry->gid_index = user->gid_index;
				   __entry->hop_limit = user->hop_limit;
				   __entry->traffic_class = user->traffic_class;
				   __entry->flow_label = user->flow_label;
				   __entry->pkey_index = user->pkey_index;
				   __entry->base_version = mad->base_version;
				   __entry->mgmt_class = mad->mgmt_class;
				   __entry->class_version = mad->class_version;
				   __entry->method = mad->method;
				   __entry->mad_status = mad->status;
				   __entry->class_specific = mad->class_specific;
				   __entry->tid = mad->tid;
				   __entry->attr_id = mad->attr_id;
				   __entry->attr_mod = mad->attr_mod;
				   memcpy(__entry->gid, user->gid, sizeof(user->gid));),
		    TP_printk("%d:%d umad_hdr: id 0x%08x status 0x%08x ms %u ret %u len %u QP%u qkey 0x%08x lid 0x%04x sl %u path_bits 0x%x grh 0x%x gidi %u hop_lim %u traf_cl %u gid %pI6c flow 0x%08x pkeyi %u  MAD: base_ver 0x%x class 0x%x class_ver 0x%x method 0x%x status 0x%04x class_specific 0x%04x tid 0x%016llx attr_id 0x%04x attr_mod 0x%08x ",
			      __entry->dev_index, __entry->port_num, __entry->id,
			      __entry->status, __entry->timeout_ms, __entry->retires,
			      __entry->length, be32_to_cpu(__entry->qpn),
			      be32_to_cpu(__entry->qkey), be16_to_cpu(__entry->lid),
			      __entry->sl, __entry->path_bits, __entry->grh_present,
			      __entry->gid_index, __entry->hop_limit, __entry->traffic_class,
			      __entry->gid, be32_to_cpu(__entry->flow_label),
			      __entry->pkey_index, __entry->base_version, __entry->mgmt_class,
			      __entry->class_version, __entry->method,
			      be16_to_cpu(__entry->mad_status),
			      be16_to_cpu(__entry->class_specific), be64_to_cpu(__entry->tid),
			      be16_to_cpu(__entry->attr_id), be32_to_cpu(__entry->attr_mod)));

DEFINE_EVENT(umad_message, ib_umad_write, TP_PROTO(UMAD_PROTO), TP_ARGS(port, user, mad));
DEFINE_EVENT(umad_message, ib_umad_read_recv, TP_PROTO(UMAD_PROTO), TP_ARGS(port, user, mad));
DEFINE_EVENT(umad_message, ib_umad_read_send, TP_PROTO(UMAD_PROTO), TP_ARGS(port, user, mad));

#endif /* SOFTIB_UMAD_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
