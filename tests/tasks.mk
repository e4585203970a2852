# The targets that set a machine up, check the project and show it off; see docs/testing.md.
# Those that install something then start make anew, so that it finds what was installed.

JOBS  ?= $(shell nproc)
REMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))
PYTEST = tests/python tools -m pytest

export NVCC
export NANTRACE_BUILD := $(BUILD)
export NANTRACE_CACHE := $(CACHE)

.PHONY: setup setup-compilers setup-tests hardware-programs test-programs \
        test test-long lint format demo gpu-bundle gpu-check

setup: ## install what `make` and `make demo` need
	@tests/setup/system install build demo
	@tests/setup/cuda

setup-compilers: setup
	@tests/setup/system install test
	@tests/setup/environment tools
	@tests/setup/cuda12

setup-tests: setup-compilers ## install what `make test` needs, PyTorch too
	@tests/setup/environment torch-cpu torch-cuda torch-frameworks torch-notebook nvdisasm browser

hardware-programs: all $(TEST_PROGRAMS)

test-programs: hardware-programs unit-tests sim sim-programs $(SIM_TEST_PROGRAMS)

test: setup-tests ## set up, build and run the tests, with no GPU; PYTEST_ADDOPTS picks some
	+@$(REMAKE) test-programs
	$(PYTEST) --numprocesses $(JOBS) --dist worksteal

test-long: setup-tests ## run the slow tests that `make test` leaves out
	+@$(REMAKE) test-programs
	$(PYTEST) --numprocesses $(JOBS) --dist worksteal -m long

# It builds first: the compiler's warnings are part of it, and some headers are generated.
lint: setup-compilers ## check formatting, and run clang-tidy, ruff and mypy
	+@$(REMAKE) test-programs
	@tests/lint/run

format: ## format the C, CUDA and Python sources
	@tests/lint/run --format

demo: setup ## set up, build, and trace a training run that overflows
	+@$(REMAKE) WERROR= all $(DEMO) $$(tests/setup/has-gpu 2>/dev/null || echo sim-native)
	@docs/examples/demo

gpu-bundle: ## gather what a GPU machine with no network lacks
	@tests/setup/system install build demo test
	@tests/gpu/bundle gpu-bundle

gpu-check: ## run the CUDA tests and benchmarks on a real GPU; REHEARSE=1 uses the simulator
	@tests/gpu/check $(if $(REHEARSE),--rehearse)
