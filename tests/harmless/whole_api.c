/* Uses all of nantrace.h. It is compiled as C and as C++. */
#include "tracer/include/nantrace.h"

#include <math.h>
#include <stdio.h>

int main(void)
{
    const float values[] = {1, INFINITY};
    const int64_t sizes[] = {0}; /* only an empty tensor can be declared with no GPU */
    nantrace_tensor("empty", NULL, NANTRACE_FP32, NANTRACE_NO_ROLE, 1, sizes);
    nantrace_forget(NULL);
    nantrace_step(7);
    nantrace_loss(values, NANTRACE_FP32, 1, NANTRACE_HOST);
    nantrace_check("values", values, NANTRACE_FP32, 2, NANTRACE_HOST);
    puts(dlerror() ? "an error is pending" : "done");
    return 0;
}
