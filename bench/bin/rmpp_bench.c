// SPDX-License-Identifier: GPL-2.0
/*
 * Sends an RMPP request of a vendor class from one HCA to another, echoes it, and checks the echo.
 * Prints the seconds that a round trip takes. Exits with 1 if a transfer fails, and with
 * WRONG_DATA if one arrives damaged.
 */
#include <endian.h>
#include <err.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../clock.h"
#include "lib/random.h"

#define WRONG_DATA	3
#define HEADER_SIZE	offsetof(struct umad_vendor_packet, data)
#define GSI_QPN		1
#define RMPP_TYPE_DATA	1
#define TIMEOUT_MS	30000

struct endpoint {
	int port;
	int agent;
	void *umad;
	struct umad_vendor_packet *mad;
};

static uint8_t oui[3] = { 0x02, 0x1b, 0x0b };
static int length;

static void open_endpoint(struct endpoint *end, const char *device, bool server)
{
	long methods[16 / sizeof(long)] = { 1 << UMAD_METHOD_GET };

	end->port = umad_open_port(device, 1);
	if (end->port < 0)
		errx(1, "cannot open %s", device);
	end->agent = umad_register_oui(end->port, UMAD_CLASS_VENDOR_RANGE2_START,
				       UMAD_RMPP_VERSION, oui, server ? methods : NULL);
	end->umad = calloc(1, umad_size() + length);
	if (end->agent < 0 || !end->umad)
		errx(1, "cannot register an agent on %s", device);
	end->mad = umad_get_mad(end->umad);
}

static void send_message(struct endpoint *from, uint8_t method, int timeout_ms)
{
	from->mad->mad_hdr.method = method;
	from->mad->rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = RMPP_TYPE_DATA,
		.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE,
	};
	if (umad_send(from->port, from->agent, from->umad, length, timeout_ms, 3))
		err(1, "umad_send");
}

static void receive_message(struct endpoint *to)
{
	int received = length;

	if (umad_recv(to->port, to->umad, &received, TIMEOUT_MS) < 0)
		err(1, "umad_recv");
	if (umad_status(to->umad))
		errx(1, "the transfer failed: %s", strerror(umad_status(to->umad)));
	if (received != length)
		errx(WRONG_DATA, "received %d bytes of %d", received, length);
}

static void round_trip(struct endpoint *client, struct endpoint *server, int lid, uint32_t tid)
{
	client->mad->mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_VENDOR_RANGE2_START,
		.class_version = 1,
		.tid = htobe64(tid),
	};
	memcpy(client->mad->oui, oui, sizeof(oui));
	umad_set_addr(client->umad, lid, GSI_QPN, 0, UMAD_QKEY);
	send_message(client, UMAD_METHOD_GET, TIMEOUT_MS);
	receive_message(server);

	umad_get_mad_addr(server->umad)->qkey = htobe32(UMAD_QKEY);
	send_message(server, UMAD_METHOD_GET_RESP, 0);
	memset((char *)client->mad + HEADER_SIZE, 0, length - HEADER_SIZE);
	receive_message(client);
}

int main(int argc, char **argv)
{
	struct endpoint client, server;
	uint64_t state = test_seed();
	double seconds = 0, start;
	char *expected, *payload;
	int size, repeats;

	if (argc != 6)
		errx(2, "usage: rmpp_bench CLIENT-DEVICE SERVER-DEVICE SERVER-LID BYTES REPEATS");
	size = atoi(argv[4]);
	repeats = atoi(argv[5]);
	length = HEADER_SIZE + size;
	open_endpoint(&client, argv[1], false);
	open_endpoint(&server, argv[2], true);

	expected = malloc(size);
	if (!expected)
		err(1, "malloc");
	random_fill(&state, expected, size);
	payload = memcpy((char *)client.mad + HEADER_SIZE, expected, size);

	for (int i = 0; i < repeats; i++) {
		start = seconds_now();
		round_trip(&client, &server, atoi(argv[3]), getpid() << 12 | i);
		seconds += seconds_now() - start;
		if (memcmp(payload, expected, size))
			errx(WRONG_DATA, "the echo differs from the request");
	}
	printf("%f\n", seconds / repeats);
	return 0;
}
