#include "tracer/core/names.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/base/map.h"
#include "tracer/core/lock.h"

/* A program that invents a name at every step must not make us grow for ever. */
#define MAX_NAMES (1 << 18)

static nt_map names;

static const char *add_name(uint64_t key, const char *text)
{
    char *copy = names.count < MAX_NAMES ? strdup(text) : NULL;
    if (copy && nt_map_put(&names, key, copy))
        return copy;
    free(copy);
    return "(unnamed)";
}

const char *nt_name(const char *text)
{
    if (!text)
        return NULL;
    uint64_t key = nt_hash_text(text);
    nt_lock();
    const char *name = nt_map_get(&names, key);
    if (!name)
        name = add_name(key, text);
    nt_unlock();
    return name;
}
