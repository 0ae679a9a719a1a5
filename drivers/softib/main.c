// SPDX-License-Identifier: GPL-2.0
/* softib: software InfiniBand adapters, switches and cables. */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "configfs/root.h"
#include "fabric/topology.h"
#include "mgmt/client.h"
#include "mgmt/trap.h"
#include "verbs/device.h"

static unsigned int hcas = 2;
module_param(hcas, uint, 0444);
MODULE_PARM_DESC(hcas, "HCAs on the default switch, up to 254; 0 makes no fabric (default 2)");

static int __init softib_init(void)
{
	int err;

	if (hcas > SOFTIB_MAX_NODE_PORTS) {
		pr_err("hcas is at most %u\n", SOFTIB_MAX_NODE_PORTS);
		return -EINVAL;
	}

	err = softib_fabric_init(&softib_node_agents);
	if (err)
		return err;
	err = softib_verbs_init();
	if (err)
		goto exit_fabric;
	err = softib_capture_device_init();
	if (err)
		goto exit_verbs;
	err = softib_configfs_init(hcas);
	if (err)
		goto exit_capture;
	return 0;

exit_capture:
	softib_capture_device_exit();
exit_verbs:
	softib_verbs_exit();
exit_fabric:
	softib_trap_exit();
	softib_fabric_exit();
	return err;
}

static void __exit softib_exit(void)
{
	softib_configfs_exit();
	softib_capture_device_exit();
	softib_verbs_exit();
	softib_trap_exit();
	softib_fabric_exit();
}

module_init(softib_init);
module_exit(softib_exit);

MODULE_DESCRIPTION("Software InfiniBand fabric");
/* Newer kernels link us without it, but there would be no /dev/infiniband/uverbsN. */
MODULE_SOFTDEP("pre: ib_uverbs");
MODULE_LICENSE("GPL");
