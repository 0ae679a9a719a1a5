/* SPDX-License-Identifier: GPL-2.0 */
/* A fabric as plain data, whether it comes from a file or from the running kernel. */
#ifndef SOFTIB_TOPOLOGY_MODEL_H
#define SOFTIB_TOPOLOGY_MODEL_H

#include <softib/counters.h>

#include "rate.h"

#define LID_MAX			0xbfff
#define LMC_MAX			7
#define NODE_MAX_PORTS		254
#define NODE_ID_MAX		127
#define NODE_DESCRIPTION_MAX	64
#define TOPOLOGY_MAX_NODES	LID_MAX
#define TOPOLOGY_MAX_PORTS	524288
/* The longest directed route, and so the furthest that a subnet manager sees. */
#define MAX_HOPS		63
/* No vendor has this id. Some programs take 0 for a fault. */
#define VENDOR_ID_NONE		0xffffff
#define NOT_ATTACHED		(-1)
#define DEVICE_NAME_MAX		63
#define UDP_ADDRESS_MAX		79

enum node_type {
	NODE_SWITCH,
	NODE_CA,
	NODE_ROUTER,
	NODE_TYPE_COUNT,
};

enum port_state {
	STATE_UNKNOWN,		/* the fabric is not running */
	STATE_DOWN,
	STATE_INIT,
	STATE_ARMED,
	STATE_ACTIVE,
	STATE_COUNT,
};

/* In the kernel's units: parts per million, but microseconds for the delay. */
enum fault {
	FAULT_DROP,
	FAULT_CORRUPT,
	FAULT_DUPLICATE,
	FAULT_REORDER,
	FAULT_DELAY,
	FAULT_SEED,
	FAULT_COUNT,
};

#define PPM_PER_PERCENT	10000
/* A bit error ratio is in parts of this. */
#define BER_CERTAIN	1e18

enum power {
	POWER_ON,
	POWER_OFF,
	POWER_HUNG,
	POWER_FAILED,	/* an adapter has had a fatal error */
	POWER_COUNT,
};

/* What a running fabric knows of a cable. */
struct cable_status {
	enum port_state state;
	struct rate best;	/* the ports have the rate to which the link has trained */
	bool link_down;
	bool captured;
	uint32_t mbps;		/* of data, before pacing; 0 on a fabric that is not paced */
	uint64_t faults[FAULT_COUNT];
	char local[UDP_ADDRESS_MAX + 1];	/* empty unless it leads to another machine */
	char remote[UDP_ADDRESS_MAX + 1];
};

/* These two point into topology.tables, and are zero unless that has been read. See tables.h. */
struct port_tables {
	const uint8_t *pkeys;
	uint16_t num_pkeys;
	uint8_t state;		/* enum port_state, also for the ports of a switch */
	uint8_t data_vls;
};

struct node_tables {
	const uint8_t *linear;		/* a switch's output port for each LID */
	const uint8_t *sl_to_vl;	/* NULL if every SL takes VL 0 */
	const uint8_t *path_sls;	/* from this switch's CAs to each LID; NULL for SL 0 */
	unsigned int linear_lids, path_sl_lids;
};

/* What an audit works out. All but the first two are for the ports of CAs. */
struct port_routes {
	uint64_t paths;			/* that leave by this port and arrive */
	struct lane *lanes;
	const struct port *leader;	/* of the ports that are followed together */
	const struct port *missed_example;
	unsigned int missed_by;		/* how many ports cannot reach this one */
	unsigned int subnet;
};

struct port {
	struct node *node;
	struct port *peer;
	struct cable_status *cable;	/* at the end for which port_leads_cable() holds */
	struct port_tables tables;
	struct port_routes routes;
	uint64_t guid;		/* this, lid and lmc are for end ports only */
	uint64_t ber;		/* of what this end receives */
	uint64_t sent, waited;	/* on a paced fabric, in the units of PortXmitData */
	unsigned int line;	/* where the file lists this end, or 0 */
	uint16_t lid;		/* 0: the subnet manager picks one */
	uint8_t lmc;
	uint8_t number;
	uint8_t busy, stalled;	/* the percent of its time that those took, once measured */
	struct rate rate;
	uint8_t state;		/* enum port_state, for end ports */
	bool is_sm;		/* a subnet manager runs here */
	bool wants_sm;		/* one is to be started here */
	bool is_master;		/* of the managers, the one that the subnet obeys */
	bool has_sm;		/* one has configured this port */
};

enum adapter {
	ADAPTER_SOFTIB,
	ADAPTER_CONNECTX,
	ADAPTER_COUNT,
};

/* How an attached CA appears on this machine. */
struct hca_options {
	enum adapter adapter;
	uint32_t pci_id;	/* the vendor above the device, or 0 */
	bool strict_dma;
	uint8_t vfs;
	char last_name[DEVICE_NAME_MAX + 1];	/* of a ConnectX's device; may be empty */
};

struct node {
	char id[NODE_ID_MAX + 1];		/* first, so that it can stand for the node */
	char name[NODE_ID_MAX + 1];		/* this and group: its directory in configfs */
	char group[NODE_ID_MAX + 1];
	char description[NODE_DESCRIPTION_MAX + 1];
	char *mapped_name;	/* from a node name map, or NULL */
	enum node_type type;
	uint64_t guid;
	uint64_t system_guid;
	uint32_t vendor_id;
	uint16_t device_id;
	bool enhanced_port0;
	struct hca_options options;
	bool state_changed;	/* a switch has news of its links for the subnet manager */
	enum power power;
	unsigned int subnet;	/* a switch's, once they have been numbered from 1; else 0 */
	struct node *twin;	/* the same node in a topology that this one is compared with */
	const struct node *host;	/* the first CA of its host, once hosts have been found */
	char device[DEVICE_NAME_MAX + 1];	/* empty unless attached */
	int attached;		/* the N of softibN, or NOT_ATTACHED */
	unsigned int position;	/* in topology.nodes */
	unsigned int line;
	struct node_tables tables;
	unsigned int num_ports;
	struct port ports[];	/* by number; only a switch uses ports[0] */
};

/* What a file asks to have done to a port, once the fabric is up. */
struct action {
	enum {
		ACTION_LINK,		/* value: whether it is up */
		ACTION_DROP,
		ACTION_COUNTER,
	} kind;
	enum softib_counter counter;
	struct port *port;
	uint64_t value;
};

/* All zero unless the fabric is running and paced. */
struct pace {
	uint32_t divisor;
	uint64_t ms;		/* when the counts were taken */
	uint64_t late;		/* how often the CPU has not kept up */
	bool late_now;		/* it did not while the load was measured */
};

/* Zeroed memory is an empty topology. */
struct topology {
	struct node **nodes;
	unsigned int num_nodes;
	unsigned int num_ports;
	unsigned int num_attached;
	struct node *manager;	/* where OpenSM is to run if it can, or NULL */
	struct action *actions;
	unsigned int num_actions;
	struct pace pace;
	uint32_t strict_seed;	/* 0 unless the running fabric's HCAs are strict */
	uint8_t *tables;	/* the bytes of configfs's "tables", or NULL */
	size_t tables_size;
	char *name_map;		/* the text of the node name map, or NULL */
	void *by_id;		/* a tree of tsearch() */
};

#define for_each_node(pos, topo) \
	for (struct node **at_ = (topo)->nodes, *(pos); \
	     topology_has_slot(topo, at_) && (pos = *at_); at_++)

/* The ports that can take a cable. */
#define for_each_port(pos, node) \
	for (struct port *(pos) = node_first_port(node); pos; pos = port_next(pos))

/* The ports that have a GUID and a LID. */
#define for_each_end_port(pos, node) \
	for (struct port *(pos) = node_first_end_port(node); pos; pos = port_next_end(pos))

static inline bool topology_has_slot(const struct topology *topo, struct node *const *slot)
{
	return slot && slot < topo->nodes + topo->num_nodes;
}

/* What people call it. */
static inline const char *node_title(const struct node *node)
{
	return node->mapped_name ?: node->description;
}

static inline struct port *node_first_port(struct node *node)
{
	return &node->ports[1];
}

static inline struct port *port_next(struct port *port)
{
	return port->number < port->node->num_ports ? port + 1 : NULL;
}

static inline struct port *node_first_end_port(struct node *node)
{
	return &node->ports[node->type != NODE_SWITCH];
}

static inline struct port *port_next_end(struct port *port)
{
	return port->number ? port_next(port) : NULL;
}

/* The port that holds the GUID and LID by which @port is addressed. */
static inline struct port *port_end(struct port *port)
{
	return port->node->type == NODE_SWITCH ? &port->node->ports[0] : port;
}

/* NULL unless the fabric is running and the port has a cable. */
static inline struct cable_status *port_cable(const struct port *port)
{
	return port->cable || !port->peer ? port->cable : port->peer->cable;
}

/* Whether it has a cable whose link is up, or will be when the fabric is. */
static inline bool port_is_linked(const struct port *port)
{
	return port_cable(port) ? port_cable(port)->state != STATE_DOWN : !!port->peer;
}

/* The most that its cable was made to carry. */
static inline struct rate port_best_rate(const struct port *port)
{
	return port_cable(port) ? port_cable(port)->best : port->rate;
}

const char *node_type_name(enum node_type type);
const char *port_state_name(enum port_state state);
const char *power_name(enum power power);
const char *adapter_name(enum adapter adapter);
enum adapter adapter_from_name(const char *name);
int counter_from_name(const char *name, size_t len);
const char *fault_name(enum fault fault);
struct port *node_first_cabled_port(struct node *node);
bool node_is_aggregation(const struct node *node);
bool port_leads_cable(const struct port *port);
bool port_has_faults(const struct port *port);
void port_connect(struct port *a, struct port *b, struct rate rate);

struct node *topology_add(struct topology *topo, enum node_type type, const char *id,
			  unsigned int num_ports);
struct node *topology_find_id(const struct topology *topo, const char *id);
struct node *topology_find_attached(const struct topology *topo, int number);
unsigned int topology_count(const struct topology *topo, enum node_type type);
unsigned int topology_count_cables(const struct topology *topo);
void topology_free(struct topology *topo);

void *array_grow(void *array, unsigned int count, size_t size);
int compare_guids(const void *a, const void *b);
void tree_free(void *root);

#endif
