/* Failures, which unwind to the public function that was called. */
#ifndef SIM_PTX_ERROR_H
#define SIM_PTX_ERROR_H

#include "tests/sim/ptx/ptx.h"

/* Calls `action`, and returns the status that it failed with, or PTX_OK. */
ptx_status ptx_try(void (*action)(void *), void *argument);

/* Ends the innermost ptx_try. What the action allocated must belong to an arena or its caller. */
_Noreturn void ptx_fail(ptx_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds to the message of the last failure. */
void ptx_explain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
