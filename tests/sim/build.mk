# The simulated GPU: one driver, and for each major version of CUDA a runtime, cuBLAS and NVRTC.

SIM     := $(BUILD)/sim
SIM_LIB := $(SIM)/lib

# The installed toolkit serves its own version. The other is set up when `make sim` first needs it.
SIM_NATIVE := $(shell $(NVCC) --version 2>/dev/null | sed -n 's/.*release \([0-9]*\).*/\1/p')
SIM_SETUP_12 := cuda12
SIM_SETUP_13 := cuda
sim_root    = $(if $(filter $(1),$(SIM_NATIVE)),$(CUDA_ROOT),$(CACHE)/$(SIM_SETUP_$(1)))
sim_folder  = $(firstword $(wildcard $(call sim_root,$(1))/targets/*/$(2)) $(call sim_root,$(1))/$(2))
sim_include = $(call sim_folder,$(1),include)
sim_flags   = -isystem $(call sim_include,$(1)) -isystem $(SIM)/$(1) -Wno-deprecated-declarations

# The objects for version $(1) of the sources in the folders $(2). A folder named twins/ is
# compiled once more, for the _ptsz and _ptds or the _64 forms of its functions.
sim_objects = $(patsubst tests/sim/%.c,$(SIM)/$(1)/%.o,$(wildcard $(2:%=tests/sim/%/*.c))) \
              $(patsubst tests/sim/%.c,$(SIM)/$(1)/%.o,$(wildcard $(2:%=tests/sim/%/twins/*.c))) \
              $(patsubst tests/sim/%.c,$(SIM)/$(1)/%.twin.o,$(wildcard $(2:%=tests/sim/%/twins/*.c)))
sim_libraries = $(foreach name,cudart cublas cublasLt nvrtc,$(SIM_LIB)/lib$(name).so.$(1))

# For each library: the prefix of its functions, its headers, and what its stubs return.
SIM_STUBS_cuda     := cu - 801
SIM_STUBS_cudart   := cuda cuda_runtime_api.h 801
SIM_STUBS_cublas   := cublas cublas_v2.h 15
SIM_STUBS_cublasLt := cublasLt cublasLt.h 15
SIM_STUBS_nvrtc    := nvrtc stddef.h 11

define sim_version_rules
$(SIM)/$(1)/toolkit-found: | $(BUILD)/dependencies-found
	$(if $(filter $(1),$(SIM_NATIVE)),,NVCC=$(call sim_root,$(1))/bin/nvcc tests/setup/$(SIM_SETUP_$(1)))
	@mkdir -p $$(@D) $(SIM_LIB) && touch $$@

$(SIM)/$(1)/%.o: tests/sim/%.c | $(SIM)/$(1)/lists-made
	@mkdir -p $$(@D)
	$$(CC) $$(C_FLAGS) $$(call sim_flags,$(1)) $$(PART_FLAGS) -MMD -MP -c $$< -o $$@

$(SIM)/$(1)/%.twin.o: tests/sim/%.c | $(SIM)/$(1)/lists-made
	@mkdir -p $$(@D)
	$$(CC) $$(C_FLAGS) $$(call sim_flags,$(1)) $$(TWIN_FLAGS) -MMD -MP -c $$< -o $$@

$(SIM)/$(1)/%.twin.o: TWIN_FLAGS = -DCUDA_API_PER_THREAD_DEFAULT_STREAM
$(SIM)/$(1)/blas/cublas/%.twin.o: TWIN_FLAGS = -DWIDE_TWINS
$(SIM)/$(1)/blas/%.o: PART_FLAGS = -O3 -fno-math-errno -fno-semantic-interposition
$(SIM)/$(1)/nvrtc/%.o: PART_FLAGS = -DSONAME='"libnvrtc.so.$(1)"'

$(SIM)/$(1)/lists-made: tests/sim/common/list | $(SIM)/$(1)/toolkit-found
	$$< entries $$(call sim_include,$(1))/cudaTypedefs.h >$$(@D)/driver-entries.def
	$$< driver-symbols $$(call sim_include,$(1))/cudaTypedefs.h >$$(@D)/cuda.def
	$$< errors CUDA_ $$(call sim_include,$(1))/cuda.h >$$(@D)/driver-errors.def
	$$< errors 'cuda[ES][ru][rc]' $$(call sim_include,$(1))/driver_types.h >$$(@D)/runtime-errors.def
	@touch $$@

$(SIM)/$(1)/cuda.def: $(SIM)/$(1)/lists-made ;

$(SIM)/$(1)/%.def: tests/sim/common/list | $(SIM)/$(1)/toolkit-found
	$$(CC) $$(call sim_flags,$(1)) -E -include $$(word 2,$$(SIM_STUBS_$$*)) -x c /dev/null -o $$@.i
	$$< symbols $$(word 1,$$(SIM_STUBS_$$*)) $$@.i \
	    $$(wildcard $$(call sim_folder,$(1),lib)/lib$$*.so.$(1)) >$$@

$(SIM)/$(1)/%.stubs.o: tests/sim/common/stubs.c $(SIM)/$(1)/%.def
	$$(CC) $$(C_FLAGS) $$(call sim_flags,$(1)) -O0 -g0 -U_FORTIFY_SOURCE -DSTUB_LIST='"$$*.def"' \
	    -DSTUB_STATUS=$$(word 3,$$(SIM_STUBS_$$*)) -c $$< -o $$@

$(SIM_LIB)/libcudart.so.$(1): $(call sim_objects,$(1),runtime) $(SIM)/$(1)/common/link.o
$(SIM_LIB)/libnvrtc.so.$(1): $(call sim_objects,$(1),nvrtc)
$(SIM_LIB)/libcublasLt.so.$(1): $(call sim_objects,$(1),blas blas/lt) $(SIM)/$(1)/common/link.o
$(SIM_LIB)/libcublas.so.$(1): $(call sim_objects,$(1),blas blas/cublas) $(SIM)/$(1)/common/link.o \
                              $(SIM_LIB)/libcublasLt.so.$(1)

$(call sim_libraries,$(1)): $(SIM_LIB)/lib%.so.$(1): $(SIM)/$(1)/%.stubs.o
	$$(call sim_link,$$(@F),-lm)

$(SIM)/ready-$(1): $(SIM_LIB)/libcuda.so.1 $(SIM)/libcupti.so $(SIM_LIB)/libnccl.so.2 \
                   $(call sim_libraries,$(1))
	@touch $$@
endef

# Exports carry the version $(1), as the real ones do. A library's calls to itself pass no hook.
# It is renamed into place because a running program may have the old one mapped.
define sim_link
echo '$(1) { global: cu[A-Z]*; cuda*; __cuda*; cublas*; cupti*; nccl*; nvrtc*; local: *; };' >$(SIM)/$(@F).map
$(CC) $(LDFLAGS) -shared $^ $(2) -ldl -pthread -Wl,-Bsymbolic,-z,defs,-z,nodelete,-rpath,'$$ORIGIN' \
    -Wl,-soname,$(@F),--version-script=$(SIM)/$(@F).map -o $@.new
@mv $@.new $@
endef

$(foreach version,12 13,$(eval $(call sim_version_rules,$(version))))

$(SIM_LIB)/libcuda.so.1: $(call sim_objects,$(SIM_NATIVE),driver) \
                         $(SIM)/$(SIM_NATIVE)/cuda.stubs.o $(call objects,$(PTX_SOURCES))
	$(call sim_link,,$(PTX_LIBS))

# It lies apart from the rest, since PyTorch needs all of the real one to load.
$(SIM)/libcupti.so: $(call sim_objects,$(SIM_NATIVE),cupti) $(SIM)/$(SIM_NATIVE)/common/link.o
	$(call sim_link,,)

NCCL_STUBS := $(BUILD)/obj/tests/sim/nccl/stubs.o
$(NCCL_STUBS): tests/sim/common/stubs.c tests/sim/nccl/symbols.def
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) -DSTUB_LIST='"tests/sim/nccl/symbols.def"' -DSTUB_STATUS=5 -c $< -o $@

$(SIM_LIB)/libnccl.so.2: $(call sim_objects,$(SIM_NATIVE),nccl) $(NCCL_STUBS) \
                         $(addprefix $(SIM)/$(SIM_NATIVE)/,blas/number.o common/link.o)
	$(call sim_link,,-lm)

.PHONY: sim sim-native sim-programs
sim: $(SIM)/ready-12 $(SIM)/ready-13 ## build the simulated GPU
sim-native: $(SIM)/ready-$(SIM_NATIVE)

# The programs that test the simulator. Those of CUDA 12 use per-thread default streams, so that
# between them the two builds reach both twins of a function.
SIM_PROGRAMS := $(addprefix 13/,strictness driver blas lt two_versions version_plugin.so) \
                $(addprefix 12/,strictness version_plugin.so)
SIM_NVCC_FLAGS_12 := --default-stream per-thread

SIM_LINK_driver := -l:libcuda.so.1 -L$(SIM_LIB)
SIM_LINK_blas := -lcublas
SIM_LINK_lt := -lcublasLt
SIM_LINK_version_plugin := -lcublas -shared -Xcompiler -fPIC

sim_nvcc = $(if $(filter $(1),$(SIM_NATIVE)),$(NVCC),$(call sim_root,$(1))/bin/nvcc) -I. -std=c++17 \
           -arch=compute_75 -cudart shared $(SIM_NVCC_FLAGS_$(1)) -L$(call sim_folder,$(1),lib) \
           -Xlinker --enable-new-dtags,-rpath,$(call sim_folder,$(1),lib)

define sim_program_rule
$(SIM)/programs/$(1)/%$(2): tests/sim/programs/%.cu $(wildcard tests/sim/programs/*.h) | $(SIM)/ready-$(1)
	@mkdir -p $$(@D)
	$$(call sim_nvcc,$(1)) $$< $$(SIM_LINK_$$*) -o $$@
endef

$(foreach version,12 13,$(eval $(call sim_program_rule,$(version),)) \
                        $(eval $(call sim_program_rule,$(version),.so)))

sim-programs: sim $(addprefix $(SIM)/programs/,$(SIM_PROGRAMS))
