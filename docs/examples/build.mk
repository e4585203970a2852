# The demo and the example of the C API.

DEMO          := $(BUILD)/examples/train
TEST_PROGRAMS += $(DEMO) $(BUILD)/examples/annotated

# The simulator runs the PTX, and its preloaded libraries take the place of those on the run path.
EXAMPLE_FLAGS := -std=c++17 -g -cudart shared -Itracer/include -Wno-deprecated-gpu-targets \
    $(if $(WERROR),-Werror all-warnings) $(call gencode,$(firstword $(CUDA_ARCHS)),$(CUDA_ARCHS)) \
    $(foreach folder,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/lib),-L$(folder) -Xlinker -rpath=$(folder))

$(DEMO): docs/examples/matrix.h
$(DEMO): EXAMPLE_LIBS := -lcublas
$(BUILD)/examples/annotated: tracer/include/nantrace.h
$(BUILD)/examples/annotated: EXAMPLE_LIBS := -ldl

$(BUILD)/examples/%: docs/examples/%.cu | $(BUILD)/dependencies-found
	@mkdir -p $(@D)
	@echo "nvcc $<"
	@$(NVCC) $(EXAMPLE_FLAGS) $< $(EXAMPLE_LIBS) -o $@
