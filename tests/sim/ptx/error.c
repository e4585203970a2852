/* Failures, which unwind to the public function that was called. */
#include "tests/sim/ptx/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static jmp_buf *innermost;
static ptx_status failure;
static char message[2048];

ptx_status ptx_try(void (*action)(void *), void *argument)
{
    jmp_buf here;
    jmp_buf *outer = innermost;

    innermost = &here;
    if (setjmp(here)) {
        innermost = outer;
        return failure;
    }
    action(argument);
    innermost = outer;
    return PTX_OK;
}

void ptx_fail(ptx_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failure = status;
    longjmp(*innermost, 1);
}

void ptx_explain(const char *format, ...)
{
    size_t used = strlen(message);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
}

const char *ptx_last_error(void)
{
    return message;
}
