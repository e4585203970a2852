# libFuzzer targets for the product's parsers, built by clang under ASan and UBSan.

FUZZ         := $(BUILD)/tests/fuzz
FUZZ_CC      ?= clang
FUZZ_SECONDS ?= 60
FUZZ_TARGETS := trace checkpoint suppressions signatures ptx options

fuzz_objects = $(patsubst %.c,$(BUILD)/obj-fuzz/%.o,$(1))
# An empty list is a null pointer, and adding 0 to that does no harm.
FUZZ_FLAGS = $(SANITIZE) -fno-sanitize=pointer-overflow -gline-tables-only

$(BUILD)/obj-fuzz/%.o: %.c | $(BUILD)/dependencies-found
	@mkdir -p $(@D)
	$(FUZZ_CC) $(C_FLAGS) $(PART_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -w -MMD -MP -c $< -o $@

# Archives, so that each target takes only what it needs.
FUZZED_COMMAND := $(filter-out cli/main.c cli/doctor%,$(CLI_SOURCES)) $(REPORTS_SOURCES) \
                  $(FORMAT_SOURCES) $(HOST_SCAN_SOURCES) tracer/recorder/settings.c
$(FUZZ)/command.a: $(call fuzz_objects,$(FUZZED_COMMAND))
$(FUZZ)/tracer.a: $(call fuzz_objects,$(kernel_names_SOURCES) $(containers_SOURCES) \
                                      $(wildcard tracer/sources/ptx_*.c))
$(FUZZ)/command.a $(FUZZ)/tracer.a:
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcs $@ $^

$(FUZZ)/trace: $(call fuzz_objects,tests/fuzz/json_mutator.c)
$(FUZZ)/signatures $(FUZZ)/ptx: $(FUZZ)/tracer.a
$(addprefix $(FUZZ)/,trace checkpoint suppressions options): $(FUZZ)/command.a
$(call fuzz_objects,cli/options.c): PART_FLAGS += -Dexit=fuzz_exit

$(FUZZ_TARGETS:%=$(FUZZ)/%): $(FUZZ)/%: $(call fuzz_objects,tests/fuzz/%.c tests/fuzz/rig.c)
	$(FUZZ_CC) $(LDFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) \
	    $(REPORTS_LIBS) -o $@

SIM_TEST_PROGRAMS += $(FUZZ_TARGETS:%=$(FUZZ)/%)

.PHONY: fuzz
fuzz: setup-compilers ## fuzz each parser for FUZZ_SECONDS, with a new seed
	+@$(REMAKE) $(FUZZ_TARGETS:%=$(FUZZ)/%)
	tests/python tools tests/fuzz/fuzzing.py $(FUZZ) $(FUZZ_SECONDS)
