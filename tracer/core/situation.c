#include "tracer/core/situation.h"

static nt_locator *_Atomic python_locator;

void nt_situation_use(nt_locator *locator)
{
    python_locator = locator;
}

bool nt_situation_here(nt_source source, const char *name, const void *caller,
                       nt_situation *situation)
{
    *situation = (nt_situation){0};
    nt_locator *locate = python_locator;
    if (locate && !locate(source, name, situation))
        return false;
    if (!situation->site)
        situation->site = nt_site_here(source, name, caller);
    return true;
}
