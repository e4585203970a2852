/* The dynamic loader, without our own dlsym hook in the way.
 *
 * The loader has a lock of its own, and calls constructors that reach our hooks while it holds it.
 * So none of these may be called under a lock of ours. None leaves an error for dlerror(), and
 * one that was pending stays so, with some words in front. */
#ifndef NT_LOADER_H
#define NT_LOADER_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

typedef void *nt_dlsym_function(void *handle, const char *name);

nt_dlsym_function *nt_real_dlsym(void);

/* With RTLD_NEXT, searches the libraries after the shim. */
void *nt_loader_symbol(void *handle, const char *name);

/* A library that the program has loaded, in any scope, or NULL. It then stays loaded. */
void *nt_loader_loaded(const char *soname);

/* Loads a library for our own use, keeping its symbols from the program. */
void *nt_loader_private(const char *soname);

/* The executable or library whose memory holds `address`. */
bool nt_loader_object_at(const void *address, struct dl_phdr_info *object);

/* Takes no lock, and so may be called anywhere. */
bool nt_loader_holds(const struct dl_phdr_info *object, const void *address);

/* The first library that `object` was linked against whose soname starts with `prefix`. */
const char *nt_loader_dependency(const struct dl_phdr_info *object, const char *prefix);

/* Writes the object's build id in hex, or nothing if it has none. */
void nt_loader_build_id(const struct dl_phdr_info *object, char *hex, size_t size);

#endif
