// SPDX-License-Identifier: GPL-2.0
/*
 * This is the interrupt controller that the adapters' MSI-X messages go to. A message holds a Linux
 * interrupt number, whose handler runs in hard interrupt context on a CPU of its affinity.
 */

#include <linux/irq.h>
#include <linux/irqdomain.h>

#include "connectx.h"

/*
 * The driver takes 128 events for one interrupt, and then asks for another through a register that
 * all its EQs overwrite. That cannot be seen, so an interrupt never stands for more than this.
 */
#define EVENTS_PER_INTERRUPT	64

static struct irq_domain *irq_domain, *msi_domain;

static void do_nothing(struct irq_data *data)
{
}

static int set_affinity(struct irq_data *data, const struct cpumask *mask, bool force)
{
	irq_data_update_effective_affinity(data, mask);
	return IRQ_SET_MASK_OK_DONE;
}

static void compose_message(struct irq_data *data, struct msi_msg *message)
{
	*message = (struct msi_msg){ .data = data->hwirq };
}

static struct irq_chip irq_chip = {
	.name = KBUILD_MODNAME,
	.irq_mask = do_nothing,
	.irq_unmask = do_nothing,
	.irq_set_affinity = set_affinity,
	.irq_compose_msi_msg = compose_message,
};

static int alloc_irqs(struct irq_domain *domain, unsigned int first, unsigned int count, void *arg)
{
	unsigned int irq;

	for (irq = first; irq < first + count; irq++) {
		irq_domain_set_info(domain, irq, irq, &irq_chip, NULL, handle_simple_irq, NULL,
				    NULL);
		softib_irq_move_at_once(irq);
	}
	return 0;
}

static const struct irq_domain_ops irq_ops = {
	.alloc = alloc_irqs,
	.free = irq_domain_free_irqs_common,
};

static u32 vector_message(const struct cx_vector *vector)
{
	const struct cx_function *function = vector->function;

	return readl(function->bar + CX_MSIX_TABLE + PCI_MSIX_ENTRY_DATA +
		     (vector - function->vectors) * PCI_MSIX_ENTRY_SIZE);
}

/* This runs on one CPU at a time, since it is started only when no event was waiting. */
static void vector_interrupt(void *context)
{
	struct cx_vector *vector = context;
	int events;

	do {
		events = min(atomic_read(&vector->events), EVENTS_PER_INTERRUPT);
		generic_handle_domain_irq(irq_domain, vector_message(vector));
	} while (atomic_sub_return(events, &vector->events));
}

static void vector_interrupt_here(struct irq_work *work)
{
	vector_interrupt(container_of(work, struct cx_vector, here));
}

/* Returns this CPU if the vector's affinity allows it, and otherwise one that it does allow. */
static unsigned int vector_cpu(const struct cx_vector *vector)
{
	unsigned int cpu = smp_processor_id();
	const struct cpumask *allowed;
	struct irq_desc *desc;

	rcu_read_lock();
	desc = irq_resolve_mapping(irq_domain, vector_message(vector));
	allowed = desc ? irq_data_get_affinity_mask(irq_desc_get_irq_data(desc)) : cpu_online_mask;
	if (!cpumask_test_cpu(cpu, allowed))
		cpu = cpumask_first_and(allowed, cpu_online_mask);
	rcu_read_unlock();
	return cpu;
}

/* Announces one new event. Interrupts are off. */
void cx_vector_raise(struct cx_vector *vector)
{
	unsigned int cpu;

	if (atomic_inc_return(&vector->events) > 1)
		return;
	cpu = vector_cpu(vector);
	if (cpu == smp_processor_id() || smp_call_function_single_async(cpu, &vector->elsewhere))
		irq_work_queue(&vector->here);
}

void cx_vector_init(struct cx_vector *vector, struct cx_function *function)
{
	vector->function = function;
	vector->here = IRQ_WORK_INIT_HARD(vector_interrupt_here);
	INIT_CSD(&vector->elsewhere, vector_interrupt, vector);
}

/* Waits until the events so far have been announced. */
void cx_vector_sync(struct cx_vector *vector)
{
	while (atomic_read(&vector->events))
		cpu_relax();
	irq_work_sync(&vector->here);
}

struct irq_domain *cx_msi_domain(void)
{
	return msi_domain;
}

int cx_irq_init(void)
{
	struct fwnode_handle *node = irq_domain_alloc_named_fwnode(KBUILD_MODNAME);

	if (!node)
		return -ENOMEM;
	irq_domain = irq_domain_create_tree(node, &irq_ops, NULL);
	if (irq_domain) {
		msi_domain = softib_msi_domain(irq_domain);
		if (msi_domain)
			return 0;
		irq_domain_remove(irq_domain);
	}
	irq_domain_free_fwnode(node);
	return -ENOMEM;
}

void cx_irq_exit(void)
{
	struct fwnode_handle *node = irq_domain->fwnode;

	/* Another CPU may still be on its way out of vector_interrupt(). */
	synchronize_rcu();
	if (msi_domain != irq_domain)
		irq_domain_remove(msi_domain);
	irq_domain_remove(irq_domain);
	irq_domain_free_fwnode(node);
}
