/* Names of kernels and functions, as people write them. */
#ifndef NT_NAMES_H
#define NT_NAMES_H

#include "reports/base/words.h"

/* A copy to free: demangled, without return type and parameters. Other names come back as given. */
char *nt_demangle(const char *name);

/* Fit for a line of text: a long name loses its namespaces, then most template arguments. */
nt_phrase nt_short_name(const char *name);

/* Without namespaces and template arguments. */
nt_phrase nt_bare_name(const char *name);

#endif
