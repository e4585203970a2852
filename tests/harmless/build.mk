# Plugins for tests/cli/actor.c to load late and RTLD_LOCAL, as Python loads its extensions.

HARMLESS := $(BUILD)/tests/harmless
SIM_TEST_PROGRAMS += $(HARMLESS)/lookups.so $(HARMLESS)/unwinding.so

$(HARMLESS)/libneighbour.so: $(call objects,tests/harmless/neighbour.c)
	@mkdir -p $(@D)
	$(CC) -shared $< -o $@

$(HARMLESS)/lookups.so: $(call objects,tests/harmless/lookups.c) $(HARMLESS)/libneighbour.so
	$(CC) -shared $< -L$(@D) -Wl,--no-as-needed -lneighbour -ldl -Wl,-rpath,'$$ORIGIN' -o $@

$(HARMLESS)/unwinding.so: tests/harmless/unwinding.cc
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(WERROR) -shared -fPIC -pthread $< -o $@

# The tests compile this one themselves; listing it gives the linter its flags.
SIM_TEST_PROGRAMS += $(call objects,tests/harmless/whole_api.c)
