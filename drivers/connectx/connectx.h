/* SPDX-License-Identifier: GPL-2.0 */
/*
 * softib_connectx plays the hardware and the firmware of a ConnectX in InfiniBand mode.
 *
 * Its registers are plain memory, so one thread polls them for all adapters. That thread holds
 * cx_lock, and is the only one to create, change or destroy an object. The transport finds CQs and
 * SRQs by number, under RCU.
 */
#ifndef CONNECTX_H
#define CONNECTX_H

#include <linux/bitfield.h>
#include <linux/irq_work.h>
#include <linux/mlx5/driver.h>
#include <linux/mlx5/qp.h>
#include <linux/msi.h>
#include <linux/sizes.h>

#include "adapter/bus.h"
#include "adapter/registry.h"
#include "transport/qp.h"
#include "wqe.h"

#define CX_PORT			1

/* A BAR begins with the initialization segment. Then come the MSI-X table, and the UAR pages. */
#define CX_BAR_BYTES		SZ_1M
#define CX_MSIX_TABLE		0x4000
#define CX_MSIX_PENDING		0x4800
#define CX_FIRST_UAR		DIV_ROUND_UP(0x5000, PAGE_SIZE)
#define CX_UARS			(CX_BAR_BYTES / PAGE_SIZE)
/* A UAR page has four send doorbells of this size, and each is used in two halves. */
#define CX_LOG_DOORBELL_BYTES	9

#define CX_CONFIG_BYTES		0x140
#define CX_VECTORS		32

/* These are the logarithms of how many objects a function may have, and of their sizes. */
#define CX_LOG_MAX_EQS		6
#define CX_LOG_MAX_OBJECTS	16
#define CX_LOG_MAX_WQES		15
#define CX_LOG_MAX_CQES		22
#define CX_LOG_MAX_MESSAGE	30

struct cx_buffer {
	void **pages;
	u64 offset;
	u8 page_shift;
};

struct cx_vector {
	struct cx_function *function;
	atomic_t events;		/* those that no interrupt has announced yet */
	struct irq_work here;
	call_single_data_t elsewhere;
};

/**
 * struct cx_vf - what only a virtual function has
 * @next_node_guid: what the physical function has set, for the next time that a driver starts
 * @next_port_guid: likewise
 * @policy: whether its port follows the physical one, as an enum port_state_policy
 * @node_guid: what its running driver was given
 * @port_guid: likewise, or 0 while no driver runs
 * @known_guid: what the subnet administrator last said that it has for this function
 * @in_doubt: the subnet administrator may have forgotten that since
 * @answered: the subnet administrator has answered since its driver was last told anything
 * @next_request: when to ask the subnet administrator again, in jiffies
 * @requests: how often it has been asked for the same
 * @capabilities: the capability mask of its port
 */
struct cx_vf {
	u64 next_node_guid, next_port_guid;
	u8 policy;
	u64 node_guid, port_guid;
	u64 known_guid;
	bool in_doubt, answered;
	unsigned long next_request;
	u8 requests;
	u32 capabilities;
};

struct cx_function {
	struct cx_adapter *adapter;
	struct softib_vport vport;
	struct cx_vf vf;
	u8 config[CX_CONFIG_BYTES];
	void __iomem *bar;
	struct cx_vector vectors[CX_VECTORS];

	bool enabled;
	bool has_counter_set;
	bool cqs_moderating;		/* a CQ holds an event back for the poller to raise */
	u32 heartbeat;
	struct ida domains;		/* the numbers of PDs and XRC domains */
	struct xarray eqs, cqs, srqs, qps, keys;
	u32 next_cqn, next_srqn;
	DECLARE_BITMAP(uars, CX_UARS);
	struct hlist_head uar_qps[CX_UARS];

	/* These count failed completions: of sends and of receives, by their status. */
	atomic_t failures[2][SOFTIB_WC_RNR_RETRY_EXC_ERR + 1];
	atomic_t access_errors;
};

struct cx_adapter {
	struct softib_adapter base;
	struct softib_transport transport;
	struct list_head link;
	struct platform_device *parent;
	struct softib_pci_root root;
	struct pci_bus *bus;
	struct dentry *reasons;
	struct softib_vport_traffic __percpu *traffic;	/* of each function in turn */
	struct resource memory;		/* holds the BARs of all its functions */
	char name[IB_DEVICE_NAME_MAX];
	u8 vfs;
	bool leaving;
	struct cx_function functions[];	/* the physical one, and then the virtual ones */
};

struct cx_qp {
	struct softib_qp *qp;
	struct cx_function *function;
	struct hlist_node by_uar;
	struct cx_buffer buffer;	/* holds the receive queue, and then the send queue */
	const __be32 *record;
	struct cx_send_rules rules;
	struct softib_key *inline_key;	/* see struct cx_send_rules */
	u32 number, user_index, send_cqn, receive_cqn;
	u32 sq_bytes, rq_bytes, rq_stride;
	u32 srqn;			/* an XRC target's changes with each request */
	u16 sq_fetched, sq_posted;	/* these count basic blocks, under the requester's mutex */
	u16 rq_fetched;			/* the responder's mutex guards this */
	u32 context[MLX5_ST_SZ_DW(qpc)];
};

/* A command's handler gets these, padded with zeros, and returns an MLX5_CMD_STAT_ value. */
struct cx_command {
	void *in, *out;
	const void *in_end;
};

#define cx_for_each_function(function, adapter) \
	for ((function) = (adapter)->functions; \
	     (function) <= (adapter)->functions + (adapter)->vfs; (function)++)

static inline bool cx_is_vf(const struct cx_function *function)
{
	return function->vport.number;
}

static inline struct softib_port *cx_port(const struct cx_adapter *adapter)
{
	return softib_node_port(adapter->transport.node, CX_PORT);
}

static inline struct mlx5_init_seg __iomem *cx_registers(const struct cx_function *function)
{
	return function->bar;
}

/* Keys are shared by all functions of an adapter, but no two functions have a PD in common. */
static inline const void *cx_pd(const struct cx_function *function, u32 number)
{
	return xa_mk_value((u64)function->vport.number << 32 | number);
}

/* The adapter is behind no IOMMU and its DMA is not bounced, so a DMA address is a physical one. */
static inline void *cx_memory(u64 dma_address)
{
	return phys_to_virt(dma_address);
}

/* Returns a doorbell record's two words, or NULL if a user has put them across a page's end. */
static inline __be32 *cx_record(u64 dma_address)
{
	return IS_ALIGNED(dma_address, 2 * sizeof(__be32)) ? cx_memory(dma_address) : NULL;
}

/* poller.c */
struct cx_poller {
	struct task_struct *thread;
	bool stirred;
	bool dozing;
};

extern struct cx_poller cx_poller;
extern struct mutex cx_lock;

int cx_poller_init(void);
void cx_poller_exit(void);
void cx_poller_add(struct cx_adapter *adapter);
void cx_poller_remove(struct cx_adapter *adapter);

/* Tells the poller, from any context, that a doorbell is likely to be rung soon. */
static inline void cx_poller_stir(void)
{
	if (READ_ONCE(cx_poller.stirred))
		return;
	/* Either the poller sees this before it dozes, or it is seen to doze. */
	smp_store_mb(cx_poller.stirred, true);
	if (READ_ONCE(cx_poller.dozing))
		wake_up_process(cx_poller.thread);
}

/* pci.c */
int cx_pci_init(void);
void cx_pci_exit(void);
int cx_pci_plug(struct cx_adapter *adapter);
void cx_pci_unplug(struct cx_adapter *adapter);

/* firmware.c */
void cx_function_init(struct cx_function *function);
void cx_function_reset(struct cx_function *function);
void cx_function_fail(struct cx_function *function);
bool cx_poll_command(struct cx_function *function);

/* port.c */
extern const struct softib_port_ops cx_port_ops;

int cx_query_vport(struct cx_function *function, const struct cx_command *command);
int cx_modify_vport(struct cx_function *function, const struct cx_command *command);
int cx_query_gid(struct cx_function *function, const struct cx_command *command);
int cx_query_pkey(struct cx_function *function, const struct cx_command *command);
int cx_query_traffic(struct cx_function *function, const struct cx_command *command);
int cx_query_counter_set(struct cx_function *function, const struct cx_command *command);
int cx_access_register(struct cx_function *function, const struct cx_command *command);
int cx_process_mad(struct cx_function *function, const struct cx_command *command);

/* vf.c */
void cx_vf_start(struct cx_function *function);
void cx_vf_stop(struct cx_function *function);
void cx_vf_poll(struct cx_function *function);
bool cx_vf_steer(struct cx_adapter *adapter, struct softib_packet *packet);

/* qp.c */
int cx_create_qp(struct cx_function *function, const struct cx_command *command);
int cx_modify_qp(struct cx_function *function, const struct cx_command *command);
int cx_query_qp(struct cx_function *function, const struct cx_command *command);
int cx_attach_qp(struct cx_function *function, const struct cx_command *command);
int cx_destroy_qp(struct cx_function *function, u32 number);

/* work.c */
extern const struct softib_qp_ops cx_qp_ops;

void cx_gid(const struct cx_function *function, u32 index, u8 *gid);
void cx_qp_look_for_sends(struct cx_qp *cqp);

/* key.c */
int cx_create_key(struct cx_function *function, const struct cx_command *command);
int cx_destroy_key(struct cx_function *function, u32 index);
enum softib_reason cx_run_umr(struct cx_qp *cqp, const struct cx_umr *umr, u32 bytes);

/* srq.c */
int cx_create_srq(struct cx_function *function, const struct cx_command *command);
int cx_create_xrc_srq(struct cx_function *function, const struct cx_command *command);
int cx_query_srq(struct cx_function *function, const struct cx_command *command);
int cx_arm_srq(struct cx_function *function, u32 number, u16 limit);
int cx_destroy_srq(struct cx_function *function, u32 number);
const void *cx_srq_pd(struct cx_function *function, u32 number, u32 xrc_domain);
bool cx_srq_fetch(struct cx_qp *cqp, struct softib_recv_wqe *wqe);

/* A receive's wr_id says where its completion goes, since with XRC that depends on the SRQ. */
#define CX_RECEIVE_INDEX	GENMASK_ULL(15, 0)
#define CX_RECEIVE_CQN		GENMASK_ULL(39, 16)
#define CX_RECEIVE_USER_INDEX	GENMASK_ULL(63, 40)

static inline u64 cx_receive_id(u16 index, u32 cqn, u32 user_index)
{
	return FIELD_PREP(CX_RECEIVE_INDEX, index) | FIELD_PREP(CX_RECEIVE_CQN, cqn) |
	       FIELD_PREP(CX_RECEIVE_USER_INDEX, user_index);
}

/* cq.c */
int cx_create_cq(struct cx_function *function, const struct cx_command *command);
int cx_modify_cq(struct cx_function *function, const struct cx_command *command);
int cx_destroy_cq(struct cx_function *function, u32 number);
enum softib_reason cx_cq_post(struct cx_function *function, u32 number,
			      const struct mlx5_cqe64 *cqe, bool solicited);
void cx_cqs_notify(struct cx_function *function);

/* eq.c */
int cx_create_eq(struct cx_function *function, const struct cx_command *command);
int cx_destroy_eq(struct cx_function *function, u32 number);
bool cx_announces(struct cx_function *function, enum mlx5_event type);
void cx_event(struct cx_function *function, const struct mlx5_eqe *event);
void cx_queue_event(struct cx_function *function, enum mlx5_event type, u32 number);
void cx_port_event(struct cx_function *function, u8 subtype);
void cx_completion_event(struct cx_function *function, u32 eqn, u32 cqn);

/* irq.c */
int cx_irq_init(void);
void cx_irq_exit(void);
struct irq_domain *cx_msi_domain(void);
void cx_vector_init(struct cx_vector *vector, struct cx_function *function);
void cx_vector_raise(struct cx_vector *vector);
void cx_vector_sync(struct cx_vector *vector);

/* buffer.c */
int cx_buffer_init(struct cx_buffer *buffer, const __be64 *pages, const void *end, u32 log_page,
		   u32 page_offset, u64 bytes);
void cx_buffer_read(const struct cx_buffer *buffer, u64 offset, void *to, u32 len);

/* Returns the place of an entry of 64 bytes, which cannot cross a page's end. */
static inline void *cx_buffer_at(const struct cx_buffer *buffer, u64 offset)
{
	offset += buffer->offset;
	return buffer->pages[offset >> buffer->page_shift] +
	       (offset & (BIT_ULL(buffer->page_shift) - 1));
}

#endif /* CONNECTX_H */
