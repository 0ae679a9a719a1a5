/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* What can be injected into an HCA, by libibverbs' names, in the order of libibverbs' values. */
#ifndef _UAPI_SOFTIB_INJECT_H
#define _UAPI_SOFTIB_INJECT_H

#define SOFTIB_EVENT_NAMES							\
	"cq_err", "qp_fatal", "qp_req_err", "qp_access_err", "comm_est",	\
	"sq_drained", "path_mig", "path_mig_err", "device_fatal",		\
	"port_active", "port_err", "lid_change", "pkey_change", "sm_change",	\
	"srq_err", "srq_limit_reached", "qp_last_wqe_reached",			\
	"client_reregister", "gid_change"

/* From the status 1 on */
#define SOFTIB_STATUS_NAMES							\
	"loc_len_err", "loc_qp_op_err", "loc_eec_op_err", "loc_prot_err",	\
	"wr_flush_err", "mw_bind_err", "bad_resp_err", "loc_access_err",	\
	"rem_inv_req_err", "rem_access_err", "rem_op_err", "retry_exc_err",	\
	"rnr_retry_exc_err", "loc_rdd_viol_err", "rem_inv_rd_req_err",		\
	"rem_abort_err", "inv_eecn_err", "inv_eec_state_err", "fatal_err",	\
	"resp_timeout_err", "general_err"

/* The verbs that create something, in the order of the device's hw_counters */
#define SOFTIB_VERB_NAMES							\
	"open_device", "alloc_pd", "create_ah", "create_cq", "create_qp",	\
	"create_srq", "reg_mr", "alloc_mw"

#endif /* _UAPI_SOFTIB_INJECT_H */
