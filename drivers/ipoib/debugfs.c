// SPDX-License-Identifier: GPL-2.0
/* ipoib/NAME_path and ipoib/NAME_mcg in debugfs, in the form that ib_ipoib gives them. */
#include <linux/debugfs.h>
#include <linux/rhashtable.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "dest.h"

static struct dentry *root;

static void show_gid(struct seq_file *file, const struct ipoib_addr *addr)
{
	unsigned int i;

	seq_puts(file, "GID: ");
	for (i = 0; i < sizeof(addr->gid); i += sizeof(u16))
		seq_printf(file, i ? ":%x" : "%x", get_unaligned_be16(&addr->gid[i]));
	seq_putc(file, '\n');
}

static void show_path(struct seq_file *file, struct ipoib_dest *dest)
{
	struct sa_path_rec *path = &to_ipoib_neigh(dest)->path;
	int mbps = ib_rate_to_mbps(path->rate);

	seq_printf(file, "  complete: %6s\n", str_yes_no(dest->ah));
	if (!dest->ah)
		return;
	seq_printf(file, "  DLID:     0x%04x\n", be32_to_cpu(sa_path_get_dlid(path)));
	seq_printf(file, "  SL: %12d\n", path->sl);
	seq_printf(file, "  rate: %8d.%d Gb/sec\n", mbps / 1000, mbps % 1000);
}

static void show_group(struct seq_file *file, struct ipoib_dest *dest)
{
	seq_printf(file, "  created: %10ld\n", dest->created);
	seq_printf(file, "  queuelen: %9u\n", skb_queue_len(&dest->held));
	seq_printf(file, "  complete: %9s\n", str_yes_no(dest->ah));
	seq_printf(file, "  send_only: %8s\n", str_yes_no(!to_ipoib_group(dest)->subscribed));
}

static int show_dests(struct seq_file *file, bool groups)
{
	struct ipoib_dev *priv = file->private;
	struct rhashtable_iter iter;
	struct ipoib_dest *dest;

	rhashtable_walk_enter(&priv->dests, &iter);
	rhashtable_walk_start(&iter);
	while ((dest = rhashtable_walk_next(&iter)) && !seq_has_overflowed(file)) {
		if (IS_ERR(dest) || ipoib_addr_is_multicast(&dest->addr) != groups)
			continue;
		show_gid(file, &dest->addr);
		spin_lock_bh(&dest->lock);
		if (groups)
			show_group(file, dest);
		else
			show_path(file, dest);
		spin_unlock_bh(&dest->lock);
		seq_putc(file, '\n');
	}
	rhashtable_walk_stop(&iter);
	rhashtable_walk_exit(&iter);
	return 0;
}

static int paths_show(struct seq_file *file, void *unused)
{
	return show_dests(file, false);
}
DEFINE_SHOW_ATTRIBUTE(paths);

static int groups_show(struct seq_file *file, void *unused)
{
	return show_dests(file, true);
}
DEFINE_SHOW_ATTRIBUTE(groups);

/* Interfaces in different namespaces may have one name. The first keeps the files. */
static struct dentry *add_file(struct ipoib_dev *priv, const char *suffix,
			       const struct file_operations *ops)
{
	char name[IFNAMSIZ + sizeof("_path")];
	struct dentry *taken;

	snprintf(name, sizeof(name), "%s_%s", priv->dev->name, suffix);
	taken = debugfs_lookup(name, root);
	if (IS_ERR_OR_NULL(taken))
		return debugfs_create_file(name, 0444, root, priv, ops);
	dput(taken);
	return NULL;
}

static int follow_netdev(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *dev = netdev_notifier_info_to_dev(info);
	struct ipoib_dev *priv = netdev_priv(dev);
	bool present = event == NETDEV_REGISTER || event == NETDEV_CHANGENAME;

	if (!ipoib_netdev_is_ours(dev) || (!present && event != NETDEV_UNREGISTER))
		return NOTIFY_DONE;
	debugfs_remove(priv->paths_file);
	debugfs_remove(priv->groups_file);
	priv->paths_file = present ? add_file(priv, "path", &paths_fops) : NULL;
	priv->groups_file = present ? add_file(priv, "mcg", &groups_fops) : NULL;
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = follow_netdev };

/* The driver works without these files, so a failure is ignored. */
void ipoib_debugfs_init(void)
{
	root = debugfs_create_dir("ipoib", NULL);
	if (!IS_ERR(root))
		register_netdevice_notifier(&notifier);
}

void ipoib_debugfs_exit(void)
{
	unregister_netdevice_notifier(&notifier);
	debugfs_remove(root);
}
