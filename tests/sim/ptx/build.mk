# The PTX interpreter. The stand-in driver links these objects.

PTX_SOURCES := $(wildcard tests/sim/ptx/*.c tests/sim/ptx/instructions/*.c)
PTX_LIBS    := -l:libzstd.a -l:liblz4.a -lm

# The simulator runs only where it was built, so it may use all of that processor. Float
# expressions must round as written, so none is contracted.
PTX_FLAGS := -fvisibility=hidden -march=native -ffp-contract=off -fno-math-errno -fno-trapping-math

$(call objects,$(PTX_SOURCES)): PART_FLAGS = $(PTX_FLAGS) -O3
$(call sanitized_objects,$(PTX_SOURCES)): PART_FLAGS = $(PTX_FLAGS)

UNIT_TESTS += ptx ptx_image ptx_instructions
$(foreach name,ptx ptx_image ptx_instructions, \
    $(eval $(name)_SOURCES := $(PTX_SOURCES) tests/unit/ptx_rig.c) \
    $(eval $(name)_LIBS := $(PTX_LIBS)))

# One program, as PTX for an old architecture, which works the narrow floats out the long way, and
# for a newer one, which has instructions for them.
DEVICE_CODE_LIBS := $(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/lib)

TEST_PROGRAMS += $(BUILD)/tests/device-code-75 $(BUILD)/tests/device-code-90
$(BUILD)/tests/device-code-90: NEWER_PTX := -gencode arch=compute_90,code=compute_90
$(BUILD)/tests/device-code-%: tests/sim/programs/device_code.cu | $(BUILD)/dependencies-found
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -cudart shared -gencode arch=compute_75,code=compute_75 $(NEWER_PTX) \
	    $(foreach folder,$(DEVICE_CODE_LIBS),-L$(folder) -Xlinker -rpath=$(folder)) $< -o $@
