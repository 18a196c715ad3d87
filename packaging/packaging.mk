# Installing and packaging; see docs/install.md.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*CIPLAN_VERSION "\(.*\)"/\1/p' include/ciplan/cli/cli.h)

SHARE = $(addprefix $(BUILD)/share/ciplan.,1 bash zsh fish)
DOCS = $(wildcard README.md LICENSE docs/*.*)

# SOURCE:PLACE, under the prefix. ciplan finds its helper by its own place, so a prefix can move.
LINKED = $(BUILD)
INSTALLED = $(LINKED)/ciplan:bin/ciplan \
	$(LINKED)/ciplan-fetch:libexec/ciplan/ciplan-fetch \
	$(BUILD)/share/ciplan.1:share/man/man1/ciplan.1 \
	$(BUILD)/share/ciplan.bash:share/bash-completion/completions/ciplan \
	$(BUILD)/share/ciplan.zsh:share/zsh/site-functions/_ciplan \
	$(BUILD)/share/ciplan.fish:share/fish/vendor_completions.d/ciplan.fish \
	$(foreach doc,$(DOCS),$(doc):share/doc/ciplan/$(doc))

$(BUILD)/generate: $(call objects,$(wildcard packaging/*.c) $(filter-out %/main.c,$(CLI_SOURCES))) \
		$(BUILD)/libciplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(SHARE): $(BUILD)/generate
	@mkdir -p $(@D)
	$< $(@F) >$@

# So that `sudo make install` has nothing left to build.
all: $(SHARE)

install: all
	@set -e; for file in $(INSTALLED); do \
		place="$(DESTDIR)$(PREFIX)/$${file#*:}"; \
		case $${file#*:} in share/*) mode=644 ;; *) mode=755 ;; esac; \
		(umask 022; mkdir -p "$$(dirname "$$place")"); \
		install -m $$mode "$${file%:*}" "$$place"; \
	done
	@echo "Installed ciplan $(VERSION) under $(DESTDIR)$(PREFIX)"

uninstall:
	@set -e; for file in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$${file#*:}"; done
	@for folder in libexec/ciplan share/doc/ciplan/docs share/doc/ciplan; do \
		rmdir "$(DESTDIR)$(PREFIX)/$$folder" 2>/dev/null || true; \
	done
	@echo "Removed ciplan from $(DESTDIR)$(PREFIX)"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=ciplan-$(VERSION)/ --output=$(BUILD)/ciplan-$(VERSION).tar.gz HEAD

deb: all
	rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb
	packaging/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

# On Linux the old kind of path, RPATH, also serves the libraries' own libraries.
ORIGIN = $(if $(ON_MACOS),-headerpad_max_install_names -rpath @executable_path,--disable-new-dtags -rpath '$$ORIGIN')
$(BUILD)/portable/ciplan: RPATH = $(addprefix -Xlinker ,$(ORIGIN)/../lib/ciplan)
$(BUILD)/portable/ciplan-fetch: RPATH = $(addprefix -Xlinker ,$(ORIGIN)/../../lib/ciplan)

# `install`, with copies of the libraries.
bundle: all $(BUILD)/portable/ciplan $(BUILD)/portable/ciplan-fetch
	@$(MAKE) --no-print-directory install LINKED=$(BUILD)/portable
	packaging/release/bundle "$(DESTDIR)$(PREFIX)"

release:
	@scripts/need-packages build
	@rm -rf $(BUILD)/staged
	@$(MAKE) $(QUIETLY) bundle PREFIX=$(BUILD)/staged/prefix DESTDIR= >/dev/null
	packaging/release/pack $(BUILD)/release archive $(BUILD)/staged/prefix

formula: dist
	packaging/release/pack $(BUILD)/release formula $(BUILD)/ciplan-$(VERSION).tar.gz

.PHONY: install uninstall dist deb bundle release formula
