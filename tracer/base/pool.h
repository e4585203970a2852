/* Memory for the small things that every op makes, and that the recorder's thread frees later.
 * From malloc they would be slow, and would split up the holes that freed tensors leave. */
#ifndef NT_POOL_H
#define NT_POOL_H

#include <stddef.h>

/* As malloc, calloc, realloc and free, from any thread. None ever waits: what the pool cannot give
 * comes from malloc. So they accept malloc's blocks too, but free() must never get one of theirs.
 */
void *nt_pool_allocate(size_t bytes);
void *nt_pool_zeroed(size_t bytes);
void *nt_pool_resize(void *block, size_t bytes); /* NULL and malloc's blocks are left to realloc */
void nt_pool_free(void *block);

#endif
