/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM softib

#if !defined(SOFTIB_MEM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SOFTIB_MEM_TRACE_H

#include <linux/device.h>
#include <linux/tracepoint.h>

#include "proto/reason.h"

#define SOFTIB_EXPLANATION_BYTES	160

TRACE_EVENT(softib_refused,
	    TP_PROTO(const struct device *dev, const char *text),
	    TP_ARGS(dev, text),
	    TP_STRUCT__entry(__array(char, device, 24)
			     __array(char, text, SOFTIB_EXPLANATION_BYTES)),
	    TP_fast_assign(strscpy(__entry->device, dev_name(dev), sizeof(__entry->device));
			   strscpy(__entry->text, text, sizeof(__entry->text));),
	    TP_printk("%s: %s", __entry->device, __entry->text));

TRACE_EVENT(softib_error,
	    TP_PROTO(const struct device *dev, u8 port, u32 qpn, enum softib_reason reason,
		     u32 detail),
	    TP_ARGS(dev, port, qpn, reason, detail),
	    TP_STRUCT__entry(__array(char, device, 24)
			     __array(char, reason, 24)
			     __array(char, text, 64)
			     __field(u32, qpn)
			     __field(u32, detail)
			     __field(u8, port)),
	    TP_fast_assign(strscpy(__entry->device, dev_name(dev), sizeof(__entry->device));
			   strscpy(__entry->reason, softib_reasons[reason].counter,
				   sizeof(__entry->reason));
			   strscpy(__entry->text, softib_reasons[reason].text,
				   sizeof(__entry->text));
			   __entry->qpn = qpn;
			   __entry->detail = detail;
			   __entry->port = port;),
	    TP_printk("%s port %u QP %#x: %s: %s (%#x)", __entry->device, __entry->port,
		      __entry->qpn, __entry->reason, __entry->text, __entry->detail));

#endif /* SOFTIB_MEM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH mem
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
