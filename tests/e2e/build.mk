# The programs that the end-to-end tests trace.

E2E         := $(BUILD)/tests/e2e
E2E_HEADERS := $(wildcard tests/e2e/programs/*.h) tracer/include/nantrace.h
MOCK_DRIVER := $(E2E)/mock/libcuda.so.1

TEST_PROGRAMS += $(addprefix $(E2E)/,blas launches launches-per-thread kernels memory streams steps) \
    $(addprefix $(E2E)/,graphs graphs-per-thread allocators unhooked untyped)
SIM_TEST_PROGRAMS += $(E2E)/untyped-12
SIM_TEST_PROGRAMS += $(E2E)/launches-12 $(E2E)/plugins $(E2E)/driver_rows $(MOCK_DRIVER) \
    $(foreach version,12 13,$(addsuffix -$(version),$(addprefix $(E2E)/,plugin static shared)))

# They hold PTX alone, which a driver compiles for its GPU.
E2E_FLAGS := -I. -std=c++17 -g -arch=compute_75 $(if $(WERROR),-Werror all-warnings)
e2e_folders = $(foreach folder,$(1),-L$(folder) -Xlinker --enable-new-dtags,-rpath,$(folder))

define e2e_compile
@mkdir -p $(@D)
@echo "nvcc $< for $(@F)"
@$(1) $(E2E_FLAGS) $< -cudart $(E2E_CUDART) $(E2E_EXTRA) -ldl -o $@
endef

E2E_NVCC   := $(NVCC) $(call e2e_folders,$(wildcard $(CUDA_ROOT)/lib64 $(CUDA_ROOT)/lib))
e2e_nvcc_of = $(call sim_root,$(1))/bin/nvcc $(call e2e_folders,$(call sim_folder,$(1),lib))

# The mock driver also stands in for the real one at link time.
E2E_CUDART := shared
$(E2E)/static-%: E2E_CUDART := static
$(E2E)/blas: E2E_EXTRA := -lcublas -lcublasLt
$(E2E)/steps $(E2E)/streams $(E2E)/graphs: E2E_EXTRA := -lcublas
$(E2E)/shared-%: E2E_EXTRA := -lcublas -DWITH_CUBLAS
$(E2E)/plugin-%: E2E_EXTRA := -lcublas -shared -Xcompiler -fPIC
$(E2E)/launches $(E2E)/launches-12: E2E_EXTRA := -Xlinker $(MOCK_DRIVER)
$(E2E)/launches-per-thread: E2E_EXTRA := -Xlinker $(MOCK_DRIVER) --default-stream per-thread
$(E2E)/graphs-per-thread: E2E_EXTRA := -lcublas --default-stream per-thread

$(addprefix $(E2E)/,blas launches kernels memory streams steps graphs allocators unhooked untyped plugins): \
$(E2E)/%: tests/e2e/programs/%.cu $(E2E_HEADERS) | $(MOCK_DRIVER)
	$(call e2e_compile,$(E2E_NVCC))

$(E2E)/launches-per-thread $(E2E)/graphs-per-thread: \
$(E2E)/%-per-thread: tests/e2e/programs/%.cu $(E2E_HEADERS) | $(MOCK_DRIVER)
	$(call e2e_compile,$(E2E_NVCC))

$(E2E)/launches-%: tests/e2e/programs/launches.cu $(E2E_HEADERS) | $(MOCK_DRIVER) $(SIM)/%/toolkit-found
	$(call e2e_compile,$(call e2e_nvcc_of,$*))

$(E2E)/untyped-12: E2E_EXTRA := -Xfatbin -compress-all -gencode arch=compute_90,code=compute_90
$(E2E)/untyped-%: tests/e2e/programs/untyped.cu $(E2E_HEADERS) | $(SIM)/%/toolkit-found
	$(call e2e_compile,$(call e2e_nvcc_of,$*))

$(E2E)/plugin-%: tests/e2e/programs/plugin.cu | $(SIM)/%/toolkit-found
	$(call e2e_compile,$(call e2e_nvcc_of,$*))

$(E2E)/static-%: tests/e2e/programs/start_up.cu | $(SIM)/%/toolkit-found
	$(call e2e_compile,$(call e2e_nvcc_of,$*))

$(E2E)/shared-%: tests/e2e/programs/start_up.cu | $(SIM)/%/toolkit-found
	$(call e2e_compile,$(call e2e_nvcc_of,$*))

# Stubs stand in for NCCL at link time, so that the program runs with either library.
TEST_PROGRAMS += $(E2E)/collectives
NCCL_FOR_LINKING := $(E2E)/link/libnccl.so.2
$(NCCL_FOR_LINKING): $(BUILD)/obj/tests/sim/nccl/stubs.o
	@mkdir -p $(@D)
	$(CC) -shared $< -Wl,-soname,$(@F) -o $@

$(E2E)/collectives: E2E_EXTRA := -Xlinker $(NCCL_FOR_LINKING)
$(E2E)/collectives: tests/e2e/programs/collectives.cu $(E2E_HEADERS) tests/sim/nccl/nccl.h \
                    $(NCCL_FOR_LINKING)
	$(call e2e_compile,$(E2E_NVCC))

$(MOCK_DRIVER): $(call objects,tests/e2e/programs/mock_driver.c)
	@mkdir -p $(@D)
	$(CC) -shared $< -Wl,-soname,$(@F),-Bsymbolic -ldl -o $@

$(call objects,tests/e2e/programs/driver_rows.c): PART_FLAGS += $(CUDA_INC)
$(E2E)/driver_rows: $(call objects,tests/e2e/programs/driver_rows.c)
	@mkdir -p $(@D)
	$(CC) $< -o $@
