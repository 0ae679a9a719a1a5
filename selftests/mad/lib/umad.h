/* SPDX-License-Identifier: GPL-2.0 */
/* The umad ABI without libibumad, which would hide its errors. */
#ifndef SOFTIB_SELFTESTS_MAD_UMAD_H
#define SOFTIB_SELFTESTS_MAD_UMAD_H

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/types.h>
#include <unistd.h>

#define MAD_BYTES	256
#define MAD_HEADER	24
#define RMPP_HEADER	36
#define VENDOR_HEADER	40
#define VENDOR_SEGMENT	(MAD_BYTES - VENDOR_HEADER)
#define UMAD_HEADER	((int)sizeof(struct ib_user_mad_hdr))

#define CLASS_SMP	0x01
#define CLASS_SA	0x03
#define CLASS_PLAIN	0x0b	/* a vendor class without RMPP; mlx5 keeps the two before it */
#define CLASS_VENDOR	0x30
#define CLASS_DR_SMP	0x81
#define TEST_VERSION	7	/* a class version that nothing else uses */
#define TEST_OUI	0x021b0c

#define METHOD_GET	0x01
#define METHOD_SET	0x02
#define METHOD_SEND	0x03
#define METHOD_RESPONSE	0x80
#define METHOD_GET_RESP	0x81

/* Stated apart from the product's constants, so that a wrong one there shows. */
#define RMPP_VERSION		1
#define RMPP_PAYLOAD_BYTES	220
#define RMPP_DATA		1
#define RMPP_ACK		2
#define RMPP_STOP		3
#define RMPP_ABORT		4
#define RMPP_ACTIVE		1
#define RMPP_FIRST		2
#define RMPP_LAST		4

/* For what must happen. Nothing waits this long unless it fails. */
#define PATIENCE_MS	60000

enum agent_flags {
	SERVER = 1,		/* receives Get, Set and Send */
	KERNEL_RMPP = 2,
	USER_RMPP = 4,
};

struct message {
	struct ib_user_mad_hdr hdr;
	uint8_t base_version, mgmt_class, class_version, method;
	__be16 status, class_specific;
	__be64 tid;
	__be16 attr_id, reserved;
	__be32 attr_mod;
	uint8_t rmpp_version, rmpp_type, rmpp_flags, rmpp_status;
	__be32 segment, paylen;
	uint8_t payload[RMPP_PAYLOAD_BYTES];	/* or more */
};

const char *node_path(const char *kind, const char *device);
long port_attribute(const char *device, const char *name);
int open_agent(const char *device, uint8_t mgmt_class, enum agent_flags flags);

int class_header(uint8_t mgmt_class);
struct message *new_message(uint8_t mgmt_class, uint8_t method, uint64_t tid, int lid, int length);
void fill_message(struct message *message, int length, uint64_t seed);
bool message_is_filled(const struct message *message, int length, uint64_t seed);
int send_message(int fd, const struct message *message, int length);
struct message *receive_message(int fd, int timeout_ms, int *length);

static inline uint8_t *mad_of(const struct message *message)
{
	return (uint8_t *)&message->base_version;
}

static inline uint32_t low_tid(const struct message *message)
{
	return be64toh(message->tid);
}

#endif
