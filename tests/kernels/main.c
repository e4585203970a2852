/* Usage: check-kernels SUITE [IMAGE]. Tests the embedded kernels, or those in the file IMAGE. */
#include <stdio.h>
#include <string.h>

#include "tests/kernels/device.h"
#include "tests/kernels/suites.h"

static const struct {
    const char *name;
    int (*run)(void);
} suites[] = {
    {"patterns", test_patterns}, {"shapes", test_shapes},       {"snapshots", test_snapshots},
    {"huge", test_huge},         {"footprint", test_footprint},
};

int main(int argc, char **argv)
{
    for (size_t index = 0; argc > 1 && index < sizeof suites / sizeof *suites; index++) {
        if (strcmp(argv[1], suites[index].name) == 0) {
            device_open(argv[2]);
            return suites[index].run() != 0;
        }
    }
    fprintf(stderr, "usage: %s patterns|shapes|snapshots|huge|footprint [IMAGE]\n", argv[0]);
    return 2;
}
