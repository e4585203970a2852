/* Matches ops against the glob of --step-on. */
#ifndef NT_STEP_GLOB_H
#define NT_STEP_GLOB_H

#include <stdbool.h>

/* Whether the name matches as it is, or demangled, with or without its parameters, its template
 * arguments and its namespaces. */
bool nt_glob_matches_name(const char *glob, const char *name);

#endif
