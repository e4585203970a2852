# The benchmarks of docs/performance.md. Each is a target, and `make bench` runs them in turn.

BENCH_OBJECTS := $(call objects,tests/bench/compare.c)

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

$(BUILD)/bench/device-scan: $(BENCH_OBJECTS) $(DEVICE_OBJECTS) \
        $(call objects,tests/bench/device_scan.c $(SAMPLE_SOURCES)) | $(PLAIN_READ_FATBIN)
	$(CC) $(LDFLAGS) $^ -lcmocka -ldl -lm -o $@

NULL_DRIVER := $(BUILD)/bench/null/libcuda.so.1
$(call objects,tests/bench/null_driver.c): PART_FLAGS += $(CUDA_INC) -Wno-unused-parameter
$(NULL_DRIVER): $(call objects,tests/bench/null_driver.c)
	@mkdir -p $(@D)
	$(CC) -shared $< -Wl,-soname,$(@F) -o $@

$(call objects,tests/bench/shim_calls.c): PART_FLAGS += $(CUDA_INC)
$(BUILD)/bench/shim-calls: $(BENCH_OBJECTS) $(call objects,tests/bench/shim_calls.c) $(NULL_DRIVER)
	$(CC) $(LDFLAGS) $^ -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/null' -ldl -o $@

$(BUILD)/bench/bare-parse: $(call objects,tests/bench/bare_parse.c)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ -lcjson -o $@

TEST_PROGRAMS     += $(BUILD)/bench/device-scan
SIM_TEST_PROGRAMS += $(addprefix $(BUILD)/bench/,host-scan shim-calls bare-parse)

BENCHMARKS := $(addprefix bench-,host-scan pytorch shim reader long-run counts bisect gpu)
BENCHED    := $(BUILD)/bin/nantrace
.PHONY: bench $(BENCHMARKS)

# Never two at once, even under -j.
bench: ## measure speed, each figure against its baseline
	@set -e; for benchmark in $(BENCHMARKS); do $(MAKE) --silent $$benchmark; done

bench-host-scan: $(BUILD)/bench/host-scan
	@$<

bench-pytorch: all
	@tests/python cpu tests/bench/pytorch_steps.py $(BENCHED)

bench-shim: all $(BUILD)/bench/shim-calls
	@tests/python tools tests/bench/shim_calls.py $(BUILD)

bench-reader: all $(BUILD)/bench/bare-parse
	@tests/python cpu tests/bench/reader.py $(BUILD) $(OPS)

bench-long-run: all
	@tests/python cpu tests/bench/long_run.py $(BENCHED)

bench-counts: all sim $(BUILD)/examples/train
	@tests/python tools tests/bench/counts.py $(BUILD)

bench-bisect: all
	@tests/python cpu tests/bench/bisect_routes.py $(BENCHED)

# With no GPU, or with REHEARSE=1, these run small on the simulator and print no figure.
bench-gpu: all $(BUILD)/bench/device-scan
	@set -e; simulator= rehearse=; \
	$(if $(REHEARSE),false,tests/setup/has-gpu) || simulator=tests/sim/run rehearse=--rehearse; \
	$$simulator $(BUILD)/bench/device-scan $$rehearse; \
	$$simulator tests/python cuda tests/bench/gpu_peers.py $$rehearse; \
	$$simulator tests/python cuda tests/bench/pytorch_steps.py $(BENCHED) --device cuda $$rehearse
