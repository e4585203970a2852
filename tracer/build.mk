# The shim, libnantrace.so, and its public header.

TRACER_SOURCES := $(wildcard tracer/*/*.c)
TRACER_OBJECTS := $(call objects,$(TRACER_SOURCES)) $(BUILD)/obj/tracer/hooks/dlsym.o
SHIM           := $(BUILD)/lib/libnantrace.so

$(TRACER_OBJECTS): PART_FLAGS += $(CUDA_INC) -fvisibility=hidden
$(call sanitized_objects,$(TRACER_SOURCES)): PART_FLAGS += $(CUDA_INC)

$(BUILD)/obj/tracer/hooks/dlsym.o: tracer/hooks/dlsym.S
	@mkdir -p $(@D)
	$(CC) -c $< -o $@

# -Bsymbolic keeps the addresses in the table of hooks our own, whatever else is preloaded.
$(SHIM): $(TRACER_OBJECTS) $(KERNELS_OBJECTS) tracer/hooks/exports.map
	@mkdir -p $(@D)
	$(CC) -shared $(filter %.o,$^) $(LDFLAGS) -o $@ -Wl,-soname,$(@F),-z,defs,-Bsymbolic \
	    -Wl,--version-script=tracer/hooks/exports.map,--as-needed -l:libiberty.a -ldl -pthread

$(BUILD)/include/nantrace.h: tracer/include/nantrace.h
	install -D -m 644 $< $@

all: $(SHIM) $(BUILD)/include/nantrace.h

include tracer/pytorch/build.mk
