#include "tracer/base/demangle.h"

#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>

static void append(const char *text, size_t length, void *stream)
{
    fwrite(text, 1, length, stream);
}

char *nt_demangle(const char *name, bool with_parameters)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    /* The library's own limit stays on: it works on the stack, which here is the program's. */
    int options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0);
    bool understood = cplus_demangle_v3_callback(name, options, append, stream);
    if (fclose(stream) == 0 && understood)
        return text;
    free(text);
    return NULL;
}
