/* Reads the input as PTX, as the tracer does inside the user's program. */
#include <stdlib.h>

#include "tests/fuzz/rig.h"
#include "tracer/sources/ptx_types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = rig_text(data, size);
    nt_ptx_pointers pointers;
    nt_ptx_read_pointers(text, "scale", &pointers);
    free(text);
    return 0;
}
