/* Growing lists and ordered maps. Both are valid when zeroed. */
#ifndef NT_CONTAINERS_H
#define NT_CONTAINERS_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it against glibc */
#include <libiberty/libiberty.h>

/* Where <obstack.h> gets its memory. */
#define obstack_chunk_alloc xmalloc
#define obstack_chunk_free  free

#define NT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define NT_LIST(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }

#define NT_APPEND(list, item)                                                                      \
    ((list).items = nt_make_room((list).items, (list).count, sizeof(__typeof__(*(list).items))),   \
     (list).items[(list).count++] = (item))

#define NT_SORT(list, compare)                                                                     \
    nt_sort((list).items, (list).count, sizeof(__typeof__(*(list).items)), compare)

/* -1, 0 or 1, for comparison functions. */
#define NT_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *nt_make_room(void *items, size_t count, size_t item_size);
void nt_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));

/* From keys above 0 to pointers that are not NULL. */
typedef struct {
    struct splay_tree_s *tree;
} nt_map;

void *nt_map_get(const nt_map *map, uint64_t key);
void nt_map_put(nt_map *map, uint64_t key, void *value);
void nt_map_remove(nt_map *map, uint64_t key);

/* The value of the least key above `*key`, which becomes that key; NULL at the end. Start at 0. */
void *nt_map_next(const nt_map *map, uint64_t *key);

/* `release` may be NULL. */
void nt_map_clear(nt_map *map, void (*release)(void *value));

/* Folds bytes into a key for a map. Start with 0. */
uint64_t nt_hash(uint64_t hash, const void *bytes, size_t size);
uint64_t nt_hash_text(uint64_t hash, const char *text);

#endif
