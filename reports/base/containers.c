/* Growing lists, and ordered maps on libiberty's splay trees. */
#include "reports/base/containers.h"

#include <libiberty/splay-tree.h>
#include <stdbool.h>

_Static_assert(sizeof(splay_tree_key) >= sizeof(uint64_t), "ids must fit the tree's keys");

/* A list's capacity is its count rounded up to a power of two, so it need not be stored. */
void *nt_make_room(void *items, size_t count, size_t item_size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? xrealloc(items, (count ? 2 * count : 1) * item_size) : items;
}

void nt_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

static int compare_keys(splay_tree_key a, splay_tree_key b)
{
    return NT_ORDER(a, b);
}

void *nt_map_get(const nt_map *map, uint64_t key)
{
    splay_tree_node node = map->tree ? splay_tree_lookup(map->tree, key) : NULL;
    return node ? (void *)node->value : NULL;
}

void nt_map_put(nt_map *map, uint64_t key, void *value)
{
    if (!map->tree)
        map->tree = splay_tree_new(compare_keys, NULL, NULL);
    splay_tree_insert(map->tree, key, (splay_tree_value)value);
}

void nt_map_remove(nt_map *map, uint64_t key)
{
    if (map->tree)
        splay_tree_remove(map->tree, key);
}

void *nt_map_next(const nt_map *map, uint64_t *key)
{
    splay_tree_node node = map->tree ? splay_tree_successor(map->tree, *key) : NULL;
    if (!node)
        return NULL;
    *key = node->key;
    return (void *)node->value;
}

void nt_map_clear(nt_map *map, void (*release)(void *value))
{
    void *value;
    for (uint64_t key = 0; release && (value = nt_map_next(map, &key));)
        release(value);
    if (map->tree)
        splay_tree_delete(map->tree);
    map->tree = NULL;
}

/* FNV-1a, never 0. */
uint64_t nt_hash(uint64_t hash, const void *bytes, size_t size)
{
    hash ^= 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash ? hash : 1;
}

uint64_t nt_hash_text(uint64_t hash, const char *text)
{
    return text ? nt_hash(hash, text, strlen(text) + 1) : hash;
}
