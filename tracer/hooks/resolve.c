#include "tracer/hooks/resolve.h"

#include <dlfcn.h>
#include <string.h>

#include "tracer/base/index.h"
#include "tracer/base/loader.h"
#include "tracer/base/map.h"
#include "tracer/core/lock.h"

static const struct {
    const char *prefix;
    const char *sonames[3];
} libraries[] = {
    [NT_DRIVER] = {"libcuda.so", {"libcuda.so.1"}},
    [NT_CUBLAS] = {"libcublas.so", {"libcublas.so.13", "libcublas.so.12"}},
    [NT_CUBLAS_LT] = {"libcublasLt.so", {"libcublasLt.so.13", "libcublasLt.so.12"}},
    [NT_CUPTI] = {"libcupti", {"libcupti.so.13", "libcupti.so.12"}},
    [NT_NCCL] = {"libnccl.so", {"libnccl.so.2"}},
};

/* Misses are not kept, since libraries arrive late. */
static nt_index resolved;

static void *keep(uint64_t key, void *function)
{
    if (function) {
        nt_lock();
        nt_index_put(&resolved, key, function);
        nt_unlock();
    }
    return function;
}

static void *symbol_in(const char *library, const char *name)
{
    void *handle = library && library[0] ? nt_loader_loaded(library) : NULL;
    return handle ? nt_loader_symbol(handle, name) : NULL;
}

/* RTLD_NEXT does not see what was loaded with RTLD_LOCAL, as Python loads everything. */
static void *in_any_copy(const nt_hook *hook)
{
    void *function = NULL;
    for (const char *const *name = libraries[hook->library].sonames; !function && *name; name++)
        function = symbol_in(*name, hook->symbol);
    return function;
}

static bool is_in_library(const void *function, const char *prefix)
{
    struct dl_phdr_info object;
    return nt_loader_object_at(function, &object) && strstr(object.dlpi_name, prefix);
}

static void *resolve(const nt_hook *hook, const void *caller)
{
    const char *prefix = libraries[hook->library].prefix;
    void *next = nt_loader_symbol(RTLD_NEXT, hook->symbol);
    if (next && !is_in_library(next, prefix))
        return next; /* another preloaded tool, which must not be skipped */

    /* cuBLAS 12 and 13 can share a process, and a handle must go back to its own copy. */
    struct dl_phdr_info object;
    if (!nt_loader_object_at(caller, &object))
        return next ? next : in_any_copy(hook);
    void *function = symbol_in(nt_loader_dependency(&object, prefix), hook->symbol);
    if (function || next)
        return function ? function : next;

    /* The library may be linked into the caller, or go by another name. */
    function = symbol_in(object.dlpi_name, hook->symbol);
    return function && function != hook->exported ? function : in_any_copy(hook);
}

bool nt_resolve_is_loaded(const nt_hook *hook)
{
    return in_any_copy(hook) != NULL;
}

void *nt_resolve_for_caller(const nt_hook *hook, const void *caller)
{
    uint64_t key = nt_hash_pair((uintptr_t)hook, (uintptr_t)caller);
    void *function = nt_index_get(&resolved, key);
    return function ? function : keep(key, resolve(hook, caller));
}

void *nt_resolve_sibling(const void *real, const char *name)
{
    uint64_t key = nt_hash_pair((uintptr_t)real, (uintptr_t)name);
    void *function = nt_index_get(&resolved, key);
    if (function)
        return function;
    struct dl_phdr_info object;
    if (nt_loader_object_at(real, &object))
        function = symbol_in(object.dlpi_name, name);
    return keep(key, function ? function : nt_loader_symbol(RTLD_NEXT, name));
}
