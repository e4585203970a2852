#include "tracer/base/index.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "tracer/base/map.h"

#define FIRST_CAPACITY 64

/* The key is written once, before `taken`. */
typedef struct {
    atomic_bool taken;
    uint64_t key;
    void *_Atomic value;
} entry;

typedef struct nt_index_table {
    struct nt_index_table *smaller; /* never freed, since a reader may still be in it */
    size_t capacity;
    entry entries[];
} table;

/* The key's entry; else NULL, and `vacancy` is where it belongs. */
static entry *probe(table *in, uint64_t key, entry **vacancy)
{
    for (size_t at = nt_hash(0, key);; at++) {
        entry *next = &in->entries[at & (in->capacity - 1)];
        if (!next->taken) {
            *vacancy = next;
            return NULL;
        }
        if (next->key == key)
            return next;
    }
}

/* True if the key was new. */
static bool enter(table *in, uint64_t key, void *value)
{
    entry *vacancy = NULL;
    entry *found = probe(in, key, &vacancy);
    if (found) {
        found->value = value;
        return false;
    }
    vacancy->key = key;
    vacancy->value = value;
    vacancy->taken = true;
    return true;
}

static table *grown(table *old)
{
    size_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    table *larger = calloc(1, sizeof *larger + capacity * sizeof(entry));
    if (!larger)
        return NULL;
    larger->smaller = old;
    larger->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++) {
        if (old->entries[i].taken)
            enter(larger, old->entries[i].key, old->entries[i].value);
    }
    return larger;
}

void *nt_index_get(const nt_index *index, uint64_t key)
{
    table *current = index->table;
    entry *vacancy;
    entry *found = current ? probe(current, key, &vacancy) : NULL;
    return found ? found->value : NULL;
}

bool nt_index_put(nt_index *index, uint64_t key, void *value)
{
    table *current = index->table;
    if (!current || 2 * index->count >= current->capacity) {
        if (!(current = grown(current)))
            return false;
        index->table = current;
    }
    index->count += enter(current, key, value);
    return true;
}

void nt_index_blank(nt_index *index)
{
    table *current = index->table;
    for (size_t i = 0; current && i < current->capacity; i++)
        atomic_store_explicit(&current->entries[i].value, NULL, memory_order_release);
}
