#include "tracer/sources/code.h"

#include <stdlib.h>

#include "tracer/base/array.h"
#include "tracer/base/map.h"
#include "tracer/core/lock.h"
#include "tracer/sources/image.h"

typedef struct {
    const void *image;
    void *copy; /* of an image that the program may free */
    NT_ARRAY(const void *) handles;
    nt_map pointers; /* by a kernel's name */
} code;

static nt_map by_handle;

/* Needs the lock. A handle may be one that an older piece of code had. */
static void enter(const void *handle, code *loaded)
{
    bool is_listed = nt_map_remove(&by_handle, (uintptr_t)handle) == loaded;
    if (loaded && (is_listed || nt_array_push(&loaded->handles, handle)))
        nt_map_put(&by_handle, (uintptr_t)handle, loaded);
}

void nt_code_loaded(const void *handle, const void *image)
{
    image = image ? nt_image_unwrap(image) : NULL;
    bool lasts = image && nt_image_is_constant(image);
    void *copy = image && !lasts ? nt_image_copy(image) : NULL;
    code *loaded = lasts || copy ? malloc(sizeof *loaded) : NULL;
    if (loaded)
        *loaded = (code){.image = lasts ? image : copy, .copy = copy};
    else
        free(copy);
    nt_lock();
    enter(handle, loaded);
    nt_unlock();
}

void nt_code_found(const void *handle, const void *in)
{
    nt_lock();
    enter(handle, nt_map_get(&by_handle, (uintptr_t)in));
    nt_unlock();
}

void nt_code_unloading(const void *handle)
{
    nt_lock();
    code *unloaded = nt_map_get(&by_handle, (uintptr_t)handle);
    if (unloaded) {
        nt_array_each(each, &unloaded->handles) {
            if (nt_map_get(&by_handle, (uintptr_t)*each) == unloaded)
                nt_map_remove(&by_handle, (uintptr_t)*each);
        }
        nt_map_clear(&unloaded->pointers, free);
        free(unloaded->handles.items);
        free(unloaded->copy);
        free(unloaded);
    }
    nt_unlock();
}

static nt_ptx_pointers *read_pointers(const code *loaded, const char *name)
{
    nt_ptx_pointers *pointers = calloc(1, sizeof *pointers);
    /* A module may outlive the library that held its image. */
    bool is_there = loaded->copy || nt_image_is_constant(loaded->image);
    char *text = pointers && is_there ? nt_image_ptx(loaded->image) : NULL;
    if (text)
        nt_ptx_read_pointers(text, name, pointers);
    free(text);
    return pointers;
}

/* The code stays loaded meanwhile, since the program is launching it. */
const nt_ptx_pointers *nt_code_pointers(const void *handle, const char *name)
{
    nt_lock();
    code *loaded = nt_map_get(&by_handle, (uintptr_t)handle);
    const nt_ptx_pointers *known = loaded ? nt_map_get(&loaded->pointers, (uintptr_t)name) : NULL;
    nt_unlock();
    if (known || !loaded)
        return known;

    nt_ptx_pointers *pointers = read_pointers(loaded, name);
    nt_lock();
    known = nt_map_get(&loaded->pointers, (uintptr_t)name);
    if (!known && pointers && nt_map_put(&loaded->pointers, (uintptr_t)name, pointers))
        known = pointers;
    nt_unlock();
    if (known != pointers)
        free(pointers);
    return known;
}
