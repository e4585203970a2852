# `make` builds the product into build/. `make help` lists the other targets.
# Each folder describes its own part in a build.mk.

VERSION := 0.1.0
BUILD   ?= build
CACHE   ?= $(or $(NANTRACE_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/nantrace)

NVCC      ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc) \
                         $(wildcard /usr/local/cuda/bin/nvcc) $(CACHE)/cuda/bin/nvcc)
NVCC      := $(NVCC)
# The nvcc on PATH may be a wrapper script, so ask it where it is. Conda has only targets/*/include.
NVCC_BIN  := $(shell $(NVCC) --dryrun -E -x cu /dev/null 2>&1 | sed -n 's/^.. _HERE_=//p' | tail -n 1)
CUDA_ROOT := $(realpath $(NVCC_BIN)/..)
CUDA_INC  := -isystem $(firstword $(wildcard $(CUDA_ROOT)/targets/*/include) $(CUDA_ROOT)/include)

# `make WERROR=` gets past a warning that only another compiler gives.
WERROR   ?= -Werror
WARNINGS := -Wall -Wextra $(WERROR) -Wshadow -Wstrict-prototypes
# Ubuntu fortifies by default, which adds warnings; doing so everywhere keeps the builds alike.
CFLAGS   ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
C_FLAGS   = -std=gnu11 -D_GNU_SOURCE -I. -I$(BUILD)/gen -DNANTRACE_VERSION='"$(VERSION)"' \
            -fPIC $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 \
            -U_FORTIFY_SOURCE

# The object files of some C sources: plain, and under ASan and UBSan.
objects           = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
sanitized_objects = $(patsubst %.c,$(BUILD)/obj-sanitized/%.o,$(1))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help

all: $(BUILD)/dependencies-found ## build the product

$(BUILD)/dependencies-found:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' NVCC='$(NVCC)' tests/setup/system check build
	@mkdir -p $(@D) && touch $@

# A part adds flags of its own with `$(call objects,...): PART_FLAGS = ...`.
$(BUILD)/obj/%.o: %.c | $(BUILD)/dependencies-found
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(PART_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj-sanitized/%.o: %.c | $(BUILD)/dependencies-found
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $(PART_FLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

include $(wildcard $(addsuffix /build.mk,kernels tracer reports cli package tests/sim/ptx tests/sim tests))
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)

include tests/tasks.mk

clean: ## remove everything that was built
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 14
