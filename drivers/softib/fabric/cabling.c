// SPDX-License-Identifier: GPL-2.0
/* Plugs, unplugs and degrades cables. */
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "fabric/topology.h"
#include "link/capture.h"
#include "link/packet.h"
#include "link/udp.h"

/*
 * A link sends symbols at its full rate even when it has no packets to send. So a receiver with
 * a bit error ratio counts errors as time passes, beside those that link/fault.c puts into packets.
 */
#define BER_PER_GIGABIT		(SOFTIB_BER_CERTAIN / NSEC_PER_SEC)
/* Eight VLs each send a flow control packet of 8 symbols in every 65,536. */
#define FLOW_CONTROL_SHARE	1024

/* What is left of a port's errors after the whole ones of each second have been counted */
struct noise_remainder {
	u64 symbols;	/* in parts of BER_PER_GIGABIT */
	u64 packets;	/* in parts of FLOW_CONTROL_SHARE */
};

struct softib_noise {
	struct delayed_work ticker;
	struct softib_cable *cable;
	struct noise_remainder left[2];
};

static void noise_count_second(struct softib_cable *cable, unsigned int end, u64 ber)
{
	struct noise_remainder *left = &cable->noise->left[end];
	struct softib_port *port = cable->ends[end];
	struct softib_port_counters *counters = &port->counters;
	u64 parts = left->symbols + softib_rate_mbps(port->active) / 1000 * ber;
	u64 symbols = div64_u64_rem(parts, BER_PER_GIGABIT, &left->symbols);
	u64 packets = div64_u64_rem(left->packets + symbols, FLOW_CONTROL_SHARE, &left->packets);

	softib_counter_add(counters, SOFTIB_SYMBOL_ERRORS, symbols);
	softib_counter_add(counters, SOFTIB_RCV_ERRORS, packets);
	softib_counter_add(counters, SOFTIB_PHYSICAL_ERRORS, packets);

	packets += atomic_xchg(&cable->damaged[end], 0);
	if (packets <= port->phy_error_threshold)
		return;
	softib_count_error(counters, SOFTIB_LINK_RECOVERIES);
	softib_count_error(counters, SOFTIB_INTEGRITY_ERRORS);
	softib_agents->link_integrity(port);
}

static void noise_tick(struct work_struct *work)
{
	struct softib_noise *noise = container_of(work, struct softib_noise, ticker.work);
	struct softib_cable *cable = noise->cable;
	unsigned int end;

	spin_lock_irq(&softib_state_lock);
	for (end = 0; end < ARRAY_SIZE(cable->ends); end++) {
		const u64 ber = softib_fault_get(cable->fault, softib_fault_ber_at(end));

		if (ber && cable->ends[end]->state != SOFTIB_LINK_DOWN)
			noise_count_second(cable, end, ber);
		if (ber)
			queue_delayed_work(softib_fabric_wq, &noise->ticker, HZ);
	}
	spin_unlock_irq(&softib_state_lock);
}

static const struct softib_udp_ops udp_ops = {
	.receive = softib_forward_remote,
	.hear = softib_link_hear,
	.speak = softib_link_speak,
};

/* Returns the port's cable, or an ERR_PTR(). */
struct softib_cable *softib_cable_require(const struct softib_port *port)
{
	if (softib_port_cable(port))
		return softib_port_cable(port);
	return ERR_PTR(softib_errorf(-ENOTCONN, "%s:%u has no cable", port->node->name,
				     port->number));
}

static struct softib_cable *make_cable(struct softib_port *a, struct softib_port *b,
				       struct softib_rate rate)
{
	const struct softib_port *taken = softib_port_cable(a) ? a : b;
	struct softib_cable *cable;

	if (taken && softib_port_cable(taken))
		return ERR_PTR(softib_errorf(-EBUSY, "%s:%u already has a cable", taken->node->name,
					     taken->number));
	cable = kzalloc(sizeof(*cable), GFP_KERNEL);
	if (!cable)
		return ERR_PTR(softib_error_no_memory());
	cable->ends[0] = a;
	cable->ends[1] = b;
	cable->rate = rate;
	return cable;
}

int softib_cable_connect(struct softib_port *a, struct softib_port *b, struct softib_rate rate)
{
	struct softib_cable *cable;

	if (a == b)
		return softib_errorf(-EINVAL, "%s:%u cannot be cabled to itself", a->node->name,
				     a->number);
	cable = make_cable(a, b, rate);
	if (IS_ERR(cable))
		return PTR_ERR(cable);
	softib_link_plug(cable);
	return 0;
}

int softib_cable_connect_udp(struct softib_port *port, const struct softib_udp_config *config,
			     struct softib_rate rate)
{
	struct softib_cable *cable = make_cable(port, NULL, rate);
	struct softib_udp *udp;

	if (IS_ERR(cable))
		return PTR_ERR(cable);
	udp = softib_udp_open(config, &udp_ops, cable);
	if (IS_ERR(udp)) {
		kfree(cable);
		return softib_errorf(PTR_ERR(udp), "cannot listen on %pISpc: %pe", &config->local,
				     udp);
	}

	cable->udp = udp;
	/* With a random session, the far end cannot mistake a new cable for the old one. */
	cable->training.session = get_random_u32();
	softib_link_plug(cable);
	softib_udp_start(udp);
	return 0;
}

static void free_cable(struct rcu_head *rcu)
{
	struct softib_cable *cable = container_of(rcu, struct softib_cable, rcu);

	kfree(cable->fault);
	kfree(cable->noise);
	kfree(cable->udp);
	kfree(cable);
}

void softib_cable_disconnect(struct softib_cable *cable)
{
	struct softib_capture *capture;

	softib_link_unplug(cable);
	if (cable->noise)
		cancel_delayed_work_sync(&cable->noise->ticker);
	if (cable->fault)
		softib_fault_stop(cable->fault);
	if (cable->udp)
		softib_udp_close(cable->udp);
	capture = rcu_dereference_protected(cable->capture, lockdep_is_held(&softib_config_lock));
	if (capture)
		softib_capture_end(capture);
	call_rcu(&cable->rcu, free_cable);
}

int softib_cable_set_fault(struct softib_cable *cable, enum softib_fault_setting setting,
			   u64 value)
{
	lockdep_assert_held(&softib_config_lock);
	if (!cable->fault)
		cable->fault = softib_fault_create(cable, softib_forward_delayed);
	if (!cable->fault)
		return softib_error_no_memory();
	softib_fault_set(cable->fault, setting, value);
	/* Pairs with the acquire in softib_cable_fault(). */
	smp_store_release(&cable->faulty, softib_fault_is_active(cable->fault));
	softib_routes_changed();
	return 0;
}

/* Sets the bit error ratio of what arrives at one @end. */
int softib_cable_set_ber(struct softib_cable *cable, unsigned int end, u64 ber)
{
	int err;

	if (!cable->noise) {
		cable->noise = kzalloc(sizeof(*cable->noise), GFP_KERNEL);
		if (!cable->noise)
			return softib_error_no_memory();
		cable->noise->cable = cable;
		INIT_DELAYED_WORK(&cable->noise->ticker, noise_tick);
	}
	cancel_delayed_work_sync(&cable->noise->ticker);
	atomic_set(&cable->damaged[end], 0);
	err = softib_cable_set_fault(cable, softib_fault_ber_at(end), ber);
	queue_delayed_work(softib_fabric_wq, &cable->noise->ticker, HZ);
	return err;
}

/* A kernel socket does not keep its namespace alive, so its cable is unplugged first. */
static void __net_exit unplug_namespace(struct net *net)
{
	struct softib_cable *cable;

	/* Other namespaces should not have to wait for the lock. */
	if (!softib_udp_cable_in(net))
		return;

	mutex_lock(&softib_config_lock);
	while ((cable = softib_udp_cable_in(net)))
		softib_cable_disconnect(cable);
	mutex_unlock(&softib_config_lock);
}

static struct pernet_operations namespace_ops = {
	.pre_exit = unplug_namespace,
};

int softib_cabling_init(void)
{
	return register_pernet_device(&namespace_ops);
}

void softib_cabling_exit(void)
{
	unregister_pernet_device(&namespace_ops);
}
