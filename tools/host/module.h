/* SPDX-License-Identifier: GPL-2.0 */
/* Loads and unloads kernel modules. Whatever is loaded goes into the journal. */
#ifndef SOFTIB_HOST_MODULE_H
#define SOFTIB_HOST_MODULE_H

#include <stdbool.h>

bool module_is_loaded(const char *name);
int module_load_own(const char *name, const char *parameter);
int module_load_installed(const char *name, const char *parameter);
int module_load_shared(const char *name);
int module_load_optional(const char *name);
int module_restore(const char *name);
int module_unload(const char *name);

#endif
