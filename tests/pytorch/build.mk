# The kernels that the PyTorch tests call through ctypes.

TEST_PROGRAMS += $(BUILD)/tests/pytorch/selective_scan.so
$(BUILD)/tests/pytorch/selective_scan.so: E2E_EXTRA := -shared -Xcompiler -fPIC
$(BUILD)/tests/pytorch/selective_scan.so: tests/pytorch/programs/selective_scan.cu
	$(call e2e_compile,$(E2E_NVCC))
