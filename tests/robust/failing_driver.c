/* Linked into a copy of the shim, makes one of the tracer's own driver calls fail. The program's
 * calls to the same function are spared, which the simulator's SIM_FAIL cannot do.
 *
 * FAIL_CALL=NAME and FAIL_TURN=N choose the call; turn 0 is every turn. At exit, each function that
 * was called is listed on stderr as "called NAME COUNT". */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "tracer/checker/driver.h"

#define ALL_CALLS(X) NT_DRIVER_NEEDS(X) NT_DRIVER_WANTS(X)

/* Every argument is an integer or a pointer, so the longest list stands for them all. */
#define PARAMETERS                                                                                 \
    intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f, intptr_t g,            \
        intptr_t h, intptr_t i, intptr_t j, intptr_t k

typedef CUresult any_function(PARAMETERS);

typedef struct {
    const char *name;
    any_function *real;
    atomic_long count;
} call;

static CUresult injected_failure(call *made)
{
    long turn = ++made->count;
    const char *name = getenv("FAIL_CALL");
    const char *chosen = getenv("FAIL_TURN");
    if (!name || !chosen || strcmp(name, made->name) != 0)
        return CUDA_SUCCESS;
    long chosen_turn = strtol(chosen, NULL, 10);
    if (chosen_turn && chosen_turn != turn)
        return CUDA_SUCCESS;
    return strstr(name, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
}

#define STAND_IN(function)                                                                         \
    static call call_of_##function = {.name = #function};                                          \
    static CUresult in_place_of_##function(PARAMETERS)                                             \
    {                                                                                              \
        CUresult failure = injected_failure(&call_of_##function);                                  \
        return failure ? failure : call_of_##function.real(a, b, c, d, e, f, g, h, i, j, k);       \
    }
ALL_CALLS(STAND_IN)

static void step_in(void)
{
#define STEP_IN(function)                                                                          \
    call_of_##function.real = (void *)nt_driver.function;                                          \
    if (nt_driver.function)                                                                        \
        nt_driver.function = (void *)in_place_of_##function;
    ALL_CALLS(STEP_IN)
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
bool __real_nt_driver_load(void);

bool __wrap_nt_driver_load(void)
{
    static once_flag once = ONCE_FLAG_INIT;
    if (!__real_nt_driver_load())
        return false;
    call_once(&once, step_in);
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

__attribute__((destructor)) static void list_calls(void)
{
#define LIST(function)                                                                             \
    if (call_of_##function.count)                                                                  \
        fprintf(stderr, "called %s %ld\n", #function, call_of_##function.count);
    ALL_CALLS(LIST)
}
