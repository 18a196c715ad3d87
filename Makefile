# docs/development.md explains the targets. Plain `make` only builds.
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
QUIETLY = --no-print-directory -s -j$(JOBS)

# pkg-config finds the libraries where they are off the compiler's path, as with Homebrew.
package_flags = $(shell pkg-config --cflags $(1) 2>/dev/null)
package_libs = $(shell pkg-config --libs $(1) 2>/dev/null || echo $(2))
ON_MACOS := $(filter Darwin,$(shell uname))
PACKAGES = yaml-0.1 libcjson gsl libutf8proc
LIBS := $(call package_libs,$(PACKAGES),-lyaml -lcjson -lgsl -lgslcblas -lutf8proc) \
	-lexpat -lz -lm -pthread $(if $(ON_MACOS),-liconv)
CURL_LIBS = $(call package_libs,libcurl,-lcurl)
CMOCKA_LIBS = $(call package_libs,cmocka,-lcmocka)
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(call package_flags,$(PACKAGES)))

# Under strict POSIX, macOS hides the terminal's size, the number of cores and newlocale.
MACOS_FLAGS = -D_DARWIN_C_SOURCE -include xlocale.h
# Without contraction, a*b+c rounds alike on every processor, and so results are the same.
BASE_FLAGS = -std=c11 -D_XOPEN_SOURCE=700 -pthread -ffp-contract=off -Iinclude \
	-I$(BUILD)/generated $(LIBRARY_FLAGS) $(if $(ON_MACOS),$(MACOS_FLAGS))
TEST_FLAGS := -Itests $(call package_flags,cmocka)
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
flags_for = $(if $(filter tests/%,$(1)),$(TEST_FLAGS),$(WARNINGS))
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

LIBRARY_SOURCES = $(filter-out src/cli/% src/fetch/%,$(wildcard src/*/*.c))
CLI_SOURCES = $(wildcard src/cli/*.c)
FETCH_SOURCES = $(wildcard src/fetch/*.c)
PROGRAMS = $(BUILD)/ciplan $(if $(FETCH_SOURCES),$(BUILD)/ciplan-fetch)
UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
GENERATED = $(BUILD)/generated/price_rows.h
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

all: $(PROGRAMS)

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(call flags_for,$<) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/generated/price_rows.h: data/prices.csv scripts/price_rows.awk
	@mkdir -p $(@D)
	awk -f scripts/price_rows.awk $< >$@

# Appended, since replacing could drop one of two objects with the same name.
$(BUILD)/libciplan.a: $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) qcs $@ $^

# The portable ones differ only in where they look for libraries; see packaging.mk.
$(BUILD)/ciplan $(BUILD)/portable/ciplan: $(call objects,$(CLI_SOURCES)) $(BUILD)/libciplan.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(RPATH) $^ $(LIBS) -o $@

# A program of its own, so that offline commands do not pay for loading libcurl.
$(BUILD)/ciplan-fetch $(BUILD)/portable/ciplan-fetch: $(call objects,$(FETCH_SOURCES)) \
		$(BUILD)/libciplan.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(RPATH) $^ $(LIBS) $(CURL_LIBS) -o $@

$(UNITS): %: %.o $(call objects,$(wildcard tests/support/*.c)) $(BUILD)/libciplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) $(CMOCKA_LIBS) -o $@

clean:
	rm -rf $(BUILD)

# These two install what is missing, and only then start a make that looks for the libraries.

demo:
	@scripts/need-packages build
	@echo "Building $(BUILD)/ciplan"
	@$(MAKE) $(QUIETLY) all
	$(BUILD)/ciplan -C workflows/example diff --drop '*macos*@pull_request'

test:
	@scripts/need-packages build test
	@$(MAKE) $(QUIETLY) test-programs
	@$(MAKE) --no-print-directory test-units test-seeds test-commands

# All, since a test runs the manual's `make demo`, which must find nothing left to build.
test-programs: all $(UNITS)

test-units: $(UNITS)
	@failed=0; for unit in $(UNITS); do \
		if $$unit >$$unit.log 2>&1; then echo "ok    $$unit"; \
		else echo "FAIL  $$unit"; cat $$unit.log; failed=1; fi; \
	done; exit $$failed

test-commands: $(PROGRAMS)
	CIPLAN=$(BUILD)/ciplan $(PYTHON) tests/commands/run.py --jobs $(JOBS) tests/commands

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized CFLAGS="-O1 -g $(SANITIZERS)"

test-install:
	@scripts/need-packages build test package
	@scripts/need-tools $(BUILD)/tools package
	@$(MAKE) $(QUIETLY) release
	PATH="$$PATH:$(abspath $(BUILD))/tools/bin" CIPLAN=$(BUILD)/ciplan \
		$(PYTHON) tests/commands/run.py --jobs $(JOBS) tests/install

bench:
	@scripts/need-packages build bench
	@scripts/need-tools $(BUILD)/tools
	@$(MAKE) $(QUIETLY) all
	@PATH="$(abspath $(BUILD))/tools/bin:$$PATH" bench/bench.py --ciplan $(BUILD)/ciplan $(BENCH)

# Lint. Each file that passes leaves a stamp, so that a second run checks only what changed.

FILES ?= $(wildcard src/*/*.c include/ciplan/*/*.h tests/*/*.[ch] packaging/*.[ch] \
	data/*.py scripts/*.py bench/*.py)
# How far the analyzer follows each function's paths. Its own default takes eight times as long.
ANALYZER_NODES ?= 25000
LINTED_C = $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c %.h,$(FILES)))
LINTED_PYTHON = $(filter-out tests/%,$(filter %.py,$(FILES)))

lint:
	@$(MAKE) $(QUIETLY) -k lint-layers lint-python lint-shell $(LINTED_C)

lint-layers:
	$(PYTHON) scripts/check_layers.py

lint-python:
	$(if $(LINTED_PYTHON),mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(LINTED_PYTHON))

lint-shell:
	shellcheck --external-sources .ci/run gh-ciplan scripts/need-* \
		$(filter-out %.c %.h %.mk %.in packaging/action packaging/release,$(wildcard packaging/* packaging/*/*))

$(BUILD)/lint/%.h.ok: %.h .clang-format
	@mkdir -p $(@D)
	clang-format --dry-run --Werror $<
	@touch $@

$(BUILD)/lint/%.c.ok: %.c .clang-format .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	clang-format --dry-run --Werror $<
	$(CC) $(BASE_FLAGS) $(call flags_for,$<) -Werror -O2 -MMD -MP -MT $@ -MF $@.d -S $< -o /dev/null
	clang-tidy --quiet $< -- $(BASE_FLAGS) $(TEST_FLAGS) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
	@touch $@

include packaging/packaging.mk tests/fuzz/fuzz.mk

.PHONY: all clean demo test test-programs test-units test-commands test-sanitized test-install
.PHONY: bench lint lint-layers lint-python lint-shell
.DELETE_ON_ERROR:
-include $(wildcard $(BUILD)/src/*/*.d $(BUILD)/tests/*/*.d $(BUILD)/packaging/*.d \
	$(BUILD)/lint/*/*.d $(BUILD)/lint/*/*/*.d)
