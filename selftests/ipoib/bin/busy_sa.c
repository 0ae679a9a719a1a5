// SPDX-License-Identifier: GPL-2.0
/* An SA on softib0 that answers BUSY to everything. Prints each request's attribute. */
#include <err.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_types.h>
#include <stdio.h>
#include <stdlib.h>

#define MAD_BYTES 256

int main(void)
{
	long methods[16 / sizeof(long)] = {
		1L << UMAD_METHOD_GET | 1L << UMAD_METHOD_SET | 1L << UMAD_SA_METHOD_DELETE,
	};
	int port = umad_open_port("softib0", 1), length = MAD_BYTES;
	int agent = umad_register(port, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, methods);
	void *umad = umad_alloc(1, umad_size() + MAD_BYTES);

	if (agent < 0 || !umad)
		errx(1, "cannot take the SA's place");
	setlinebuf(stdout);
	puts("ready");
	while (umad_recv(port, umad, &length, -1) >= 0) {
		struct umad_hdr *mad = umad_get_mad(umad);

		printf("%#x\n", be16toh(mad->attr_id));
		if (mad->method == UMAD_METHOD_SET)
			mad->method = UMAD_METHOD_GET;
		mad->method |= UMAD_METHOD_RESP_MASK;
		mad->status = htobe16(UMAD_STATUS_BUSY);
		umad_get_mad_addr(umad)->qkey = htobe32(UMAD_QKEY);
		umad_send(port, agent, umad, MAD_BYTES, 0, 0);
	}
	return 1;
}
