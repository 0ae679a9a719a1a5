// SPDX-License-Identifier: GPL-2.0
/*
 * pcap has a link type for raw InfiniBand, but Wireshark does not read it. So
 * each packet is wrapped in an ERF record, as InfiniBand sniffers do.
 */

#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "link/capture.h"
#include "link/packet.h"

#define RING_BYTES		SZ_8M

/* A sender pauses for this long after each so many bytes that go into a ring's second half. */
#define PAUSE_US		2000
#define BYTES_PER_PAUSE		SZ_64K

#define PCAP_MAGIC		0xa1b2c3d4
#define PCAP_MAJOR		2
#define PCAP_MINOR		4
#define PCAP_LINK_TYPE_ERF	197

#define ERF_TYPE_INFINIBAND	21
#define ERF_INTERFACE_1		BIT(0)
#define ERF_VARIABLE_LENGTH	BIT(2)
#define ERF_RECEIVE_ERROR	BIT(4)

struct pcap_header {
	u32 magic;
	u16 major, minor;
	u32 reserved[2];
	u32 snap_length;
	u32 link_type;
};

struct erf_header {
	__le64 time;	/* in seconds, with 32 bits of fraction */
	u8 type;
	u8 flags;
	__be16 record_length;
	__be16 lost;
	__be16 wire_length;
};

struct record_header {
	u32 seconds, microseconds;
	u32 stored_length, length;
	struct erf_header erf;
};

static const u8 erf_flags[] = {
	[SOFTIB_TAP_SENT] = ERF_VARIABLE_LENGTH,
	[SOFTIB_TAP_RECEIVED] = ERF_VARIABLE_LENGTH | ERF_INTERFACE_1,
	[SOFTIB_TAP_DAMAGED] = ERF_VARIABLE_LENGTH | ERF_INTERFACE_1 | ERF_RECEIVE_ERROR,
};

static atomic_t crowding_bytes;

static void add_record(struct softib_capture *capture, const struct softib_packet *packet,
		       enum softib_tap tap)
{
	u32 length = sizeof(struct erf_header) + packet->wire_len;
	struct record_header header;
	struct timespec64 now;

	lockdep_assert_held(&capture->lock);
	ktime_get_real_ts64(&now);
	header = (struct record_header){
		.seconds = now.tv_sec,
		.microseconds = now.tv_nsec / NSEC_PER_USEC,
		.stored_length = length,
		.length = length,
		.erf.time = cpu_to_le64((u64)now.tv_sec << 32 |
					div_u64((u64)now.tv_nsec << 32, NSEC_PER_SEC)),
		.erf.type = ERF_TYPE_INFINIBAND,
		.erf.flags = erf_flags[tap],
		.erf.record_length = cpu_to_be16(length),
		.erf.lost = cpu_to_be16(capture->lost),
		.erf.wire_length = cpu_to_be16(packet->wire_len),
	};
	kfifo_in(&capture->ring, (u8 *)&header, sizeof(header));
	kfifo_in(&capture->ring, packet->wire, packet->wire_len);
	capture->lost = 0;
	if (kfifo_len(&capture->ring) > RING_BYTES / 2)
		atomic_add(sizeof(header) + packet->wire_len, &crowding_bytes);
}

/* Lets a slow reader catch up. One that has stopped slows nobody once its ring is full. */
void softib_capture_yield(void)
{
	if (likely(atomic_read(&crowding_bytes) < BYTES_PER_PAUSE))
		return;
	atomic_set(&crowding_bytes, 0);
	fsleep(PAUSE_US);
}

/* Records a packet if @port is being watched. The caller holds rcu_read_lock(). */
void softib_capture_tap(struct softib_cable *cable, const struct softib_port *port,
			struct softib_packet *packet, enum softib_tap tap)
{
	struct softib_capture *capture = rcu_dereference(cable->capture);
	unsigned long flags;

	if (!capture || capture->port != port)
		return;

	softib_packet_encode(packet);
	spin_lock_irqsave(&capture->lock, flags);
	if (kfifo_avail(&capture->ring) >= sizeof(struct record_header) + packet->wire_len) {
		add_record(capture, packet, tap);
	} else {
		atomic_long_inc(&cable->capture_dropped);
		if (capture->lost < U16_MAX)
			capture->lost++;
	}
	spin_unlock_irqrestore(&capture->lock, flags);

	if (wq_has_sleeper(&capture->readable))
		wake_up_interruptible(&capture->readable);
}

/* Returns how many bytes can be read now. They end where a record does. */
unsigned int softib_capture_unread(struct softib_capture *capture)
{
	unsigned int len;

	spin_lock_irq(&capture->lock);
	len = kfifo_len(&capture->ring);
	spin_unlock_irq(&capture->lock);
	return len;
}

/* Needs softib_config_lock and a cable with no capture. Returns memory to vfree(), or NULL. */
struct softib_capture *softib_capture_start(struct softib_cable *cable,
					    const struct softib_port *port)
{
	static const struct pcap_header header = {
		.magic = PCAP_MAGIC,
		.major = PCAP_MAJOR,
		.minor = PCAP_MINOR,
		.snap_length = U16_MAX,
		.link_type = PCAP_LINK_TYPE_ERF,
	};
	struct softib_capture *capture = vzalloc(sizeof(*capture) + RING_BYTES);

	if (!capture)
		return NULL;
	spin_lock_init(&capture->lock);
	init_waitqueue_head(&capture->readable);
	WARN_ON(kfifo_init(&capture->ring, capture + 1, RING_BYTES));
	kfifo_in(&capture->ring, (const u8 *)&header, sizeof(header));
	capture->port = port;
	capture->cable = cable;

	atomic_long_set(&cable->capture_dropped, 0);
	rcu_assign_pointer(cable->capture, capture);
	return capture;
}

/* The caller holds softib_config_lock. What is in the ring can still be read afterwards. */
void softib_capture_end(struct softib_capture *capture)
{
	if (!capture->cable)
		return;
	RCU_INIT_POINTER(capture->cable->capture, NULL);
	synchronize_rcu();

	/* Pairs with the reader's acquire: at the end, it has seen every record. */
	smp_store_release(&capture->cable, NULL);
	wake_up_interruptible(&capture->readable);
}
