/* Hands out our wrappers to programs that look functions up at run time. */
#ifndef NT_LOOKUP_H
#define NT_LOOKUP_H

#include "tracer/hooks/call.h"

/* Replaces what cuGetProcAddress found, if there is a hook of that very signature. */
void nt_lookup_substitute(const nt_call *call, const char *name, void **function, int version,
                          cuuint64_t flags);

#endif
