/* SPDX-License-Identifier: GPL-2.0 */
/* softib.ko's directory in configfs: see Documentation/ABI/configfs-softib. */
#ifndef SOFTIB_FABRIC_CONFIGFS_H
#define SOFTIB_FABRIC_CONFIGFS_H

#include "os/module.h"
#include "topology/diag.h"
#include "topology/model.h"

/* A port's directory, which lasts only as long as it is needed because it pins the module. */
struct port_handle {
	int node;
	int lock;
	int dir;
	char name[sizeof("255")];
	bool created;
};

bool configfs_is_mounted(void);
int configfs_mount(void);
int configfs_remember_device(const struct node *node);
int configfs_snapshot(struct topology *topo);
int configfs_snapshot_load(struct topology *topo);
int configfs_snapshot_tables(struct topology *topo);
int configfs_refused(const char *what);
int configfs_open_node(const struct node *node);
__printf(3, 4) int configfs_write(int dir, const char *attribute, const char *format, ...);
__printf(3, 4) int configfs_set_node(const struct node *node, const char *attribute,
				     const char *format, ...);
__printf(3, 4) int configfs_set_port(const struct port *port, const char *attribute,
				     const char *format, ...);
int configfs_open_port(struct port_handle *handle, const struct port *port);
void configfs_close_port(struct port_handle *handle);

#endif
