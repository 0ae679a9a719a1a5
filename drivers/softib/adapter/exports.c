// SPDX-License-Identifier: GPL-2.0
/*
 * This is all that softib_connectx uses of the layers below. The list is here because some of
 * their files also compile in user space. None of it is a promise to anyone else.
 */

#include <linux/module.h>
#include <softib/compat.h>

#include "adapter/bus.h"
#include "adapter/registry.h"
#include "transport/qp.h"

SOFTIB_EXPORT(softib_adapter_register);
#ifdef CONFIG_PCI_DOMAINS
SOFTIB_EXPORT(softib_pci_add_root);
SOFTIB_EXPORT(softib_pci_remove_root);
#endif

SOFTIB_EXPORT(softib_transport_init);
SOFTIB_EXPORT(softib_transport_cleanup);
SOFTIB_EXPORT(softib_transport_receive);
SOFTIB_EXPORT(softib_transport_read_counters);
SOFTIB_EXPORT(softib_qp_create);
SOFTIB_EXPORT(softib_qp_destroy);
SOFTIB_EXPORT(softib_qp_lock);
SOFTIB_EXPORT(softib_qp_unlock);
SOFTIB_EXPORT(softib_qp_enter);
SOFTIB_EXPORT(softib_requester_start);
SOFTIB_EXPORT(softib_requester_run);
SOFTIB_EXPORT(softib_mcast_attach);
SOFTIB_EXPORT(softib_mcast_detach);

SOFTIB_EXPORT(softib_key_alloc);
SOFTIB_EXPORT(softib_key_publish);
SOFTIB_EXPORT(softib_key_remove);
SOFTIB_EXPORT(softib_key_make_invalid);
SOFTIB_EXPORT(softib_key_make_valid);
SOFTIB_EXPORT(softib_key_retag);
SOFTIB_EXPORT(softib_pages_unpin);

SOFTIB_EXPORT(softib_send_opcodes);
SOFTIB_EXPORT(softib_send_wqe_set_inline);
SOFTIB_EXPORT(softib_send_wqe_set_sges);
SOFTIB_EXPORT(softib_recv_wqe_set_sges);

SOFTIB_EXPORT(softib_agent_process);
SOFTIB_EXPORT(softib_node_set_client);
SOFTIB_EXPORT(softib_node_identify);
SOFTIB_EXPORT(softib_node_set_description);
SOFTIB_EXPORT(softib_port_modify_caps);

SOFTIB_EXPORT(softib_state_lock);
SOFTIB_EXPORT(softib_error_record);
SOFTIB_EXPORT(softib_counter_read);
SOFTIB_EXPORT(softib_port_guid);
SOFTIB_EXPORT(softib_port_find_pkey);
SOFTIB_EXPORT(softib_port_send);
SOFTIB_EXPORT(softib_packet_alloc);
SOFTIB_EXPORT(softib_packet_free);
SOFTIB_EXPORT(softib_reasons);
