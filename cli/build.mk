# The `nantrace` command.

CLI_SOURCES := $(wildcard cli/*.c cli/*/*.c)

all: $(BUILD)/bin/nantrace

# The doctor's probes take types from CUDA's headers, and open its libraries at run time.
$(call objects,cli/doctor/probes.c): PART_FLAGS += $(CUDA_INC)

$(BUILD)/bin/nantrace: $(call objects,$(CLI_SOURCES) $(REPORTS_SOURCES) $(FORMAT_SOURCES) \
                                      $(HOST_SCAN_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(REPORTS_LIBS) -lcjson -lelf -ldl -o $@
