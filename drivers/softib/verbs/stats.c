// SPDX-License-Identifier: GPL-2.0
/* The hw_counters of the device and of each port, which "rdma statistic" shows. */

#include "verbs/hca.h"

#define SG_OFFSET_MAPS	SOFTIB_OBJECT_KINDS
/* A port has its activity counters, and then every reason but SOFTIB_OK. */
#define PORT_COUNTERS	(SOFTIB_ACTIVITIES + SOFTIB_REASONS - 1)
/* Reading is cheap, and a test must see what has just happened. */
#define LIFESPAN_MS	0

static const struct rdma_stat_desc device_counters[] = {
	[SOFTIB_CONTEXTS]	= { "contexts" },
	[SOFTIB_PDS]		= { "pds" },
	[SOFTIB_AHS]		= { "ahs" },
	[SOFTIB_CQS]		= { "cqs" },
	[SOFTIB_QPS]		= { "qps" },
	[SOFTIB_SRQS]		= { "srqs" },
	[SOFTIB_MRS]		= { "mrs" },
	[SOFTIB_MWS]		= { "mws" },
	[SG_OFFSET_MAPS]	= { "sg_offset_maps" },
};

static struct rdma_stat_desc port_counters[PORT_COUNTERS] __ro_after_init = {
	[SOFTIB_DIRECT_SEGMENTS]	= { "direct_segments" },
	[SOFTIB_SENT_PACKETS]		= { "sent_packets" },
	[SOFTIB_RECEIVED_PACKETS]	= { "received_packets" },
};

void softib_stats_init(void)
{
	int i;

	for (i = 1; i < SOFTIB_REASONS; i++)
		port_counters[SOFTIB_ACTIVITIES + i - 1].name = softib_reasons[i].counter;
}

static struct rdma_hw_stats *alloc_hw_device_stats(struct ib_device *ibdev)
{
	return rdma_alloc_hw_stats_struct(device_counters, ARRAY_SIZE(device_counters),
					  LIFESPAN_MS);
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port_num)
{
	return rdma_alloc_hw_stats_struct(port_counters, PORT_COUNTERS, LIFESPAN_MS);
}

static void read_device(const struct softib_hca *hca, u64 *values)
{
	int kind;

	for (kind = 0; kind < SOFTIB_OBJECT_KINDS; kind++)
		values[kind] = atomic_read(&hca->objects[kind]);
	values[SG_OFFSET_MAPS] = atomic64_read(&hca->sg_offset_maps);
}

static void read_port(const struct softib_hca *hca, u8 port_num, u64 *values)
{
	struct softib_counters sum;

	softib_transport_read_counters(&hca->transport, port_num, &sum);
	memcpy(values, sum.activity, sizeof(sum.activity));
	memcpy(values + SOFTIB_ACTIVITIES, sum.reasons + 1,
	       sizeof(sum.reasons) - sizeof(sum.reasons[0]));
}

static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port_num,
			int index)
{
	if (port_num)
		read_port(to_softib_hca(ibdev), port_num, stats->value);
	else
		read_device(to_softib_hca(ibdev), stats->value);
	return stats->num_counters;
}

const struct ib_device_ops softib_stats_ops = {
	.alloc_hw_device_stats = alloc_hw_device_stats,
	.alloc_hw_port_stats = alloc_hw_port_stats,
	.get_hw_stats = get_hw_stats,
};
