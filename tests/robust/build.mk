# The programs, and the two copies of the shim, with which the tests try to make the tracer do harm.

ROBUST := $(BUILD)/tests/robust

TEST_PROGRAMS     += $(ROBUST)/ordeal $(ROBUST)/failing/libnantrace.so
SIM_TEST_PROGRAMS += $(ROBUST)/tsan/libnantrace.so

$(ROBUST)/ordeal: tests/robust/ordeal.cu tests/e2e/programs/must.h tracer/include/nantrace.h
	$(call e2e_compile,$(E2E_NVCC))

# Optimising at link time would get round --wrap, and would instrument every file.
define link_shim
@mkdir -p $(@D)
$(CC) -shared -fno-lto $^ $(LDFLAGS) $(1) -o $@ $(SHIM_LINKING)
endef

$(call objects,tests/robust/failing_driver.c): PART_FLAGS += $(CUDA_INC) -fvisibility=hidden
$(ROBUST)/failing/libnantrace.so: $(call objects,tests/robust/failing_driver.c) \
                                  $(TRACER_OBJECTS) $(KERNELS_OBJECTS)
	$(call link_shim,-Xlinker --wrap=nt_driver_load)

# ThreadSanitizer starts by calling dlsym, which is ours, so what that runs cannot be instrumented.
BEFORE_TSAN  := tracer/hooks/lookup.c tracer/hooks/hook.c tracer/base/loader.c
TSAN_SOURCES := $(filter-out $(BEFORE_TSAN),$(TRACER_SOURCES))

$(BUILD)/obj-tsan/%.o: %.c | $(BUILD)/dependencies-found
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(CUDA_INC) -fvisibility=hidden -fsanitize=thread -Wno-tsan -O1 -MMD -MP -c $< -o $@

$(ROBUST)/tsan/libnantrace.so: $(TSAN_SOURCES:%.c=$(BUILD)/obj-tsan/%.o) $(KERNELS_OBJECTS) \
                               $(filter-out $(call objects,$(TSAN_SOURCES)),$(TRACER_OBJECTS))
	$(call link_shim,-fsanitize=thread)

TEST_PROGRAMS += $(ROBUST)/busy
$(ROBUST)/busy: $(call objects,tests/robust/busy.c)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $< -ldl -o $@
