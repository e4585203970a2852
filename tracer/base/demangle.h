/* C++ names, read without the C++ runtime. */
#ifndef NT_DEMANGLE_H
#define NT_DEMANGLE_H

#include <stdbool.h>

/* The caller frees it. NULL if the name is not a mangled one, or is too long to read safely. */
char *nt_demangle(const char *name, bool with_parameters);

#endif
