/* Prints the rows of the driver's hooks: "NAME VERSION PER_THREAD SYMBOL". */
#include <stdbool.h>
#include <stdio.h>

#include <cuda.h>

#define HOOK(library, symbol, name, version, per_thread, ...)                                      \
    printf("%s %d %d %s\n", name, version, per_thread, #symbol);

int main(void)
{
#include "tracer/hooks/driver.def"
}
