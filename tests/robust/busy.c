/* `busy STEP` checks host memory until it is killed, and fails a check in that step. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/include/nantrace.h"

#define CHECKS_IN_A_STEP 20

static void check(float value)
{
    nantrace_check("value", &value, NANTRACE_FP32, 1, NANTRACE_HOST);
}

int main(int argc, char **argv)
{
    long faulty_step = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
    pid_t parent = getppid();
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (long step = 0; getppid() == parent; step++) {
        nantrace_step(step);
        if (step == 0)
            puts("started");
        for (int i = 0; i < CHECKS_IN_A_STEP; i++)
            check((float)(step + i));
        if (step == faulty_step) {
            check(INFINITY);
            puts("fault");
        }
        usleep(500);
    }
    return 0;
}
