// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "fabric/build.h"
#include "fabric/configfs.h"
#include "fabric/connectx.h"
#include "fabric/host.h"
#include "fabric/names.h"
#include "fabric/network.h"
#include "load.h"
#include "opensm/opensm.h"
#include "os/file.h"
#include "os/journal.h"
#include "os/module.h"
#include "os/neighbours.h"
#include "os/netns.h"
#include "os/report.h"
#include "os/wait.h"
#include "topology/attach.h"
#include "topology/guid.h"
#include "topology/scan.h"
#include "view/view.h"

/* Leaves room for a GUID on every node and port. */
#define GUID_BASE_MAX		0xffffffffff000000ULL

#define UMAD_LISTED_HCAS	32
#define PACE_MAX		1000000
#define VFS_MAX			15

struct request {
	struct source source;
	enum ulp ulp;
	struct hca_options hca;
	enum adapter adapters[ATTACH_MAX_HCAS];
	unsigned int num_adapters;	/* a single one is for all HCAs */
	uint8_t vfs;
	bool netns, no_sm;
	bool strict;
	const char *like;
	struct settings settings;
	uint64_t guid_base;
	struct sm_options sm;
	bool sm_started;
	struct member members[ATTACH_MAX_HCAS];
	unsigned int num_members;
};

static const struct option options[] = {
	{ "hcas", required_argument, NULL, 'n' },
	{ "attach", required_argument, NULL, 'a' },
	{ "adapter", required_argument, NULL, 'A' },
	{ "vfs", required_argument, NULL, 'v' },
	{ "node-name-map", required_argument, NULL, 'm' },
	{ "ulp", required_argument, NULL, 'u' },
	{ "strict-dma", no_argument, NULL, 'd' },
	{ "netns", no_argument, NULL, 'N' },
	{ "hosts", no_argument, NULL, 'H' },
	{ "pci", required_argument, NULL, 'p' },
	{ "pace", required_argument, NULL, 'P' },
	{ "strict", no_argument, NULL, 's' },
	{ "seed", required_argument, NULL, 'r' },
	{ "like", required_argument, NULL, 'l' },
	{ "no-sm", no_argument, NULL, 'S' },
	{ "guid-base", required_argument, NULL, 'g' },
	{ "sm", required_argument, NULL, SM_OPTION_NODE },
	{ "sm-config", required_argument, NULL, SM_OPTION_CONFIG },
	{ "partitions", required_argument, NULL, SM_OPTION_PARTITIONS },
	{ "routing-engine", required_argument, NULL, SM_OPTION_ENGINE },
	{}
};

static uint32_t option_pci_id(void)
{
	const char *at = optarg;
	uint64_t vendor, device;

	if (!scan_hex(&at, &vendor) || !scan_literal(&at, ":") || !scan_hex(&at, &device) || *at ||
	    !vendor || vendor >= UINT16_MAX || device > UINT16_MAX)
		usage_error("--pci takes two hexadecimal ids, such as 15b3:101b, not \"%s\"",
			    optarg);
	return vendor << 16 | device;
}

static void take_adapters(struct request *request)
{
	char *rest = optarg;

	for (request->num_adapters = 0; rest; request->num_adapters++) {
		const char *name = strsep(&rest, ",");
		enum adapter adapter = adapter_from_name(name);

		if (adapter == ADAPTER_COUNT)
			usage_error("--adapter takes softib or connectx, not \"%s\"", name);
		if (request->num_adapters == ATTACH_MAX_HCAS)
			usage_error("--adapter takes at most %d names", ATTACH_MAX_HCAS);
		request->adapters[request->num_adapters] = adapter;
	}
}

static void take_option(struct request *request, int option)
{
	switch (option) {
	case 'n':
		request->source.hcas = option_number("--hcas", 10, 1, ATTACH_MAX_HCAS);
		break;
	case 'a':
		request->source.attach = optarg;
		break;
	case 'A':
		take_adapters(request);
		break;
	case 'v':
		request->vfs = option_number("--vfs", 10, 0, VFS_MAX);
		break;
	case 'm':
		request->source.name_map = optarg;
		break;
	case 'u':
		if (strcmp(optarg, "softib") && strcmp(optarg, "stock"))
			usage_error("--ulp takes softib or stock, not \"%s\"", optarg);
		request->ulp = strcmp(optarg, "stock") ? ULP_SOFTIB : ULP_STOCK;
		break;
	case 'd':
		request->hca.strict_dma = true;
		break;
	case 'p':
		request->hca.pci_id = option_pci_id();
		break;
	case 'P':
		request->settings.pace = option_number("--pace", 10, 1, PACE_MAX);
		break;
	case 's':
		request->strict = true;
		break;
	case 'r':
		request->settings.strict_seed = option_number("--seed", 10, 1, UINT32_MAX);
		break;
	case 'l':
		request->like = optarg;
		break;
	case 'H':
		request->source.hosts = true;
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
	default:
		take_sm_option(&request->sm, option);
	}
}

static bool wants_connectx(const struct request *request)
{
	for (unsigned int i = 0; i < request->num_adapters; i++) {
		if (request->adapters[i] == ADAPTER_CONNECTX)
			return true;
	}
	return false;
}

static void check_connectx_usage(const struct request *request)
{
	if (request->strict || request->hca.strict_dma)
		usage_error("a connectx cannot be strict, since mlx5 has its memory and CQs");
	if (request->like)
		usage_error("--like cannot work on a connectx, since mlx5 works out its limits");
	if (request->hca.pci_id)
		usage_error("--pci cannot work on a connectx, since mlx5 knows it by its ids");
}

static void read_request(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "", options)) != -1)
		take_option(request, option);
	expect_operands(argc, argv, 0, 1);
	request->source.path = argv[optind];
	source_check_usage(&request->source);
	if (wants_connectx(request))
		check_connectx_usage(request);
	else if (request->vfs)
		usage_error("--vfs goes with --adapter connectx");
	if (request->num_adapters > 1 && !request->source.path && !request->source.hcas)
		request->source.hcas = request->num_adapters;
	if (request->netns && request->source.hosts)
		usage_error("give either --netns or --hosts");
	if (request->settings.strict_seed && !request->strict)
		usage_error("--seed goes with --strict");
	if (request->strict && !request->settings.strict_seed)
		request->settings.strict_seed = 1 + arc4random_uniform(UINT32_MAX);
	request->hca.strict_dma |= request->strict;
	if (request->no_sm && request->sm.given)
		usage_error("with --no-sm there is no OpenSM to configure");
}

static int choose_adapters(const struct request *request, struct topology *topo, struct diag *diag)
{
	bool is_list = request->num_adapters > 1;

	if (is_list && request->num_adapters != topo->num_attached)
		return fail("--adapter lists %u adapters, for %u attached HCAs",
			    request->num_adapters, topo->num_attached);
	for_each_attached(node, topo) {
		node->options = request->hca;
		node->options.adapter = request->adapters[is_list ? node->attached : 0];
		if (node->options.adapter == ADAPTER_CONNECTX)
			node->options.vfs = request->vfs;
	}
	return topology_check_adapters(topo, diag);
}

/* All that can fail before anything is changed. */
static int prepare(struct request *request, struct topology *topo)
{
	struct file_diag report = file_diag(request->source.path);
	int err = source_load(&request->source, topo, &report.diag) ?:
		  choose_adapters(request, topo, &report.diag) ?:
		  (request->guid_base ? 0 : random_guid_base(&request->guid_base)) ?:
		  topology_generate_guids(topo, request->guid_base, &report.diag);

	if (!err && request->source.hosts)
		request->num_members = topology_group_hosts(topo, request->members, &report.diag);
	diag_free(&report.diag);
	if (err || (request->like && load_limits(request->like, request->settings.limits)) ||
	    sm_options_read(&request->sm) || sm_options_apply(&request->sm, topo) || require_root())
		return -1;
	return request->no_sm ? 0 : daemon_find();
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
	if (wants_connectx(request) && connectx_load())
		return -1;
	/* rdma_ucm gives /dev/infiniband/rdma_cm. Without udev, nothing else loads it. */
	return check_interrupt() ?: ulp_load(request->ulp) ?: module_load_optional("rdma_ucm");
}

static int attach_devices(const struct request *request, const struct topology *topo)
{
	if (request->netns && neighbours_make_room(topo->num_attached, topo->num_attached))
		return -1;
	for_each_attached(node, topo) {
		if (check_interrupt() || (request->netns && netns_create(node->device)) ||
		    fabric_attach(node) || network_place(node))
			return -1;
	}
	return 0;
}

static int start_interfaces(const struct topology *topo, const struct topology *live)
{
	for_each_attached(node, topo) {
		if (network_start(node))
			return -1;
	}
	return network_await_carrier(live, CARRIER_SECONDS);
}

static int take_actions(const struct topology *topo, struct topology *live)
{
	if (!topo->num_actions)
		return 0;
	topology_free(live);
	if (fabric_take_actions(topo))
		return -1;
	fabric_warn_if_cut_off(NULL);
	return configfs_snapshot(live);
}

static int start_opensm(struct request *request, const struct topology *topo, struct topology *live)
{
	request->sm_started = true;
	return sm_options_keep(&request->sm) ?: opensm_start(topo, &request->sm) ?:
	       opensm_await_active(live);
}

/* Leaves the result in @live. */
static int bring_up(struct request *request, struct topology *topo, struct topology *live)
{
	if (load_modules(request) || fabric_configure(&request->settings) || name_map_keep(topo) ||
	    (request->source.hosts && hosts_start(request->members, request->num_members)) ||
	    fabric_build(topo) || attach_devices(request, topo))
		return -1;
	if (request->no_sm ? configfs_snapshot(live) : start_opensm(request, topo, live))
		return -1;
	/* Only now, or the first multicast joins would fail and back off. */
	if ((request->netns || request->source.hosts) && start_interfaces(topo, live))
		return -1;
	return take_actions(topo, live) ?: check_interrupt();
}

static int bring_up_or_undo(struct request *request, struct topology *topo, struct topology *live)
{
	if (journal_open())
		return -1;
	if (!journal_is_empty())
		return fail("a fabric is already up, or an \"up\" was interrupted.\n"
			    "Run \"softib down\" first.");
	catch_interrupts();
	if (!bring_up(request, topo, live))
		return 0;
	undo_all(request->sm_started ? SM_LOG : NULL);
	if (request->sm_started && path_exists(RUN_DIR "/" SM_LOG))
		note("OpenSM's log stays in " RUN_DIR " until the next \"up\" or \"down\"");
	return -1;
}

static void show_result(const struct topology *live)
{
	progress_end();
	view_counts(live);
	view_strict(live);
	view_attached(live);
	/* Beyond that, it fails to choose one by itself. */
	if (live->num_attached > UMAD_LISTED_HCAS && !host_of(topology_find_attached(live, 0)))
		note("libibumad lists only %d HCAs, so name one to each tool: sminfo -C softib0\n"
		     "With --hosts there is no need, and many HCAs take far less memory.",
		     UMAD_LISTED_HCAS);
}

static enum status run(int argc, char **argv)
{
	struct topology topo = {}, live = {};
	struct request request = { .ulp = ULP_DEFAULT };
	int err;

	read_request(&request, argc, argv);
	err = prepare(&request, &topo) ?: bring_up_or_undo(&request, &topo, &live);
	if (!err)
		show_result(&live);
	topology_free(&live);
	topology_free(&topo);
	sm_options_free(&request.sm);
	return status_of(err);
}

const struct command command_up = {
	.name = "up",
	.summary = "load the modules, build a fabric and start OpenSM",
	.usage = "softib up [FILE] [--hcas N] [--attach NODE,...] [--ulp softib|stock]\n"
		 "         [--adapter softib|connectx[,...]] [--vfs N]\n"
		 "         [--strict-dma] [--netns | --hosts] [--pci VENDOR:DEVICE]\n"
		 "         [--pace DIVISOR] [--strict [--seed N]] [--like FILE]\n"
		 "         [--no-sm | --sm NODE] [--guid-base HEX] [--node-name-map FILE]\n"
		 "         [--sm-config FILE] [--partitions FILE] [--routing-engine NAME]",
	.help = "Builds the fabric of FILE, which is the output of ibnetdiscover, iblinkinfo or\n"
		"\"softib generate\", or an ibsim file; or else one switch with two HCAs. FILE\n"
		"may be - for standard input. Returns once every attached port is Active and\n"
		"every ibN exists. A failure leaves nothing behind but OpenSM's log.\n"
		"\n"
		"  --hcas N               attach N HCAs: new ones, or the first N of FILE\n"
		"  --attach NODE,...      make these CAs or hosts of FILE softib0, softib1, ...\n"
		"  --adapter NAME,...     softib (default), or connectx, which the stock mlx5\n"
		"                         driver serves as mlx5_N. One for all HCAs, or for each\n"
		"  --vfs N                let each connectx have up to N virtual functions\n"
		"  --node-name-map FILE   find nodes and hosts by the names in this file of\n"
		"                         infiniband-diags, and not by their descriptions\n"
		"  --ulp softib|stock     our umad and IPoIB modules, or the kernel's. The default\n"
		"                         is ours, unless there is a real InfiniBand adapter\n"
		"  --strict-dma           make kernel users' DMA mapping mistakes show\n"
		"  --netns                put ibN in network namespace softibN, up, with the\n"
		"                         address 10.0.0.(N+1)/24\n"
		"  --hosts                give each host its own HCAs, network and name, for\n"
		"                         \"softib exec\"\n"
		"  --pci VENDOR:DEVICE    put each HCA on a virtual PCI function with these ids\n"
		"  --pace DIVISOR         run each link at its data rate divided by DIVISOR, with\n"
		"                         credits and queues: at 10000, 4xEDR carries 10 Mbit/s\n"
		"  --strict               take every liberty that an adapter may, to show a\n"
		"                         program's mistakes. It includes --strict-dma\n"
		"  --seed N               repeat the delays of an earlier --strict\n"
		"  --like FILE            have the limits in this output of \"ibv_devinfo -v\"\n"
		"  --no-sm                start no OpenSM; return once the devices exist\n"
		"  --sm NODE              run OpenSM on this attached CA, and not on the first\n"
		"  --guid-base HEX        count generated GUIDs up from HEX, to make them repeat\n"
		"  --sm-config FILE       options for OpenSM, in the form of opensm.conf\n"
		"  --partitions FILE      OpenSM's partition file\n"
		"  --routing-engine NAME  minhop (default), updn, ftree, dfsssp, ...\n"
		"\n"
		"Examples:\n"
		"  softib up --netns && ip netns exec softib0 ping 10.0.0.2\n"
		"  softib up --adapter connectx && ibv_devinfo -d mlx5_0\n"
		"  softib up cluster.txt --attach 'node01 HCA-1,node17 HCA-1'\n",
	.run = run,
};
