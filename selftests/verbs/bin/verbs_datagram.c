// SPDX-License-Identifier: GPL-2.0
/* UD: addressing, the GRH, Q_Keys and the MTU. */
#include "../lib/harness.h"

#define UD ((struct options) { .type = IBV_QPT_UD })

static uint32_t port_mtu(const struct end *end)
{
	struct ibv_port_attr port;

	must(!ibv_query_port(end->context, 1, &port));
	return 128 << port.active_mtu;
}

FIXTURE(ud) {};
FIXTURE_SETUP(ud) {}
FIXTURE_TEARDOWN(ud) {}

FIXTURE_VARIANT(ud) {
	bool srq;
};

FIXTURE_VARIANT_ADD(ud, own_queue) { false };
FIXTURE_VARIANT_ADD(ud, srq) { true };

TEST_F(ud, lengths_and_source)
{
	uint32_t lengths[] = { 0, 1, 255, 0 };
	struct pair p;

	pair_create(&p, (struct options) { .type = IBV_QPT_UD, .srq = variant->srq });
	p.a.attr.ah_attr.sl = 3;
	pair_connect(&p);
	lengths[3] = port_mtu(&p.a);
	for (uint32_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct ibv_wc wc;

		fill(p.a.buf, lengths[i]);
		receive(&p.b, i, 0, GRH_BYTES + lengths[i]);
		request(&p.a, i % 2 ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND, lengths[i])->imm_data = i;
		ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));

		wc = completion(p.b.recv_cq);
		ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
		ASSERT_EQ(IBV_WC_RECV, wc.opcode);
		ASSERT_EQ(GRH_BYTES + lengths[i], wc.byte_len);
		ASSERT_EQ(i % 2 ? IBV_WC_WITH_IMM : 0, wc.wc_flags);
		ASSERT_TRUE(!(i % 2) || wc.imm_data == i);
		ASSERT_EQ(p.a.qp->qp_num, wc.src_qp);
		ASSERT_EQ(p.a.lid, wc.slid);
		ASSERT_EQ(3, wc.sl);
		ASSERT_SAME(p.b.buf + GRH_BYTES, p.a.buf, lengths[i]);
	}
}

TEST(one_list_reaches_two_qps_of_a_port)
{
	struct ibv_send_wr second;
	struct end other;
	struct pair p;

	pair_open(&p, UD);
	end_open(&other, "softib1", UD);
	other.attr = p.b.attr;
	end_connect(&other);
	receive(&p.b, 0, 0, KIB);
	receive(&other, 0, 0, KIB);

	second = *request(&p.a, IBV_WR_SEND, 8);
	second.wr.ud.remote_qpn = other.qp->qp_num;
	p.a.wr.next = &second;
	post(&p.a, &p.a.wr);
	ASSERT_EQ(IBV_WC_SUCCESS, completion(p.b.recv_cq).status);
	ASSERT_EQ(IBV_WC_SUCCESS, completion(other.recv_cq).status);
}

/* Returns the completion's flags. The packet arrives behind the room for a GRH. */
static unsigned int send_for_checksum(struct pair *p, const uint8_t *packet, uint32_t length)
{
	memcpy(p->a.buf, packet, length);
	receive(&p->b, 0, 0, KIB);
	request(&p->a, IBV_WR_SEND, length)->send_flags |= IBV_SEND_IP_CSUM;
	must(run(&p->a, &p->a.wr) == IBV_WC_SUCCESS && !memcmp(p->a.buf, packet, length));
	return completion(p->b.recv_cq).wc_flags;
}

TEST(only_whole_ip_packets_get_checksums)
{
	/* IPoIB, IPv4 from 10.0.0.1 to 10.0.0.2, UDP from port 1 to port 2, and one byte */
	uint8_t packet[] = {
		0x08, 0, 0, 0,
		0x45, 0, 0, 29, 0, 0, 0, 0, 64, 17, 0, 0, 10, 0, 0, 1, 10, 0, 0, 2,
		0, 1, 0, 2, 0, 9, 0, 0,
		1,
	};
	unsigned int flags;
	struct pair p;

	pair_open(&p, UD);
	ASSERT_EQ(IBV_WC_IP_CSUM_OK, send_for_checksum(&p, packet, sizeof(packet)));
	ASSERT_SAME(p.b.buf + GRH_BYTES + 14, "\x66\xce", 2);
	ASSERT_SAME(p.b.buf + GRH_BYTES + 30, "\xea\xd6", 2);

	/* A duplicate crosses the cable as bytes, so it is for the receiver to verify. */
	receive(&p.b, 0, 0, KIB);
	set_fault("duplicate", 100 * PERCENT);
	flags = send_for_checksum(&p, packet, sizeof(packet));
	flags &= completion(p.b.recv_cq).wc_flags;
	clear_faults();
	ASSERT_EQ(0, flags);

	pair_open(&p, UD);
	for (uint32_t length = 0; length < sizeof(packet); length++) {
		ASSERT_EQ(0, send_for_checksum(&p, packet, length));
		ASSERT_SAME(p.b.buf + GRH_BYTES, packet, length);
	}
	packet[4] = 0x4f;
	ASSERT_EQ(0, send_for_checksum(&p, packet, sizeof(packet)));
	ASSERT_SAME(p.b.buf + GRH_BYTES, packet, sizeof(packet));
}

TEST(grh_and_reply)
{
	struct ibv_global_route *route;
	struct ibv_grh *grh;
	union ibv_gid sgid;
	struct ibv_wc wc;
	struct pair p;

	pair_create(&p, UD);
	end_use_grh(&p.a);
	route = &p.a.attr.ah_attr.grh;
	route->flow_label = 0xabcde;
	route->traffic_class = 0x5a;
	route->hop_limit = 9;
	pair_connect(&p);
	receive(&p.b, 0, 0, KIB);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 101));
	wc = completion(p.b.recv_cq);
	ASSERT_EQ(IBV_WC_GRH, wc.wc_flags);
	ASSERT_EQ(GRH_BYTES + 101, wc.byte_len);

	grh = (struct ibv_grh *)p.b.buf;
	ASSERT_EQ(0, ibv_query_gid(p.a.context, 1, 0, &sgid));
	ASSERT_EQ(0x65aabcde, be32toh(grh->version_tclass_flow));
	/* BTH, DETH, the padded payload and the ICRC */
	ASSERT_EQ(12 + 8 + 104 + 4, be16toh(grh->paylen));
	ASSERT_EQ(0x1b, grh->next_hdr);
	ASSERT_EQ(9, grh->hop_limit);
	ASSERT_SAME(&grh->sgid, &sgid, sizeof(sgid));
	ASSERT_SAME(&grh->dgid, &route->dgid, sizeof(sgid));

	p.b.ah = ibv_create_ah_from_wc(p.b.pd, &wc, grh, 1);
	ASSERT_NE(NULL, p.b.ah);
	ASSERT_TRUE(message_arrives(&p.b));
}

TEST(grh_space_spans_entries)
{
	struct ibv_sge sges[2];
	struct pair p;

	pair_open(&p, UD);
	sges[0] = sge_at(&p.b, 5000, 30);
	sges[1] = sge_at(&p.b, 0, 110);
	receive_sges(&p.b, 0, sges, 2);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 100));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(p.b.recv_cq).status);
	ASSERT_SAME(p.b.buf + 10, p.a.buf, 100);
}

TEST(a_datagram_that_does_not_fit_is_dropped)
{
	struct watch reason;
	struct ibv_wc wc;
	struct pair p;

	pair_open(&p, UD);
	reason = watch(&p.b, "receive_too_short");
	receive(&p.b, 7, 0, GRH_BYTES + 99);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 100));
	ASSERT_TRUE(counted(&reason));
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 99));
	wc = completion(p.b.recv_cq);
	ASSERT_EQ(IBV_WC_SUCCESS, wc.status);
	ASSERT_EQ(7, wc.wr_id);
	ASSERT_EQ(GRH_BYTES + 99, wc.byte_len);
}

TEST(above_the_mtu_stops_only_the_send_queue)
{
	struct watch reason;
	struct pair p;

	pair_open(&p, UD);
	reason = watch(&p.a, "ud_above_mtu");
	ASSERT_EQ(IBV_WC_LOC_LEN_ERR, perform(&p.a, IBV_WR_SEND, port_mtu(&p.a) + 1));
	ASSERT_EQ(1, watched(&reason));
	ASSERT_EQ(IBV_QPS_SQE, end_state(&p.a));
	ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, perform(&p.a, IBV_WR_SEND, 1));
	ASSERT_TRUE(message_arrives(&p.b));

	ASSERT_EQ(0, end_set_state(&p.a, IBV_QPS_RTS));
	ASSERT_TRUE(message_arrives(&p.a));
}

static uint32_t qkey_violations(const struct end *end)
{
	struct ibv_port_attr port;

	must(!ibv_query_port(end->context, 1, &port));
	return port.qkey_viol_cntr;
}

TEST(wrong_qkey)
{
	struct watch reason;
	uint32_t before;
	struct pair p;

	pair_open(&p, UD);
	before = qkey_violations(&p.b);
	reason = watch(&p.b, "qkey_mismatch");
	receive(&p.b, 7, 0, KIB);
	request(&p.a, IBV_WR_SEND, 1)->wr.ud.remote_qkey = QKEY + 1;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));

	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 2));
	ASSERT_EQ(GRH_BYTES + 2, completion(p.b.recv_cq).byte_len);
	ASSERT_EQ(1, watched(&reason));
	ASSERT_EQ(before + 1, qkey_violations(&p.b));
}

TEST(qkey_with_the_top_bit_means_ones_own)
{
	struct pair p;

	pair_open(&p, UD);
	receive(&p.b, 0, 0, KIB);
	request(&p.a, IBV_WR_SEND, 1)->wr.ud.remote_qkey = 0x80010000;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	ASSERT_EQ(IBV_WC_SUCCESS, completion(p.b.recv_cq).status);
}

TEST(no_receive)
{
	struct watch reason;
	struct pair p;

	pair_open(&p, UD);
	reason = watch(&p.b, "no_receive");
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 1));
	ASSERT_TRUE(counted(&reason));
	ASSERT_TRUE(message_arrives(&p.a));
}

TEST(dlid_zero_and_unrouted_lid_vanish)
{
	static const uint16_t lids[] = { 0, 0x3456 };
	struct ibv_ah_attr attr = { .port_num = 1 };
	struct watch reason;
	struct pair p;

	pair_open(&p, UD);
	reason = watch(&p.a, "dlid_zero");
	receive(&p.b, 0, 0, KIB);
	for (size_t i = 0; i < ARRAY_SIZE(lids); i++) {
		attr.dlid = lids[i];
		request(&p.a, IBV_WR_SEND, 1)->wr.ud.ah = ibv_create_ah(p.a.pd, &attr);
		ASSERT_NE(NULL, p.a.wr.wr.ud.ah);
		ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	}
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&p.a, IBV_WR_SEND, 2));
	ASSERT_EQ(GRH_BYTES + 2, completion(p.b.recv_cq).byte_len);
	ASSERT_EQ(1, watched(&reason));
}

TEST(address_handle_of_another_pd)
{
	struct pair p;

	pair_open(&p, UD);
	p.a.ah = ibv_create_ah(ibv_alloc_pd(p.a.context), &p.a.attr.ah_attr);
	ASSERT_NE(NULL, p.a.ah);
	ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR, perform(&p.a, IBV_WR_SEND, 1));
	ASSERT_EQ(IBV_QPS_SQE, end_state(&p.a));
}

TEST(no_rdma)
{
	struct pair p;

	pair_open(&p, UD);
	ASSERT_EQ(IBV_WC_LOC_QP_OP_ERR, perform(&p.a, IBV_WR_RDMA_WRITE, 1));
}

TEST(datagram_to_a_connected_qp)
{
	struct watch reason;
	struct pair p, rc;

	pair_open(&rc, (struct options) {});
	pair_open(&p, UD);
	reason = watch(&p.b, "no_such_qp");
	request(&p.a, IBV_WR_SEND, 1)->wr.ud.remote_qpn = rc.b.qp->qp_num;
	ASSERT_EQ(IBV_WC_SUCCESS, run(&p.a, &p.a.wr));
	ASSERT_TRUE(counted(&reason));
	ASSERT_TRUE(message_arrives(&rc.a));
}

/* A port loops its own multicast back, whether or not the switch knows the group. */
TEST(multicast_reaches_each_attached_qp_once)
{
	const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 7 } };
	const uint16_t mlid = 0xc123;
	struct end sender, members[3];

	end_open(&sender, "softib0", UD);
	for (int i = 0; i < 3; i++) {
		end_open(&members[i], "softib0", UD);
		ends_introduce(&sender, &members[i]);
		end_connect(&members[i]);
		receive(&members[i], 0, 0, KIB);
		receive(&members[i], 0, 0, KIB);
		ASSERT_EQ(0, ibv_attach_mcast(members[i].qp, &group, mlid));
	}
	ASSERT_EQ(0, ibv_attach_mcast(members[0].qp, &group, mlid));
	ASSERT_EQ(0, ibv_detach_mcast(members[2].qp, &group, mlid));
	ASSERT_NE(0, ibv_detach_mcast(members[2].qp, &group, mlid));
	ASSERT_EQ(EBUSY, ibv_destroy_qp(members[0].qp));

	sender.attr.dest_qp_num = 0xffffff;
	sender.attr.ah_attr = (struct ibv_ah_attr) {
		.grh.dgid = group, .dlid = mlid, .is_global = 1, .port_num = 1,
	};
	end_connect(&sender);
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&sender, IBV_WR_SEND, 100));
	ASSERT_EQ(IBV_WC_SUCCESS, perform(&sender, IBV_WR_SEND, 50));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(GRH_BYTES + 100, completion(members[i].recv_cq).byte_len);
		ASSERT_EQ(GRH_BYTES + 50, completion(members[i].recv_cq).byte_len);
		ASSERT_SAME(members[i].buf + GRH_BYTES, sender.buf, 100);
	}
	ASSERT_TRUE(cq_empty(members[2].recv_cq));
}

TEST_HARNESS_MAIN
