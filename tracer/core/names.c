#include "tracer/core/names.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/base/index.h"
#include "tracer/base/map.h"
#include "tracer/core/lock.h"

/* A program that invents a name at every step must not make us grow for ever. */
#define MAX_NAMES (1 << 18)

static nt_index names;

static const char *add_name(uint64_t key, const char *text)
{
    char *copy = names.count < MAX_NAMES ? strdup(text) : NULL;
    if (copy && nt_index_put(&names, key, copy))
        return copy;
    free(copy);
    return "(unnamed)";
}

const char *nt_name_locked(const char *text)
{
    uint64_t key = nt_hash_text(text);
    const char *name = nt_index_get(&names, key);
    return name ? name : add_name(key, text);
}

const char *nt_name(const char *text)
{
    const char *name = text ? nt_index_get(&names, nt_hash_text(text)) : NULL;
    if (name || !text)
        return name;
    nt_lock();
    name = nt_name_locked(text);
    nt_unlock();
    return name;
}
