# `make bench` runs, one at a time:
#   BENCHMARKS +=       programs for any machine
#   GPU_BENCHMARKS +=   programs for a GPU. With none, or with REHEARSE=1, each is given the argument
#                       --rehearse and run on the simulator, where it must print no figure.

BENCH_OBJECTS := $(call objects,tests/bench/compare.c)

BENCHMARKS += $(BUILD)/bench/host-scan
$(BUILD)/bench/host-scan: $(BENCH_OBJECTS) \
        $(call objects,tests/bench/host_scan.c $(KERNELS_SOURCES) $(SAMPLE_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lcmocka -lm -o $@

# The plain read is compiled as well as the scan is.
$(call objects,tests/bench/host_scan.c): PART_FLAGS += -O3

PLAIN_READ_FATBIN := $(BUILD)/bench/plain_read.fatbin
$(PLAIN_READ_FATBIN): tests/bench/plain_read.cu $(ARCHS_STAMP)
	@mkdir -p $(@D)
	@$(NVCC) $(CHECK_NVCC_FLAGS) $(GENCODE) -fatbin $< -o $@

$(call objects,tests/bench/device_scan.c): \
    PART_FLAGS += $(CUDA_INC) -DPLAIN_READ_FATBIN='"$(PLAIN_READ_FATBIN)"'

GPU_BENCHMARKS += $(BUILD)/bench/device-scan
$(BUILD)/bench/device-scan: $(BENCH_OBJECTS) $(DEVICE_OBJECTS) \
        $(call objects,tests/bench/device_scan.c $(SAMPLE_SOURCES)) | $(PLAIN_READ_FATBIN)
	$(CC) $(LDFLAGS) $^ -lcmocka -ldl -lm -o $@

# What follows must stay below every addition to the two lists.
TEST_PROGRAMS += $(BENCHMARKS) $(GPU_BENCHMARKS)

PYTORCH_BENCHMARK := tests/bench/pytorch_ops.py $(BUILD)/bin/nantrace

.PHONY: bench
bench: all $(BENCHMARKS) $(GPU_BENCHMARKS) ## measure speed, each figure against its baseline
	@set -e; for program in $(BENCHMARKS); do $$program; done
	@tests/python cpu $(PYTORCH_BENCHMARK)
	@tests/python cpu tests/bench/bisect_routes.py $(BUILD)/bin/nantrace
	@set -e; if $(if $(REHEARSE),false,tests/setup/has-gpu); then \
	    for program in $(GPU_BENCHMARKS); do $$program; done; \
	    tests/python cuda $(PYTORCH_BENCHMARK) --device cuda; \
	else \
	    for program in $(GPU_BENCHMARKS); do tests/sim/run $$program --rehearse; done; \
	    tests/sim/run tests/python cuda $(PYTORCH_BENCHMARK) --device cuda --rehearse; \
	fi
