/* Prints the return address of a call made through an inlined function, as a tracer saves it. */
#include <execinfo.h>
#include <stdio.h>

extern char __executable_start;

__attribute__((noinline)) static void library_call(void)
{
    void *addresses[2];
    if (backtrace(addresses, 2) == 2)
        printf("0x%tx\n", (char *)addresses[1] - &__executable_start);
}

__attribute__((always_inline)) static inline void multiply(void)
{
    library_call();
}

int main(void)
{
    multiply();
    return fflush(stdout);
}
