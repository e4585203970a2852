#include "tracer/core/site.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tracer/base/bundled.h"
#include "tracer/base/index.h"
#include "tracer/base/loader.h"
#include "tracer/base/map.h"
#include "tracer/core/lock.h"
#include "tracer/core/names.h"

#define MAX_FRAMES 64

/* Past this many sites, new ones are told apart by their innermost frame only. */
#define MAX_DEEP_SITES (1 << 16)

typedef int backtrace_function(void **addresses, int size);

static backtrace_function *_Atomic unwind;
static nt_index sites;
static nt_map objects;
static struct dl_phdr_info python; /* the interpreter, if there is one */

bool nt_site_load_unwinder(void)
{
    nt_loader_object_at(nt_loader_symbol(RTLD_DEFAULT, "Py_IsInitialized"), &python);

    /* Linked in the usual way, libunwind would take over the program's C++ exceptions. */
    void *library = nt_loader_private(NT_UNWIND_LIBRARY);
    if (library)
        unwind = (backtrace_function *)nt_loader_symbol(library, "unw_backtrace");
    return unwind != NULL;
}

static const nt_object *object_named(const char *path, const char *build_id)
{
    uint64_t key = nt_hash_pair((uintptr_t)path, (uintptr_t)build_id);
    nt_lock();
    nt_object *object = nt_map_get(&objects, key);
    if (!object && (object = malloc(sizeof *object))) {
        *object = (nt_object){(uint32_t)objects.count + 1, path, build_id};
        if (!nt_map_put(&objects, key, object)) {
            free(object);
            object = NULL;
        }
    }
    nt_unlock();
    return object;
}

/* Done at once, since the object may be unloaded before the site is written. */
static bool locate(const void *address, nt_frame *frame)
{
    struct dl_phdr_info loaded;
    if (!nt_loader_object_at(address, &loaded))
        return false;

    const char *path = loaded.dlpi_name[0] ? loaded.dlpi_name : "/proc/self/exe";
    char absolute[PATH_MAX];
    if ((!loaded.dlpi_name[0] || path[0] != '/') && realpath(path, absolute))
        path = absolute;
    char build_id[129];
    nt_loader_build_id(&loaded, build_id, sizeof build_id);

    frame->object = object_named(nt_name(path), nt_name(build_id));
    frame->address = (uintptr_t)address - loaded.dlpi_addr;
    return frame->object != NULL;
}

static nt_site *new_site(nt_source source, const char *name, void *const *stack, int depth)
{
    nt_site *site = calloc(1, sizeof *site + depth * sizeof(nt_frame));
    if (!site)
        return NULL;
    site->source = source;
    site->name = name;
    for (int i = 0; i < depth; i++)
        site->depth += locate(stack[i], &site->stack[site->depth]);
    return site;
}

/* Returns the site that holds the key, which another thread may have added first. */
static const nt_site *publish(uint64_t key, nt_site *site)
{
    nt_lock();
    nt_site *published = nt_index_get(&sites, key);
    site->id = (uint32_t)sites.count + 1;
    if (!published && nt_index_put(&sites, key, site))
        published = site;
    nt_unlock();
    if (published != site)
        free(site);
    return published;
}

/* A polynomial, which takes half the time of a full hash for each frame. */
static uint64_t key_of(const char *name, void *const *stack, int depth)
{
    uint64_t key = nt_hash(0, (uintptr_t)name);
    for (int i = 0; i < depth; i++)
        key = key * NT_HASH_FACTOR + (uintptr_t)stack[i];
    return key;
}

static const nt_site *site_of(nt_source source, const char *name, void *const *stack, int depth)
{
    uint64_t key = key_of(name, stack, depth);
    const nt_site *known = nt_index_get(&sites, key);
    if (known)
        return known;
    if (sites.count >= MAX_DEEP_SITES && depth > 1)
        return site_of(source, name, stack, 1);
    nt_site *site = new_site(source, name, stack, depth);
    return site ? publish(key, site) : NULL;
}

/* The interpreter's frames tell nothing, and change as it specialises code that runs again. */
static int depth_below_python(void *const *stack, int depth)
{
    if (!python.dlpi_phnum)
        return depth;
    int below = 0;
    while (below < depth && !nt_loader_holds(&python, stack[below]))
        below++;
    return below ? below : depth;
}

const nt_site *nt_site_here(nt_source source, const char *name, const void *caller)
{
    void *stack[MAX_FRAMES];
    int depth = unwind ? unwind(stack, MAX_FRAMES) : 0;
    for (int ours = 0; ours < depth; ours++) {
        if (stack[ours] == caller)
            return site_of(source, name, stack + ours,
                           depth_below_python(stack + ours, depth - ours));
    }
    stack[0] = (void *)caller;
    return site_of(source, name, stack, 1);
}

const nt_site *nt_site_adopt(nt_site *site)
{
    uint64_t key = nt_hash_pair((uintptr_t)site->name, (uintptr_t)site->module);
    key = nt_hash(nt_hash(key, (uintptr_t)site->forward), (uintptr_t)site->node);
    key = nt_hash(nt_hash(key, (uintptr_t)site->fused), site->source);
    for (unsigned i = 0; i < site->depth; i++)
        key = nt_hash(nt_hash(key, (uintptr_t)site->stack[i].file), site->stack[i].line);
    return publish(key, site);
}
