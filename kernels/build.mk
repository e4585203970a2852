# The formats, the host scans and the check kernels.

FORMAT_SOURCES  := kernels/format.c
KERNELS_SOURCES := $(FORMAT_SOURCES) kernels/view.c kernels/host_scan.c
KERNELS_OBJECTS := $(call objects,$(KERNELS_SOURCES))

$(KERNELS_OBJECTS): PART_FLAGS += -fvisibility=hidden
