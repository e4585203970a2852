/* Finds the real functions behind our exported symbols. */
#ifndef NT_RESOLVE_H
#define NT_RESOLVE_H

#include "tracer/hooks/hook.h"

/* What `caller` would have reached if the shim were not there, or NULL. */
void *nt_resolve_for_caller(const nt_hook *hook, const void *caller);

/* Whether any copy of the hook's library is loaded, in any scope. */
bool nt_resolve_is_loaded(const nt_hook *hook);

/* Another function from the same copy of the library as `real`, or NULL. `name` must last. */
void *nt_resolve_sibling(const void *real, const char *name);

#endif
