/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM softib

#if !defined(SOFTIB_MEM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SOFTIB_MEM_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#define SOFTIB_EXPLANATION_BYTES	160

TRACE_EVENT(softib_refused,
	    TP_PROTO(const struct ib_device *ibdev, const char *text),
	    TP_ARGS(ibdev, text),
	    TP_STRUCT__entry(__array(char, device, 24)
			     __array(char, text, SOFTIB_EXPLANATION_BYTES)),
	    TP_fast_assign(strscpy(__entry->device, dev_name(&ibdev->dev), sizeof(__entry->device));
			   strscpy(__entry->text, text, sizeof(__entry->text));),
	    TP_printk("%s: %s", __entry->device, __entry->text));

#endif /* SOFTIB_MEM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH mem
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
