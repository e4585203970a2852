/* A weak, loud stub for each export of a real library. It names the next function to write. */
#include "tests/sim/common/common.h"

static int not_written(const char *name)
{
    sim_say("%s is not simulated; add it under tests/sim", name);
    return STUB_STATUS;
}

#define SYMBOL(name)                                                                               \
    __attribute__((weak)) int name(void)                                                           \
    {                                                                                              \
        return not_written(#name);                                                                 \
    }
#include STUB_LIST
