// SPDX-License-Identifier: GPL-2.0
/*
 * Unloading rdma_rxe unregisters every device with its driver id, which ours
 * share. So while any of ours exists, that module is pinned if it is loaded.
 */

#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/notifier.h>

#include "verbs/hca.h"

#define RXE_MODULE	"rdma_rxe"

static DEFINE_MUTEX(guard_lock);
static unsigned int devices;
static struct module *pinned;

/* A module that is still starting can fail and vanish whatever its count. */
static void rxe_guard_pin(struct module *rxe)
{
	lockdep_assert_held(&guard_lock);

	if (devices && !pinned && rxe && READ_ONCE(rxe->state) == MODULE_STATE_LIVE &&
	    try_module_get(rxe))
		pinned = rxe;
}

static int module_changed(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (state == MODULE_STATE_LIVE && !strcmp(module->name, RXE_MODULE)) {
		mutex_lock(&guard_lock);
		rxe_guard_pin(module);
		mutex_unlock(&guard_lock);
	}
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

void softib_rxe_guard_get(void)
{
	struct kobject *kobj;

	mutex_lock(&guard_lock);
	devices++;
	/* find_module() is not exported, but every module is in the set that holds ours. */
	kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, RXE_MODULE);
	if (kobj) {
		rxe_guard_pin(container_of(kobj, struct module_kobject, kobj)->mod);
		kobject_put(kobj);
	}
	mutex_unlock(&guard_lock);
}

void softib_rxe_guard_put(void)
{
	mutex_lock(&guard_lock);
	if (!--devices) {
		module_put(pinned);
		pinned = NULL;
	}
	mutex_unlock(&guard_lock);
}

int softib_rxe_guard_init(void)
{
	return register_module_notifier(&module_notifier);
}

void softib_rxe_guard_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
