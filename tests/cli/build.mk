# The programs that the tests of the command line trace.

TEST_PROGRAMS     += $(BUILD)/tests/cli/actor
SIM_TEST_PROGRAMS += $(BUILD)/tests/cli/actor-static $(BUILD)/tests/cli/no-device/libcuda.so.1

# Unoptimised, so that each check keeps a line and a frame of its own.
$(call objects,tests/cli/actor.c): PART_FLAGS += -O0 -g -U_FORTIFY_SOURCE

$(BUILD)/tests/cli/actor: $(call objects,tests/cli/actor.c)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $< -ldl -o $@

# The linker warns of dlopen in a static program.
$(BUILD)/tests/cli/actor-static: $(call objects,tests/cli/actor.c)
	@mkdir -p $(@D)
	$(CC) -static $< -ldl -o $@ 2>$@.log || { cat $@.log; false; }

$(BUILD)/tests/cli/no-device/libcuda.so.1: $(call objects,tests/cli/no_device.c)
	@mkdir -p $(@D)
	$(CC) -shared $< -Wl,-soname,$(@F) -o $@
