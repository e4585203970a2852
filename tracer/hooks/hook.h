/* The table of hooks. A program reaches one by its exported symbol, by dlsym, or by
 * cuGetProcAddress. To add a hook, add a row to one of the .def files. */
#ifndef NT_HOOK_H
#define NT_HOOK_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    NT_DRIVER,
    NT_CUBLAS,
    NT_CUBLAS_LT,
    NT_CUPTI,
    NT_NCCL,
} nt_library;

/* A lookup gets a wrapper that is bound to the very function it found, since a process may hold
 * several copies of a library. A hook has this many such wrappers. */
#define NT_BINDINGS 4

typedef struct {
    const char *symbol;
    const char *name; /* as cuGetProcAddress knows it: with no suffix */
    nt_library library;
    int version;     /* at which cuGetProcAddress first gives this signature */
    bool per_thread; /* stream 0 is the thread's own stream */
    void *exported;
    void *wrappers[NT_BINDINGS];
    void *_Atomic *bound; /* the real function behind each wrapper */
} nt_hook;

/* Ends with NULL. */
extern const nt_hook *const nt_hooks[];

#endif
