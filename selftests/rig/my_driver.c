// SPDX-License-Identifier: GPL-2.0
/*
 * Stands for a user's own RDMA module in recipes_test.sh.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static int my_add(struct ib_device *device)
{
	pr_info("my_driver: has %s\n", dev_name(&device->dev));
	return 0;
}

static struct ib_client my_client = { .name = "my_driver", .add = my_add };

module_driver(my_client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("A client of the IB core that names its devices");
MODULE_LICENSE("GPL");
