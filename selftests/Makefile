# SPDX-License-Identifier: GPL-2.0
# The tests of an installed softib, for the kernel's run_kselftest.sh. Each folder is a collection.

KSELFTEST_DIR ?= $(shell ./run --kselftest-dir)
KSELFTEST_DIR := $(abspath $(KSELFTEST_DIR))
KDIR ?= /lib/modules/$(shell uname -r)/build

# The other two test a checkout: its packaging, and its virtual machine.
TARGETS ?= $(filter-out install rig,$(sort $(patsubst %/,%,$(dir $(wildcard */*_test.sh)))))

release = $(shell cut -d'"' -f2 $(KDIR)/include/generated/utsrelease.h)
top = $(abspath $(INSTALL_PATH))/softib
collection = $(MAKE) -s -C $$folder -f ../harness/collection.mk KSELFTEST_DIR=$(KSELFTEST_DIR) \
	INSTALL_PATH=$(top)/$$folder COLLECTION=softib/$$folder

.PHONY: all install

all:
	$(MAKE) -s -C .. -f selftests/harness/programs.mk KSELFTEST_DIR=$(KSELFTEST_DIR) helpers
	+../scripts/build-modules.sh $(KDIR) modules SOFTIB_SELFTESTS=y

install: all
	$(if $(INSTALL_PATH),,$(error set INSTALL_PATH to the folder that is to have the tests))
	install -d $(top)/packaging
	cp -r $(addprefix $(KSELFTEST_DIR)/,run_kselftest.sh kselftest) $(top)/..
	cp -r lib ../build/selftests/bin ../Documentation ../demo $(top)
	cp ../packaging/softib.bash $(top)/packaging
	install -D -t $(top)/modules ../build/$(release)/modules/*_test.ko
	set -e; for folder in $(TARGETS); do $(collection) install >&2; $(collection) emit_tests; \
	done >$(top)/../kselftest-list.txt
	chmod -x $(top)/*/*_test.sh
