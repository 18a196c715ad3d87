# Installing and packaging; see docs/install.md.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*CIPLAN_VERSION "\(.*\)"/\1/p' include/ciplan/cli/cli.h)

SHARE = $(addprefix $(BUILD)/share/ciplan.,1 bash zsh fish)
DOCS = $(wildcard README.md LICENSE docs/*.*)

# SOURCE:PLACE, under the prefix. ciplan finds its helper by its own place, so a prefix can move.
INSTALLED = $(BUILD)/ciplan:bin/ciplan \
	$(BUILD)/ciplan-fetch:libexec/ciplan/ciplan-fetch \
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

.PHONY: install uninstall dist deb
