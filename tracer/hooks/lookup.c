/* dlsym may be called before any constructor, and under the loader's lock. So its path needs no
 * set-up, takes no lock and makes no CUDA call. */
#include "tracer/hooks/lookup.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "tracer/base/loader.h"
#include "tracer/hooks/resolve.h"

/* The wrapper that is bound to `real`; or, if all are taken, `real` itself. */
static void *wrap(const nt_hook *hook, void *real)
{
    if (real == hook->exported)
        return real;
    for (int i = 0; i < NT_BINDINGS; i++) {
        if (real == hook->wrappers[i])
            return real;
        void *bound = NULL;
        if (atomic_compare_exchange_strong(&hook->bound[i], &bound, real) || bound == real)
            return hook->wrappers[i];
    }
    return real;
}

static const nt_hook *hook_for_symbol(const char *symbol)
{
    if (!symbol || (strncmp(symbol, "cu", 2) != 0 && strncmp(symbol, "nccl", 4) != 0))
        return NULL;
    for (const nt_hook *const *hook = nt_hooks; *hook; hook++) {
        if (strcmp((*hook)->symbol, symbol) == 0)
            return *hook;
    }
    return NULL;
}

/* The real dlsym is the last call to the loader, so dlerror() is left as it would have been. */
static void *dlsym_of_hooked(void *handle, const char *symbol)
{
    const nt_hook *hook = hook_for_symbol(symbol);
    void *found = nt_real_dlsym()(handle, symbol);

    /* Our export must not pass for a library that is not there. */
    if (found == hook->exported)
        found = nt_real_dlsym()(RTLD_NEXT, symbol);
    return found ? wrap(hook, found) : NULL;
}

/* A library that is running stays loaded, so its handle lasts without a reference of ours. */
static void *library_holding(const void *address)
{
    struct dl_phdr_info object;
    bool is_library = nt_loader_object_at(address, &object) && object.dlpi_name[0];
    void *library = is_library ? nt_loader_loaded(object.dlpi_name) : NULL;
    if (library)
        dlclose(library);
    return library;
}

/* Asked from the caller's own scope, the answer would be our export. That finds the real function
 * by the caller's dependencies, so it is given whenever the library is loaded at all. */
static void *dlsym_by_default(void *handle, const char *symbol)
{
    const nt_hook *hook = hook_for_symbol(symbol);
    int saved_errno = errno;
    bool is_loaded = nt_resolve_is_loaded(hook);
    /* A lookup that must fail is made in the caller, so that the error names that. */
    if (!is_loaded && !nt_loader_symbol(RTLD_NEXT, symbol))
        handle = library_holding(__builtin_return_address(0));
    errno = saved_errno;
    return is_loaded ? nt_real_dlsym()(handle, symbol) : dlsym_of_hooked(handle, symbol);
}

/* Chooses the function that the exported dlsym, in dlsym.S, jumps to. */
nt_dlsym_function *nt_dlsym_route(void *handle, const char *symbol);

nt_dlsym_function *nt_dlsym_route(void *handle, const char *symbol)
{
    if (handle == RTLD_NEXT || !hook_for_symbol(symbol))
        return nt_real_dlsym();
    return handle == RTLD_DEFAULT ? dlsym_by_default : dlsym_of_hooked;
}

static void *ask_driver(const nt_call *call, const char *name, int version, cuuint64_t flags)
{
    /* The older function has no fifth parameter, and ignores the register. */
    void *function = NULL;
    CUresult status =
        ((__typeof__(cuGetProcAddress_v2) *)call->real)(name, &function, version, flags, NULL);
    return status == CUDA_SUCCESS ? function : NULL;
}

/* One name has several signatures, and a later driver may bring more. The driver is the judge:
 * a function is the one we know if it is also the answer for the version that we know. */
static bool is_same_function(const nt_call *call, const nt_hook *hook, const void *found,
                             int version)
{
    cuuint64_t flags = hook->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                        : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    return version == hook->version || found == ask_driver(call, hook->name, hook->version, flags);
}

void nt_lookup_substitute(const nt_call *call, const char *name, void **function, int version,
                          cuuint64_t flags)
{
    if (!name || !function || !*function)
        return;
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    const nt_hook *match = NULL;
    for (const nt_hook *const *row = nt_hooks; *row; row++) {
        const nt_hook *hook = *row;
        if (hook->library != NT_DRIVER || hook->version > version ||
            (hook->per_thread && !per_thread) || strcmp(hook->name, name) != 0)
            continue;
        /* A twin or a newer signature follows its elder in the table, and takes over from it. */
        match = hook;
    }
    if (match && is_same_function(call, match, *function, version))
        *function = wrap(match, *function);
}
