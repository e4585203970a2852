/* cuGetProcAddress. Its table, like the list of exports, is made from cudaTypedefs.h.
 * This file leaves cuda.h out, so that it can name the symbols of every ABI. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "tests/sim/common/common.h"

/* The values of cuda.h. */
enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    SYMBOL_NOT_FOUND = 1,
    VERSION_NOT_SUFFICIENT = 2,
    PER_THREAD_DEFAULT_STREAM = 2,
};

#define DRIVER_VERSION 13000

#define ENTRY(name, version, per_thread, symbol)                                                   \
    extern const char code_of_##symbol[] __asm__(#symbol);
#include "driver-entries.def"
#undef ENTRY

/* Sorted by name, then by version, with a twin after its plain form. */
static const struct entry {
    const char *name;
    int version;
    bool per_thread;
    const void *code;
} entries[] = {
#define ENTRY(name, version, per_thread, symbol) {#name, version, per_thread, code_of_##symbol},
#include "driver-entries.def"
#undef ENTRY
};

int cuDriverGetVersion(int *version)
{
    if (!version)
        return INVALID_VALUE;
    *version = DRIVER_VERSION;
    return SUCCESS;
}

int cuGetProcAddress_v2(const char *name, const void **code, int version, uint64_t flags,
                        int *outcome)
{
    if (!name || !code || version > DRIVER_VERSION || flags > PER_THREAD_DEFAULT_STREAM)
        return INVALID_VALUE;
    bool known = false;
    *code = NULL;
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        known = true;
        if (entry->version <= version && (!entry->per_thread || flags == PER_THREAD_DEFAULT_STREAM))
            *code = entry->code;
    }
    if (outcome)
        *outcome = *code ? SUCCESS : known ? VERSION_NOT_SUFFICIENT : SYMBOL_NOT_FOUND;
    return SUCCESS;
}

int cuGetProcAddress(const char *name, const void **code, int version, uint64_t flags)
{
    return cuGetProcAddress_v2(name, code, version, flags, NULL);
}
