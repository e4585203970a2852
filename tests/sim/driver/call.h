/* What every driver call does first: take the one lock, and fail if the process may not use CUDA.
 */
#ifndef SIM_DRIVER_CALL_H
#define SIM_DRIVER_CALL_H

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>

#include "tests/sim/common/common.h"

/* Guards all of the driver's state. Kernels run with it held. */
extern pthread_mutex_t driver_lock;

/* Set while a thread runs a stream's host function, which may not call CUDA. */
extern _Thread_local bool in_host_function;

/* Opens an entry point. The lock is held until the function returns. */
#define ENTER()                                                                                    \
    __attribute__((cleanup(call_leave))) const CUresult entered = call_enter(__func__);            \
    TRY(entered)

/* Returns from the function if a step failed. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        CUresult status_of_step = (step);                                                          \
        if (status_of_step != CUDA_SUCCESS)                                                        \
            return status_of_step;                                                                 \
    } while (0)

#define REQUIRE(condition, error) TRY((condition) ? CUDA_SUCCESS : (error))

CUresult call_enter(const char *symbol);
void call_leave(const CUresult *entered);

/* The entry point that this thread is in, without its ABI suffixes. */
const char *call_name(void);

/* Whether the exit handler has run. */
bool driver_is_torn_down(void);

/* The value of a numeric variable of the environment. */
long setting(const char *name, long fallback, long least, long greatest);

#endif
