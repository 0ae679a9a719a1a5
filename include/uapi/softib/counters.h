/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* A port's counters, with the names that perfquery prints and configfs takes. */
#ifndef _UAPI_SOFTIB_COUNTERS_H
#define _UAPI_SOFTIB_COUNTERS_H

/* The first eight, in the order of PortCountersExtended, count traffic. The rest count errors. */
enum softib_counter {
	SOFTIB_XMIT_WORDS,
	SOFTIB_RCV_WORDS,
	SOFTIB_XMIT_PACKETS,
	SOFTIB_RCV_PACKETS,
	SOFTIB_XMIT_UNICAST,
	SOFTIB_RCV_UNICAST,
	SOFTIB_XMIT_MULTICAST,
	SOFTIB_RCV_MULTICAST,
	SOFTIB_SYMBOL_ERRORS,
	SOFTIB_LINK_RECOVERIES,
	SOFTIB_LINK_DOWNED,
	SOFTIB_RCV_ERRORS,
	SOFTIB_REMOTE_PHYSICAL_ERRORS,
	SOFTIB_RELAY_ERRORS,
	SOFTIB_XMIT_DISCARDS,
	SOFTIB_XMIT_CONSTRAINT_ERRORS,
	SOFTIB_RCV_CONSTRAINT_ERRORS,
	SOFTIB_INTEGRITY_ERRORS,
	SOFTIB_EXCESSIVE_OVERRUNS,
	SOFTIB_QP1_DROPPED,
	SOFTIB_VL15_DROPPED,
	SOFTIB_XMIT_WAIT,
	SOFTIB_PHYSICAL_ERRORS,
	SOFTIB_MALFORMED_PACKETS,
	SOFTIB_BUFFER_OVERRUNS,
	SOFTIB_DLID_MAPPING_ERRORS,
	SOFTIB_VL_MAPPING_ERRORS,
	SOFTIB_LOOPING_ERRORS,
	SOFTIB_INACTIVE_DISCARDS,
	SOFTIB_MTU_DISCARDS,
	SOFTIB_LIFETIME_DISCARDS,
	SOFTIB_HOQ_DISCARDS,
	SOFTIB_COUNTERS
};

static inline const char *softib_counter_name(enum softib_counter counter)
{
	static const char *const names[SOFTIB_COUNTERS] = {
		[SOFTIB_XMIT_WORDS] = "PortXmitData",
		[SOFTIB_RCV_WORDS] = "PortRcvData",
		[SOFTIB_XMIT_PACKETS] = "PortXmitPkts",
		[SOFTIB_RCV_PACKETS] = "PortRcvPkts",
		[SOFTIB_XMIT_UNICAST] = "PortUnicastXmitPkts",
		[SOFTIB_RCV_UNICAST] = "PortUnicastRcvPkts",
		[SOFTIB_XMIT_MULTICAST] = "PortMulticastXmitPkts",
		[SOFTIB_RCV_MULTICAST] = "PortMulticastRcvPkts",
		[SOFTIB_SYMBOL_ERRORS] = "SymbolErrorCounter",
		[SOFTIB_LINK_RECOVERIES] = "LinkErrorRecoveryCounter",
		[SOFTIB_LINK_DOWNED] = "LinkDownedCounter",
		[SOFTIB_RCV_ERRORS] = "PortRcvErrors",
		[SOFTIB_REMOTE_PHYSICAL_ERRORS] = "PortRcvRemotePhysicalErrors",
		[SOFTIB_RELAY_ERRORS] = "PortRcvSwitchRelayErrors",
		[SOFTIB_XMIT_DISCARDS] = "PortXmitDiscards",
		[SOFTIB_XMIT_CONSTRAINT_ERRORS] = "PortXmitConstraintErrors",
		[SOFTIB_RCV_CONSTRAINT_ERRORS] = "PortRcvConstraintErrors",
		[SOFTIB_INTEGRITY_ERRORS] = "LocalLinkIntegrityErrors",
		[SOFTIB_EXCESSIVE_OVERRUNS] = "ExcessiveBufferOverrunErrors",
		[SOFTIB_QP1_DROPPED] = "QP1Dropped",
		[SOFTIB_VL15_DROPPED] = "VL15Dropped",
		[SOFTIB_XMIT_WAIT] = "PortXmitWait",
		[SOFTIB_PHYSICAL_ERRORS] = "PortLocalPhysicalErrors",
		[SOFTIB_MALFORMED_PACKETS] = "PortMalformedPktErrors",
		[SOFTIB_BUFFER_OVERRUNS] = "PortBufferOverrunErrors",
		[SOFTIB_DLID_MAPPING_ERRORS] = "PortDLIDMappingErrors",
		[SOFTIB_VL_MAPPING_ERRORS] = "PortVLMappingErrors",
		[SOFTIB_LOOPING_ERRORS] = "PortLoopingErrors",
		[SOFTIB_INACTIVE_DISCARDS] = "PortInactiveDiscards",
		[SOFTIB_MTU_DISCARDS] = "PortNeighborMTUDiscards",
		[SOFTIB_LIFETIME_DISCARDS] = "PortSwLifetimeLimitDiscards",
		[SOFTIB_HOQ_DISCARDS] = "PortSwHOQLifetimeLimitDiscards",
	};

	return names[counter];
}

#endif /* _UAPI_SOFTIB_COUNTERS_H */
