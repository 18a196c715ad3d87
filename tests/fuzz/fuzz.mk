# Fuzzing; see docs/development.md.
FUZZERS = $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ ?= $(FUZZERS)
FUZZ_SECONDS ?= 600
FUZZ_PROGRAMS = $(FUZZERS:%=$(BUILD)/tests/fuzz/fuzz_%)
FUZZ_MAIN = $(BUILD)/tests/fuzz/replay.o

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/entry.o $(FUZZ_MAIN) $(BUILD)/libciplan.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

test-programs: $(FUZZ_PROGRAMS)

test-seeds: $(FUZZ_PROGRAMS)
	@for name in $(FUZZERS); do \
		program=$(BUILD)/tests/fuzz/fuzz_$$name; \
		$$program tests/fuzz/seeds/$$name/* 2>$$program.log || { cat $$program.log; exit 1; }; \
		echo "ok    $$program"; \
	done

fuzz:
	@scripts/need-packages build fuzz
	@$(MAKE) $(QUIETLY) -k $(FUZZ:%=run-fuzzer-%) BUILD=$(BUILD)/fuzz CC=clang FUZZ_MAIN= \
		CFLAGS="-O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link" LDFLAGS=-fsanitize=fuzzer

run-fuzzer-%: $(BUILD)/tests/fuzz/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=4096 -artifact_prefix=$(BUILD)/$*- \
		$(BUILD)/corpus/$* tests/fuzz/seeds/$* >$(BUILD)/$*.log 2>&1 \
		|| { tail -n 40 $(BUILD)/$*.log; exit 1; }
	@echo "ok    $*: $$(tail -n 1 $(BUILD)/$*.log)"

.PHONY: test-seeds fuzz
