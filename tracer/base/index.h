/* A map that loses no key, and so can be read with no lock. Writers must exclude each other.
 * A zeroed index is empty. */
#ifndef NT_INDEX_H
#define NT_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct nt_index_table *_Atomic table;
    _Atomic size_t count;
} nt_index;

/* NULL if the key is not there. */
void *nt_index_get(const nt_index *index, uint64_t key);

/* False if memory ran out. */
bool nt_index_put(nt_index *index, uint64_t key, void *value);

/* Makes every value NULL. */
void nt_index_blank(nt_index *index);

#endif
