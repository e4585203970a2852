# The formats, the host scans and the check kernels.

FORMAT_SOURCES    := kernels/format.c
HOST_SCAN_SOURCES := kernels/view.c kernels/host_scan.c kernels/host_rows.c
KERNELS_SOURCES   := $(FORMAT_SOURCES) $(HOST_SCAN_SOURCES) kernels/check.c
KERNELS_OBJECTS   := $(call objects,$(KERNELS_SOURCES)) $(BUILD)/obj/kernels/image.o

$(KERNELS_OBJECTS): PART_FLAGS += -fvisibility=hidden

# The speed of the host scan rests on the vectoriser.
$(call objects,kernels/host_scan.c kernels/host_rows.c): PART_FLAGS += -O3

# `make CUDA_ARCHS="80 90"` builds for those architectures alone, and sooner.
ifndef CUDA_ARCHS
CUDA_ARCHS := $(shell $(NVCC) --list-gpu-code 2>/dev/null | sed -n 's/^sm_\([0-9]*\)$$/\1/p' | sort -n)
endif

# The source has two forms: for sm_80 and later, and for what is older. Each is compiled once, to
# PTX, which goes into the fatbin beside the machine code that is made from it.
OLD_ARCHS := $(filter 5% 6% 7%,$(CUDA_ARCHS))
NEW_ARCHS := $(filter-out $(OLD_ARCHS),$(CUDA_ARCHS))
gencode    = $(if $(2),$(foreach code,compute_$(1) $(2:%=sm_%),-gencode arch=compute_$(1),code=$(code)))
GENCODE   := $(call gencode,$(firstword $(OLD_ARCHS)),$(OLD_ARCHS)) $(call gencode,80,$(NEW_ARCHS))

CHECK_DEVICE_SOURCES := kernels/check.cu $(wildcard kernels/*.cuh) \
    $(addprefix kernels/,bits.h check.h format.h job.h sample.h stats.h view.h)
CHECK_NVCC_FLAGS := -std=c++17 -I. -Wno-deprecated-gpu-targets $(if $(WERROR),-Werror all-warnings)
CHECK_FATBIN     := $(BUILD)/kernels/check.fatbin

# The name of this file holds the architectures, so that changing them builds the fatbin anew.
# While it is missing it is phony, because .SECONDARY would let make do without it.
ARCHS_STAMP := $(BUILD)/kernels/archs$(subst $() ,,$(CUDA_ARCHS:%=-%))
.PHONY: $(if $(wildcard $(ARCHS_STAMP)),,$(ARCHS_STAMP))
$(ARCHS_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/archs* && touch $@

$(CHECK_FATBIN): $(CHECK_DEVICE_SOURCES) $(ARCHS_STAMP) | $(BUILD)/dependencies-found
	@echo "nvcc kernels/check.cu for $(CUDA_ARCHS:%=sm_%)"
	@$(NVCC) $(CHECK_NVCC_FLAGS) --threads 0 -Xfatbin -compress-all $(GENCODE) -fatbin $< -o $@

$(BUILD)/obj/kernels/image.o: kernels/image.S $(CHECK_FATBIN)
	@mkdir -p $(@D)
	$(CC) -DFATBIN='"$(CHECK_FATBIN)"' -c $< -o $@
