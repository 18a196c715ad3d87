BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
BASE_FLAGS = -std=c11 -D_XOPEN_SOURCE=700 -Iinclude -I$(BUILD)/generated -pthread
LIBS = -lyaml -lcjson -lgsl -lgslcblas -lexpat -lz -lm -pthread

LIBRARY_SOURCES = $(filter-out src/cli/% src/fetch/%,$(wildcard src/*/*.c))
CLI_SOURCES = $(wildcard src/cli/*.c)
UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

all: $(BUILD)/ciplan

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) -Itests $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libciplan.a: $(call objects,$(LIBRARY_SOURCES))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/libsupport.a: $(call objects,$(wildcard tests/support/*.c))
	@rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/ciplan: $(call objects,$(CLI_SOURCES)) $(BUILD)/libciplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(UNITS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libciplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -lcmocka -o $@

test: $(UNITS)
	@set -e; for unit in $(UNITS); do $$unit; done

clean:
	rm -rf $(BUILD)

.PHONY: all test clean
-include $(wildcard $(BUILD)/*/*/*.d)
