# The tests of the formats, the host scans and the check kernels.

SAMPLE_SOURCES := tests/kernels/reference.c tests/kernels/samples.c
DEVICE_OBJECTS := $(call objects,tests/kernels/device.c) $(KERNELS_OBJECTS)

CHECK_TEST_OBJECTS := $(call objects,$(SAMPLE_SOURCES) \
    $(addprefix tests/kernels/,main.c operand.c patterns.c shapes.c snapshots.c huge.c footprint.c))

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

# The kernels once more: by CUDA 12, for its oldest GPU, and with fast math, which must change
# nothing. This is also the form of the source for GPUs before sm_80.
SIM_TEST_PROGRAMS += $(BUILD)/tests/check-cuda12.fatbin
$(BUILD)/tests/check-cuda12.fatbin: $(CHECK_DEVICE_SOURCES)
	@mkdir -p $(@D) && tests/setup/cuda12
	$(CACHE)/cuda12/bin/nvcc $(CHECK_NVCC_FLAGS) --use_fast_math $(call gencode,50,50) -fatbin $< -o $@

# Machine code to inspect, made by the product's steps, with what ptxas says of it.
SIM_TEST_PROGRAMS += $(foreach arch,80 90 100,$(BUILD)/tests/check-sm_$(arch).cubin)
$(BUILD)/tests/check.ptx: $(CHECK_DEVICE_SOURCES)
	@mkdir -p $(@D)
	$(NVCC) $(CHECK_NVCC_FLAGS) -arch=compute_80 -ptx $< -o $@

$(BUILD)/tests/check-%.cubin: $(BUILD)/tests/check.ptx
	$(NVCC_BIN)/ptxas -v -arch=$* $< -o $@ 2>$(@:.cubin=.log) || { cat $(@:.cubin=.log); false; }
