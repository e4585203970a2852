# The tests of the formats, the host scans and the check kernels.

SAMPLE_SOURCES := tests/kernels/reference.c tests/kernels/samples.c
DEVICE_OBJECTS := $(call objects,tests/kernels/device.c) $(KERNELS_OBJECTS)

CHECK_TEST_OBJECTS := $(call objects,$(SAMPLE_SOURCES) \
    $(addprefix tests/kernels/,main.c operand.c patterns.c shapes.c snapshots.c huge.c))

$(CHECK_TEST_OBJECTS) $(call objects,tests/kernels/device.c): PART_FLAGS += $(CUDA_INC)

TEST_PROGRAMS += $(BUILD)/tests/check-kernels
$(BUILD)/tests/check-kernels: $(CHECK_TEST_OBJECTS) $(DEVICE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lcmocka -ldl -lm -o $@

UNIT_TESTS += format view host_scan check_plan
format_SOURCES     := $(KERNELS_SOURCES) $(SAMPLE_SOURCES)
view_SOURCES       := $(format_SOURCES)
host_scan_SOURCES  := $(format_SOURCES)
check_plan_SOURCES := $(format_SOURCES)
