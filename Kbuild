# SPDX-License-Identifier: GPL-2.0

subdir-ccflags-y += -I$(src)/include -I$(src)/include/uapi -I$(obj)

# SOFTIB_SELFTESTS is y for every folder's test modules, or names one folder.
softib-dirs := drivers/* $(patsubst %,selftests/%/module,$(SOFTIB_SELFTESTS:y=*))
softib-dirs := $(patsubst $(src)/%/Kbuild,%,$(wildcard $(softib-dirs:%=$(src)/%/Kbuild)))

obj-m += $(softib-dirs:=/)

# Each probe leaves its result in probes/NAME.h, and the compiler's reasons in probes/NAME.log.
softib-probes := $(src)/include/softib/probes.c
softib-results := $(shell sed -n 's|^.ifdef PROBE_\(.*\)|probes/\1.h|p' $(softib-probes))

targets += $(softib-results)
clean-files += probes

# A status above 1 is no answer: the compiler is missing, or was killed.
quiet_cmd_probe = PROBE   $*
      cmd_probe = if $(CC) $(filter-out -Wp%,$(c_flags)) -DPROBE_$* -w -O0 -fsyntax-only \
		$< 2>$(@:.h=.log); then echo '$(pound)define SOFTIB_HAVE_$*'; \
		else test $$? = 1 || { cat $(@:.h=.log) >&2; false; }; fi >$@

$(addprefix $(obj)/,$(softib-results)): $(obj)/probes/%.h: $(softib-probes) \
		$(wildcard $(objtree)/Module.symvers $(objtree)/include/generated/autoconf.h) FORCE
	$(Q)mkdir -p $(@D)
	$(call if_changed,probe)

$(obj)/probes/results.h: $(addprefix $(obj)/,$(softib-results))
	$(Q)test -s $(@D)/BASELINE.h || { cat $(@D)/BASELINE.log; rm -r $(@D); \
		echo 'softib needs Linux 6.1 or later, and a compiler that can build it'; false; } >&2
	$(Q)cat $^ >$@

# Cleaning has the same folders as its targets, and must not probe.
ifeq ($(filter %/Makefile.clean,$(MAKEFILE_LIST)),)
$(addprefix $(obj)/,$(softib-dirs)): $(obj)/probes/results.h
endif
