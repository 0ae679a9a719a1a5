// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "command.h"
#include "fabric/build.h"
#include "fabric/configfs.h"
#include "fabric/network.h"
#include "load.h"
#include "opensm/opensm.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/module.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"
#include "topology/guid.h"
#include "view/view.h"

/*
 * A locally administered EUI-64, with room to count up in. It must not start with 0x02: ib_srpt
 * listens on a node GUID as its service ID, and ib_cm keeps that range to itself.
 */
#define GUID_LOCAL		0x0600000000000000ULL
#define GUID_RANDOM_BITS	0x00ffffffffff0000ULL
/* Leaves room for a GUID on every node and port. */
#define GUID_BASE_MAX		0xffffffffff000000ULL

struct request {
	struct source source;
	enum ulp ulp;
	bool strict_dma, netns, no_sm;
	uint64_t guid_base;
	const char *sm_config, *partitions;
	struct sm_options sm;
	char opensm[PATH_MAX];
};

static const struct option options[] = {
	{ "hcas", required_argument, NULL, 'n' },
	{ "attach", required_argument, NULL, 'a' },
	{ "ulp", required_argument, NULL, 'u' },
	{ "strict-dma", no_argument, NULL, 'd' },
	{ "netns", no_argument, NULL, 'N' },
	{ "no-sm", no_argument, NULL, 'S' },
	{ "guid-base", required_argument, NULL, 'g' },
	{ "sm-config", required_argument, NULL, 'c' },
	{ "partitions", required_argument, NULL, 'p' },
	{ "routing-engine", required_argument, NULL, 'r' },
	{}
};

static void take_option(struct request *request, int option)
{
	switch (option) {
	case 'n':
		request->source.hcas = option_number("--hcas", 10, 1, ATTACH_MAX_HCAS);
		break;
	case 'a':
		request->source.attach = optarg;
		break;
	case 'u':
		if (strcmp(optarg, "softib") && strcmp(optarg, "stock"))
			usage_error("--ulp takes softib or stock, not \"%s\"", optarg);
		request->ulp = strcmp(optarg, "stock") ? ULP_SOFTIB : ULP_STOCK;
		break;
	case 'd':
		request->strict_dma = true;
		break;
	case 'N':
		request->netns = true;
		break;
	case 'S':
		request->no_sm = true;
		break;
	case 'g':
		request->guid_base = option_number("--guid-base", 16, 1, GUID_BASE_MAX);
		break;
	case 'c':
		request->sm_config = optarg;
		break;
	case 'p':
		request->partitions = optarg;
		break;
	case 'r':
		if (!*optarg || strpbrk(optarg, " \t\n#"))
			usage_error("--routing-engine takes names with commas between them");
		request->sm.routing_engine = optarg;
		break;
	}
}

static void read_request(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1)
		take_option(request, option);
	expect_operands(argc, argv, 0, 1);
	request->source.path = argv[optind];
	source_check_usage(&request->source);
	if (request->no_sm &&
	    (request->sm_config || request->partitions || request->sm.routing_engine))
		usage_error("with --no-sm there is no OpenSM to configure");
}

static int read_optional(const char *path, char **text)
{
	*text = path ? read_text("%s", path) : NULL;
	return path && !*text ? fail_errno("cannot read %s", path) : 0;
}

static int choose_guid_base(struct request *request)
{
	uint64_t bits;

	if (request->guid_base)
		return 0;
	if (getrandom(&bits, sizeof(bits), 0) != sizeof(bits))
		return fail_errno("cannot make random GUIDs; use --guid-base");
	request->guid_base = GUID_LOCAL | (bits & GUID_RANDOM_BITS);
	return 0;
}

/* All that can fail before anything is changed. */
static int prepare(struct request *request, struct topology *topo)
{
	struct file_diag report = file_diag(request->source.path);

	if (source_load(&request->source, topo, &report.diag) || choose_guid_base(request) ||
	    topology_generate_guids(topo, request->guid_base, &report.diag) ||
	    read_optional(request->sm_config, &request->sm.config) ||
	    read_optional(request->partitions, &request->sm.partitions) || require_root())
		return -1;
	return request->no_sm ? 0 : daemon_find(request->opensm);
}

static int load_modules(const struct request *request)
{
	/* Where it is only a soft dependency, it would otherwise miss the journal. */
	if (module_load_shared("ib_uverbs") || module_load_own("softib", "hcas=0"))
		return -1;
	if (!configfs_is_mounted() &&
	    (journal_add(CHANGE_MOUNT, CONFIGFS_MOUNT) || configfs_mount()))
		return -1;
	if (fabric_has_groups())
		return fail("a fabric is already up, which \"softib up\" did not make.\n"
			    "Remove what was made in %s, then run \"rmmod softib\".",
			    CONFIGFS_ROOT);
	/* rdma_ucm gives /dev/infiniband/rdma_cm. Without udev, nothing else loads it. */
	return check_interrupt() ?: ulp_load(request->ulp) ?: module_load_optional("rdma_ucm");
}

static int bring_up(const struct request *request, struct topology *topo)
{
	if (load_modules(request) || fabric_build(topo) ||
	    fabric_attach(topo, request->strict_dma) || network_await_interfaces(topo) ||
	    (request->netns ? network_isolate(topo) : network_name(topo)))
		return -1;
	if (!request->no_sm && opensm_bring_up(topo, request->opensm, &request->sm))
		return -1;
	/* Only now, or the first multicast joins would fail and back off. */
	if (request->netns &&
	    (network_start(topo) || (!request->no_sm && network_await_carrier(topo))))
		return -1;
	return check_interrupt();
}

static int bring_up_or_undo(const struct request *request, struct topology *topo)
{
	if (journal_open())
		return -1;
	if (!journal_is_empty())
		return fail("a fabric is already up, or an \"up\" was interrupted.\n"
			    "Run \"softib down\" first.");
	catch_interrupts();
	if (!bring_up(request, topo))
		return 0;
	undo_all();
	return -1;
}

static int show_result(void)
{
	struct topology live = {};

	progress_end();
	if (configfs_snapshot(&live))
		return -1;
	view_counts(&live);
	view_attached(&live);
	topology_free(&live);
	return 0;
}

static enum status run(int argc, char **argv)
{
	struct request request = {};
	struct topology topo = {};
	int err;

	read_request(&request, argc, argv);
	err = prepare(&request, &topo) ?: bring_up_or_undo(&request, &topo);
	topology_free(&topo);
	free(request.sm.config);
	free(request.sm.partitions);
	return status_of(err ?: show_result());
}

const struct command command_up = {
	.name = "up",
	.summary = "load the modules, build a fabric and start OpenSM",
	.usage = "softib up [FILE] [--hcas N] [--attach NODE,...] [--ulp softib|stock]\n"
		 "         [--strict-dma] [--netns] [--no-sm] [--guid-base HEX]\n"
		 "         [--sm-config FILE] [--partitions FILE] [--routing-engine NAME]",
	.help = "Builds the fabric of FILE, which is ibnetdiscover's output or ibsim's form of\n"
		"it, or else one switch with two HCAs. Returns once every attached port is Active\n"
		"and every ibN exists. A failure leaves nothing behind.\n"
		"\n"
		"  --hcas N               attach N HCAs: new ones, or the first N of FILE\n"
		"  --attach NODE,...      make these CAs of FILE softib0, softib1, ...\n"
		"  --ulp softib|stock     our umad and IPoIB modules (default), or the kernel's\n"
		"  --strict-dma           make kernel users' DMA mapping mistakes show\n"
		"  --netns                put ibN in network namespace softibN, up, with the\n"
		"                         address 10.0.0.(N+1)/24\n"
		"  --no-sm                start no OpenSM; return once the devices exist\n"
		"  --guid-base HEX        count generated GUIDs up from HEX, to make them repeat\n"
		"  --sm-config FILE       options for OpenSM, in the form of opensm.conf\n"
		"  --partitions FILE      OpenSM's partition file\n"
		"  --routing-engine NAME  minhop (default), updn, ftree, dfsssp, ...\n"
		"\n"
		"Examples:\n"
		"  softib up --netns && ip netns exec softib0 ping 10.0.0.2\n"
		"  softib up cluster.txt --attach 'node01 HCA-1,node17 HCA-1'\n",
	.run = run,
};
