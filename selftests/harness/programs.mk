# SPDX-License-Identifier: GPL-2.0
# Builds the selftests' programs into build/selftests. selftests/run calls it from the top of the
# checkout, and sets KSELFTEST_DIR.

O := build/selftests
CCACHE := $(shell command -v ccache)
# All paths are relative, so checkouts can share their objects.
export CCACHE_NOHASHDIR := 1

COMMON := -g -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	  -D_GNU_SOURCE -MMD -MP -Iselftests -Iinclude/uapi -Itools \
	  -isystem $(KSELFTEST_DIR)
PRODUCT := -Iinclude -Idrivers/softib -Idrivers -fno-strict-aliasing
SHIM := $(addprefix -I,$(filter-out selftests/lib/%,$(wildcard selftests/*/shim))) -I$O/.shim \
	$(PRODUCT)
SHIM_HEADERS := $(addprefix $O/.shim/,$(shell grep -h '^[a-z]' selftests/*/shim/headers))
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

# Three flavours of object. Guest programs prefer the real <linux/*.h> to the shim.
guest-cc := gcc
guest-flags := -O2 -pthread
guest-libs := -Wl,--as-needed -lrdmacm -lmlx5 -libverbs -libmad -libumad -lm
guest-includes := -idirafter $O/.shim $(PRODUCT)
unit-cc := gcc
# The harness ends each case with _exit(), which would skip the check for leaks.
unit-flags := -O1 $(SANITIZE) -D_exit=exit
unit-includes := $(SHIM)
fuzz-cc := clang
fuzz-flags := -O2 -fsanitize=fuzzer $(SANITIZE)
fuzz-includes := $(SHIM)

# The files that a "sources:" line in file $1 names.
sources = $(wildcard $(shell sed -n 's|^[/* ]*sources:\([^*]*\(\*[^/][^*]*\)*\).*|\1|p' $1))
area = $(word 2,$(subst /, ,$1))

define flavour
$O/.$1/%.o: includes = $($1-includes)
$O/.$1/drivers/%.o: includes = $(SHIM)
$O/.$1/tools/%.o: includes =
$O/.$1/%.o: %.c selftests/harness/programs.mk | $(SHIM_HEADERS)
	@mkdir -p $$(@D)
	$(CCACHE) $($1-cc) $(COMMON) $($1-flags) $$(includes) -c -o $$@ $$<
endef

# $1: flavour, $2: program, $3: its C files
define program
$2: $(patsubst %.c,$O/.$1/%.o,$(sort $3))
	@mkdir -p $$(@D)
	$($1-cc) $($1-flags) -o $$@.new $$^ $($1-libs) && mv $$@.new $$@
-include $(patsubst %.c,$O/.$1/%.d,$3)
endef

output = $(1:selftests/%.c=$O/%)
guest-sources = $1 $(call sources,$1) $(wildcard selftests/$(call area,$1)/lib/*.c)

helpers := $(wildcard selftests/*/bin/*.c bench/bin/*.c)

.PHONY: helpers
helpers: $(addprefix $O/bin/,$(basename $(notdir $(helpers))))

$(SHIM_HEADERS): $O/.shim/%:
	@mkdir -p $(@D)
	printf '%s\n' '#pragma GCC system_header' \
		$(if $(filter linux/types.h,$*),'#include_next <$*>') '#include "lib/shim/kernel.h"' >$@

$(foreach f,guest unit fuzz,$(eval $(call flavour,$f)))
$(foreach c,$(helpers), \
	$(eval $(call program,guest,$O/bin/$(basename $(notdir $c)),$(call guest-sources,$c))))
$(foreach c,$(wildcard selftests/*/*_test.c selftests/*/*_stress.c), \
	$(eval $(call program,guest,$(call output,$c),$(call guest-sources,$c))))
$(foreach f,unit fuzz,$(foreach c,$(wildcard selftests/*/*_$f.c), \
	$(eval $(call program,$f,$(call output,$c),$c $(call sources,$c)))))
