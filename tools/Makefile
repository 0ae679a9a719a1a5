# SPDX-License-Identifier: GPL-2.0
# The softib command, and its installation. V=1 shows the compiler's command lines.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' ../dkms.conf)
OBJ_DIR := ../build/tools
PROGRAM := softib
Q := $(if $(V),,@)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
UNITDIR ?= $(PREFIX)/lib/systemd/system
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
DIRECTORIES := $(foreach name,DESTDIR BINDIR DATADIR MANDIR UNITDIR UDEVDIR,$(name)="$($(name))")

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wno-unused-parameter \
	    -Wno-missing-field-initializers
DEFINES := -D_GNU_SOURCE -DSOFTIB_VERSION='"$(VERSION)"'

SOURCES := $(wildcard *.c */*.c)
OBJECTS := $(SOURCES:%.c=$(OBJ_DIR)/%.o)

$(PROGRAM): $(OBJECTS)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ljson-c -lkmod -lmnl

$(OBJ_DIR)/%.o: %.c Makefile ../dkms.conf
	@mkdir -p $(@D)
	$(Q)$(CC) -std=gnu11 -I. -I../include/uapi $(DEFINES) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

install: softib
	@$(DIRECTORIES) ../packaging/install.sh $@

uninstall:
	@$(DIRECTORIES) ../packaging/install.sh $@

deb:
	@../packaging/build-deb.sh

clean:
	rm -rf softib $(OBJ_DIR)

.PHONY: install uninstall deb clean

-include $(OBJECTS:.o=.d)
