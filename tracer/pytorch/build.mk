# What the shim needs beside it to trace PyTorch: the Python packages, and the sources of the
# adapter, which is compiled against the user's PyTorch on first use.

PYTORCH_HOME := $(BUILD)/lib/nantrace

ADAPTER_SOURCES := $(wildcard tracer/pytorch/adapter/*) tracer/pytorch/bridge.h \
                   tracer/core/terms.h tracer/include/nantrace.h kernels/format.h
PYTHON_SOURCES  := $(wildcard tracer/pytorch/python/*/*.py tracer/pytorch/python/*/py.typed)
PYTORCH_FILES   := $(ADAPTER_SOURCES:%=$(PYTORCH_HOME)/source/%) \
                   $(PYTHON_SOURCES:tracer/pytorch/%=$(PYTORCH_HOME)/%)

$(PYTORCH_HOME)/source/%: %
	install -D -m 644 $< $@

$(PYTORCH_HOME)/python/%: tracer/pytorch/python/%
	install -D -m 644 $< $@

.PHONY: pytorch-files
pytorch-files: $(PYTORCH_FILES)

all: pytorch-files
