# Builds the tests. The top Makefile includes this last, once each part has listed its own:
#   UNIT_TESTS += NAME     tests/unit/NAME_test.c, with NAME_SOURCES, NAME_LIBS and NAME_FLAGS
#   TEST_PROGRAMS +=       what the tests need on any GPU, real or simulated
#   SIM_TEST_PROGRAMS +=   what they need only with the simulator

-include tests/e2e/build.mk tests/kernels/build.mk tests/bench/build.mk docs/examples/build.mk
-include tests/cli/build.mk tests/harmless/build.mk tests/pytorch/build.mk
-include tests/robust/build.mk tests/fuzz/build.mk

# NAME_FLAGS is for compiling the test itself; the sources under test keep their part's flags.
define unit_test_rules
$(call objects,tests/unit/$(1)_test.c) $(call sanitized_objects,tests/unit/$(1)_test.c): \
    PART_FLAGS += $$($(1)_FLAGS)

$(BUILD)/unit/$(1): $(call objects,tests/unit/$(1)_test.c $($(1)_SOURCES))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) $$^ $$($(1)_LIBS) -lcmocka -lm -o $$@

$(BUILD)/unit-sanitized/$(1): $(call sanitized_objects,tests/unit/$(1)_test.c $($(1)_SOURCES))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) $$(SANITIZE) $$^ $$($(1)_LIBS) -lcmocka -lm -o $$@
endef

$(foreach name,$(UNIT_TESTS),$(eval $(call unit_test_rules,$(name))))

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS:%=$(BUILD)/unit/%) $(UNIT_TESTS:%=$(BUILD)/unit-sanitized/%)
