/* Reads the input as a kernel's mangled name, as the tracer does inside the user's program. */
#include <stdlib.h>

#include "tests/fuzz/rig.h"
#include "tracer/recorder/step_glob.h"
#include "tracer/sources/signature.h"

#define MOST_PARAMETERS 5

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *name = rig_text(data, size);
    for (unsigned count = 1; count <= MOST_PARAMETERS; count++) {
        nt_parameter_type *types = malloc(count * sizeof *types);
        nt_signature_read(name, types, count);
        free(types);
    }
    nt_glob_matches_name("sc?le*", name);
    free(name);
    return 0;
}
