# The shim, libnantrace.so, and its public header.

TRACER_SOURCES := $(wildcard tracer/*/*.c)
TRACER_OBJECTS := $(call objects,$(TRACER_SOURCES)) $(BUILD)/obj/tracer/hooks/dlsym.o
SHIM           := $(BUILD)/lib/libnantrace.so

$(TRACER_OBJECTS): PART_FLAGS += $(CUDA_INC) -fvisibility=hidden
$(call sanitized_objects,$(TRACER_SOURCES)): PART_FLAGS += $(CUDA_INC)

# Gives the flags if a library can be built with them.
if_supported = $(shell $(CC) -Werror $(1) -shared -x c /dev/null -o /dev/null 2>/dev/null && echo $(1))

# An op passes through dozens of small functions, in many files.
SHIM_SPEED := $(call if_supported,-flto=auto -ffat-lto-objects) -fno-plt
# On x86 gcc would clear and copy structs with `rep`, which is slow to start; and would prefetch
# only for reading.
NO_REP     := $(call if_supported,-mstringop-strategy=libcall)
SHIM_SPEED += $(NO_REP) $(call if_supported,-mprfchw)
$(call objects,kernels/host_scan.c): PART_FLAGS += $(NO_REP)
$(TRACER_OBJECTS) $(call objects,kernels/format.c kernels/view.c kernels/check.c): \
    PART_FLAGS += $(SHIM_SPEED)

$(BUILD)/obj/tracer/hooks/dlsym.o: tracer/hooks/dlsym.S
	@mkdir -p $(@D)
	$(CC) -c $< -o $@

# -Bsymbolic keeps the addresses in the table of hooks our own, whatever else is preloaded.
SHIM_LINKING := -Wl,-soname,$(notdir $(SHIM)),-z,defs,-Bsymbolic \
    -Wl,--version-script=tracer/hooks/exports.map,--as-needed -l:libiberty.a -ldl -pthread

$(SHIM): $(TRACER_OBJECTS) $(KERNELS_OBJECTS) tracer/hooks/exports.map
	@mkdir -p $(@D)
	$(CC) -shared $(filter %.o,$^) $(SHIM_SPEED) $(LDFLAGS) -o $@ $(SHIM_LINKING)

$(BUILD)/include/nantrace.h: tracer/include/nantrace.h
	install -D -m 644 $< $@

all: $(SHIM) $(BUILD)/include/nantrace.h

UNIT_TESTS += containers pool kernel_names regions order loop ptx_types
containers_SOURCES   := $(addprefix tracer/base/,array.c index.c map.c pool.c ranges.c)
pool_SOURCES         := tracer/base/map.c tracer/base/pool.c
pool_LIBS            := -pthread
kernel_names_SOURCES := tracer/base/demangle.c tracer/sources/signature.c \
                        tracer/recorder/step_glob.c $(FORMAT_SOURCES)
kernel_names_LIBS    := -liberty
TRACER_OP_SOURCES    := $(containers_SOURCES) tracer/core/op.c kernels/view.c $(FORMAT_SOURCES)
regions_SOURCES      := $(TRACER_OP_SOURCES) tracer/core/regions.c
order_SOURCES        := $(TRACER_OP_SOURCES) tracer/checker/order.c
loop_SOURCES         := $(TRACER_OP_SOURCES) tracer/recorder/loop.c
ptx_types_SOURCES    := $(addprefix tracer/sources/,ptx_syntax.c ptx_opcode.c ptx_types.c image.c) \
                        $(containers_SOURCES) tracer/base/loader.c $(FORMAT_SOURCES)
ptx_types_LIBS       := -ldl

include tracer/pytorch/build.mk
