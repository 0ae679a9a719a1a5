// SPDX-License-Identifier: GPL-2.0
/*
 * Asks the subnet administrator for the SL of each route. The queries go from the manager's port to
 * itself, so they cross no cable. Every engine of OpenSM gives the CAs of one switch the same SL to
 * a LID, so one of them is asked about for all.
 */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <rdma/ib_user_mad.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "os/file.h"
#include "os/report.h"
#include "routing.h"
#include "topology/tables.h"

#define MAD_BYTES		256
#define CLASS_SA		0x03
#define SA_VERSION		2
#define METHOD_GET_TABLE	0x12
#define ATTRIBUTE_PATH_RECORD	0x35
#define COMPONENT_SLID		(1 << 5)
#define GSI_QPN			1
#define GSI_QKEY		0x80010000
#define PKEY_DEFAULT		0xffff
#define PATH_SL_MASK		0xf
/* The administrator answers nothing while OpenSM computes routes. */
#define TIMEOUT_MS		10000
#define RETRIES			2

struct path_record {
	uint8_t service_and_gids[40];
	__be16 dlid, slid;
	uint8_t flow_and_pkey[8];
	__be16 qos_and_sl;
	uint8_t rest[10];
};

struct path_message {
	struct ib_user_mad_hdr umad;
	uint8_t base_version, class, class_version, method;
	__be16 status, class_specific;
	__be64 transaction;
	__be16 attribute;
	uint8_t modifier_rmpp_and_key[30];
	__be64 components;
	struct path_record paths[LID_MAX];
};

struct administrator {
	const struct port *port;
	int umad;
	uint32_t agent;
	struct path_message *message;
};

static bool serves(const char *dir, const struct port *port)
{
	char *device = read_text("%s/ibdev", dir), *number = read_text("%s/port", dir);
	bool same = device && number && !strcmp(device, port->node->device) &&
		    atoi(number) == port->number;

	free(device);
	free(number);
	return same;
}

static int open_umad(const struct port *port)
{
	char path[PATH_MAX] = "";
	glob_t dirs = {};

	glob("/sys/class/infiniband_mad/umad*", 0, NULL, &dirs);
	for (size_t i = 0; i < dirs.gl_pathc && !*path; i++) {
		if (serves(dirs.gl_pathv[i], port))
			snprintf(path, sizeof(path), "/dev/infiniband/%s",
				 basename(dirs.gl_pathv[i]));
	}
	globfree(&dirs);
	return open(path, O_RDWR | O_CLOEXEC);
}

static unsigned int default_pkey_index(const struct port *port)
{
	for (unsigned int i = 0; i < port->tables.num_pkeys; i++) {
		if (port_pkey(port, i) == PKEY_DEFAULT)
			return i;
	}
	return 0;
}

/* Sets the SL of each LID to which @source has a path. A failure leaves its cause in errno. */
static int ask(const struct administrator *sa, const struct port *source, uint8_t *sls)
{
	struct path_message *message = sa->message;
	const size_t request_bytes = sizeof(message->umad) + MAD_BYTES;
	ssize_t got;

	memset(message, 0, request_bytes);
	message->umad = (struct ib_user_mad_hdr){
		.id = sa->agent, .timeout_ms = TIMEOUT_MS, .retries = RETRIES,
		.qpn = htobe32(GSI_QPN), .qkey = htobe32(GSI_QKEY), .lid = htobe16(sa->port->lid),
		.pkey_index = default_pkey_index(sa->port),
	};
	message->base_version = 1;
	message->class = CLASS_SA;
	message->class_version = SA_VERSION;
	message->method = METHOD_GET_TABLE;
	message->transaction = htobe64(source->lid);
	message->attribute = htobe16(ATTRIBUTE_PATH_RECORD);
	message->components = htobe64(COMPONENT_SLID);
	message->paths[0].slid = htobe16(source->lid);
	if (write_all(sa->umad, message, request_bytes))
		return -1;
	got = read(sa->umad, message, sizeof(*message));
	if (got < 0)
		return -1;
	if (message->umad.status || message->status) {
		errno = message->umad.status ?: EREMOTEIO;
		return -1;
	}
	for (const struct path_record *path = message->paths;
	     (const char *)(path + 1) <= (const char *)message + got; path++) {
		if (be16toh(path->dlid) <= LID_MAX)
			sls[be16toh(path->dlid)] = be16toh(path->qos_and_sl) & PATH_SL_MASK;
	}
	return 0;
}

static bool is_source(const struct port *port)
{
	return port && port_is_pair_end(port) && port->lid && port->state == STATE_ACTIVE;
}

/* Paths exist only within a partition, so ports with other P_Keys are asked about separately. */
static bool is_first_of_its_kind(const struct port *source)
{
	const struct port_tables *own = &source->tables;

	for (const struct port *port = &port_leaf(source)->ports[1]; port < source->peer; port++) {
		const struct port *other = port->peer;

		if (is_source(other) && other->tables.num_pkeys == own->num_pkeys &&
		    !memcmp(other->tables.pkeys, own->pkeys, own->num_pkeys * sizeof(uint16_t)))
			return false;
	}
	return true;
}

/* Returns the number of queries, or -1. */
static int ask_for_leaf(const struct administrator *sa, struct node *leaf, uint8_t *sls)
{
	int queries = 0;

	memset(sls, NO_PATH_SL, leaf->tables.linear_lids);
	for_each_port(port, leaf) {
		if (!is_source(port->peer) || !is_first_of_its_kind(port->peer))
			continue;
		if (ask(sa, port->peer, sls))
			return -1;
		queries++;
	}
	return queries;
}

/*
 * Calls @take for each switch with CAs in the subnet of @manager, with an SL for each LID of its
 * forwarding table. The process is where it can use the manager's device, and subnets are numbered.
 */
int path_query_sls(const struct port *manager, const struct topology *topo,
		   int (*take)(const struct node *leaf, const uint8_t *sls, void *context),
		   void *context)
{
	struct ib_user_mad_reg_req2 agent = {
		.qpn = GSI_QPN, .mgmt_class = CLASS_SA, .mgmt_class_version = SA_VERSION,
		.rmpp_version = 1,
	};
	struct administrator sa = {
		.port = manager, .umad = open_umad(manager), .message = malloc(sizeof(*sa.message)),
	};
	int err = sa.umad < 0 || !sa.message || ioctl(sa.umad, IB_USER_MAD_REGISTER_AGENT2, &agent);
	uint8_t sls[LID_MAX + 1];

	sa.agent = agent.id;
	for_each_node(node, topo) {
		int queries;

		if (err || node->subnet != port_leaf(manager)->subnet)
			continue;
		queries = ask_for_leaf(&sa, node, sls);
		err = queries < 0 || (queries && take(node, sls, context));
	}
	if (err)
		fail_errno("cannot get the routes' SLs from OpenSM on %s", manager->node->device);
	free(sa.message);
	close(sa.umad);
	return err ? -1 : 0;
}
