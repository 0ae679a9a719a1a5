/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records of configfs's "tables" attribute. They are in the machine's byte order, and follow
 * each other without padding.
 */
#ifndef _UAPI_SOFTIB_TABLES_H
#define _UAPI_SOFTIB_TABLES_H

#include <linux/types.h>

/**
 * struct softib_tables_node - starts a node. Its two tables follow, and then its ports.
 * @guid: the node GUID
 * @sl_to_vl_bytes: the size of its SL-to-VL maps, or 0 if they put every SL on VL 0
 * @linear_bytes: the size of its linear forwarding table, which has a port for each LID from 0
 */
struct softib_tables_node {
	__u64 guid;
	__u32 sl_to_vl_bytes;
	__u32 linear_bytes;
};

/**
 * struct softib_tables_port - starts a port. Its P_Keys follow, each a __u16.
 * @state: as in PortInfo, from 1 for Down to 4 for Active
 * @data_vls: how many VLs are operational, from VL 0
 * @pkeys: how many P_Keys follow. The rest of the table is empty.
 */
struct softib_tables_port {
	__u8 state;
	__u8 data_vls;
	__u16 pkeys;
};

#endif /* _UAPI_SOFTIB_TABLES_H */
