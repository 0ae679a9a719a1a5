# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= default

comma := ,
PYTHON := PYTHONPATH=.:selftests /usr/bin/python3 -B

MAKEFLAGS += --no-print-directory

.PHONY: all modules tools setup test test-all test-arm64 stress fuzz bench demo shell lint
.PHONY: install uninstall deb clean

all: tools modules

modules:
	+@scripts/build-modules.sh $(KDIR) modules

tools:
	@$(MAKE) -C tools

setup:
	@scripts/setup.sh vm/packages vm/packages-$$(uname -m) tools/packages selftests/harness/packages

test: setup
	@selftests/run -k $(or $(KERNELS),default) $(TESTS)

test-all: setup
	@selftests/run --all -k $(or $(KERNELS),all) $(TESTS)

test-arm64: setup
	@selftests/run -k $(or $(KERNELS),newest-arm64$(comma)newest-arm64-16k) --main $(TESTS)

stress: setup
	@selftests/run --stress -k $(or $(KERNELS),all) $(addprefix --seed=,$(SEED)) \
		$(addprefix --percent=,$(PERCENT)) $(TESTS)

fuzz: setup
	@$(PYTHON) -m fuzz $(addprefix --seconds=,$(FUZZ_SECONDS)) $(addprefix --seed=,$(SEED)) \
		$(TESTS)

bench: setup
	@$(PYTHON) -m bench -k $(KERNEL) $(addprefix --rounds=,$(ROUNDS)) \
		$(if $(UPDATE),--update-manual) $(ROWS)

demo: setup
	@selftests/run -k $(KERNEL) -t 300 --cpus 2 --no-poison --no-helpers --modules verbs \
		-c 'bash demo/demo.sh'

# CMD reaches the guest as it was typed, with no expansion by make. PWD is the caller's folder,
# even under make -C.
unexport CMD
shell: export SOFTIB_COMMAND := $(value CMD)
shell: export SOFTIB_FOLDER := $(or $(value PWD),.)
shell:
	@cd "$$SOFTIB_FOLDER" && "$(CURDIR)/selftests/shell" "$$SOFTIB_COMMAND"

lint:
	@scripts/lint.sh $(FILES)

install uninstall deb:
	@$(MAKE) -C tools $@

clean:
	rm -rf build
	@$(MAKE) -C tools clean
