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

/**
 * struct softib_noise - one receiver's bit errors
 * @link: in the list of all
 * @cable: its cable
 * @end: which end it is
 * @ber: in parts of SOFTIB_BER_CERTAIN
 * @fraction: of an error, left over from earlier seconds, in parts of BER_PER_GIGABIT
 * @unshared: errors that have not yet added up to one in a flow control packet
 */
struct softib_noise {
	struct list_head link;
	struct softib_cable *cable;
	unsigned int end;
	u64 ber;
	u64 fraction;
	u64 unshared;
};

static void noise_tick(struct work_struct *work);

/* Under softib_state_lock */
static LIST_HEAD(receivers);
static DECLARE_DELAYED_WORK(ticker, noise_tick);

static void noise_count_second(struct softib_noise *noise, struct softib_port *port)
{
	u64 parts = noise->fraction + softib_rate_mbps(port->active) / 1000 * noise->ber;
	u64 symbols = div64_u64_rem(parts, BER_PER_GIGABIT, &noise->fraction);
	u64 packets = div64_u64_rem(noise->unshared + symbols, FLOW_CONTROL_SHARE,
				    &noise->unshared);
	struct softib_port_counters *counters = &port->counters;

	softib_counter_add(counters, SOFTIB_SYMBOL_ERRORS, symbols);
	softib_counter_add(counters, SOFTIB_RCV_ERRORS, packets);
	softib_counter_add(counters, SOFTIB_PHYSICAL_ERRORS, packets);

	packets += atomic_xchg(&noise->cable->damaged[noise->end], 0);
	if (packets <= port->phy_error_threshold)
		return;
	softib_count_error(counters, SOFTIB_LINK_RECOVERIES);
	softib_count_error(counters, SOFTIB_INTEGRITY_ERRORS);
	softib_agents->link_integrity(port);
}

static void noise_tick(struct work_struct *work)
{
	struct softib_noise *noise;

	spin_lock_irq(&softib_state_lock);
	list_for_each_entry(noise, &receivers, link) {
		struct softib_port *port = noise->cable->ends[noise->end];

		if (port->state != SOFTIB_LINK_DOWN)
			noise_count_second(noise, port);
	}
	if (!list_empty(&receivers))
		queue_delayed_work(softib_fabric_wq, &ticker, HZ);
	spin_unlock_irq(&softib_state_lock);
}

/* Cannot fail for a @ber of 0. */
static int softib_noise_set(struct softib_cable *cable, unsigned int end, u64 ber)
{
	struct softib_noise *old = cable->noise[end], *noise = NULL;

	if (ber) {
		noise = kmalloc(sizeof(*noise), GFP_KERNEL);
		if (!noise)
			return softib_error_no_memory();
		*noise = (struct softib_noise){ .cable = cable, .end = end, .ber = ber };
	} else if (!old) {
		return 0;
	}
	spin_lock_irq(&softib_state_lock);
	if (old)
		list_del(&old->link);
	if (noise) {
		atomic_set(&cable->damaged[end], 0);
		list_add(&noise->link, &receivers);
		queue_delayed_work(softib_fabric_wq, &ticker, HZ);
	}
	spin_unlock_irq(&softib_state_lock);
	cable->noise[end] = noise;
	kfree(old);
	return 0;
}

static const struct softib_udp_ops udp_ops = {
	.receive = softib_forward_remote,
	.hear = softib_link_hear,
	.speak = softib_link_speak,
};

/* The port's cable, or an ERR_PTR(). */
struct softib_cable *softib_cable_require(const struct softib_port *port)
{
	return softib_port_cable(port) ?:
	       ERR_PTR(softib_errorf(-ENOTCONN, "%s:%u has no cable", port->node->name,
				     port->number));
}

static int check_vacant(const struct softib_port *port)
{
	if (softib_port_cable(port))
		return softib_errorf(-EBUSY, "%s:%u already has a cable", port->node->name,
				     port->number);
	return 0;
}

static struct softib_cable *make_cable(struct softib_port *a, struct softib_port *b,
				       struct softib_rate rate)
{
	int err = check_vacant(a) ?: b ? check_vacant(b) : 0;
	struct softib_cable *cable;

	if (err)
		return ERR_PTR(err);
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
	/* The far end must not take a new cable for the one that it knew. */
	cable->training.session = get_random_u32();
	softib_link_plug(cable);
	softib_udp_start(udp);
	return 0;
}

static void free_cable(struct rcu_head *rcu)
{
	struct softib_cable *cable = container_of(rcu, struct softib_cable, rcu);

	kfree(cable->fault);
	kfree(cable->udp);
	kfree(cable);
}

void softib_cable_disconnect(struct softib_cable *cable)
{
	struct softib_capture *capture;

	softib_link_unplug(cable);
	softib_noise_set(cable, 0, 0);
	softib_noise_set(cable, 1, 0);
	if (cable->fault)
		softib_fault_stop(cable->fault);
	if (cable->udp)
		softib_udp_close(cable->udp);
	capture = rcu_dereference_protected(cable->capture, lockdep_is_held(&softib_config_lock));
	if (capture)
		softib_capture_end(capture);
	call_rcu(&cable->rcu, free_cable);
}

static int provide_fault(struct softib_cable *cable)
{
	lockdep_assert_held(&softib_config_lock);

	if (!cable->fault)
		cable->fault = softib_fault_create(cable, softib_forward_delayed);
	return cable->fault ? 0 : softib_error_no_memory();
}

static void publish_fault(struct softib_cable *cable)
{
	/* Pairs with the acquire in softib_cable_fault(). */
	smp_store_release(&cable->faulty, softib_fault_is_active(cable->fault));
	softib_routes_changed();
}

int softib_cable_set_fault(struct softib_cable *cable, enum softib_fault_setting setting,
			   u64 value)
{
	int err = provide_fault(cable);

	if (err)
		return err;
	softib_fault_set(cable->fault, setting, value);
	publish_fault(cable);
	return 0;
}

/* Of what arrives at one @end. */
int softib_cable_set_ber(struct softib_cable *cable, unsigned int end, u64 ber)
{
	int err = provide_fault(cable) ?: softib_noise_set(cable, end, ber);

	if (err)
		return err;
	softib_fault_set_ber(cable->fault, end, ber);
	publish_fault(cable);
	return 0;
}

/* A kernel socket does not keep its namespace alive, so it must go first. */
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
	cancel_delayed_work_sync(&ticker);
}
