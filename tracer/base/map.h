/* A map from 64-bit keys to pointers, and the hash that makes such keys. A zeroed map is empty. */
#ifndef NT_MAP_H
#define NT_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    void *value; /* NULL in a free entry */
} nt_map_entry;

typedef struct {
    nt_map_entry *entries;
    size_t count, capacity;
} nt_map;

#define NT_HASH_FACTOR 0x9e3779b97f4a7c15U

static inline uint64_t nt_hash(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * NT_HASH_FACTOR + 1;
    return hash ^ (hash >> 29);
}

static inline uint64_t nt_hash_pair(uint64_t first, uint64_t second)
{
    return nt_hash(nt_hash(0, first), second);
}

uint64_t nt_hash_text(const char *text);

void *nt_map_get(const nt_map *map, uint64_t key);

/* `value` must not be NULL. False if memory ran out. */
bool nt_map_put(nt_map *map, uint64_t key, void *value);

/* Uses the map as a set. True if the key was added, and so was new. */
bool nt_map_add(nt_map *map, uint64_t key);

/* Returns the value that was removed, if any. */
void *nt_map_remove(nt_map *map, uint64_t key);

/* Empties the map. `release`, unless NULL, is given each value. */
void nt_map_clear(nt_map *map, void (*release)(void *));

#endif
