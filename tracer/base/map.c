/* Open addressing with linear probing. The shim is loaded into other people's processes, so it
 * brings no container library with it. */
#include "tracer/base/map.h"

#include <stdlib.h>
#include <string.h>

uint64_t nt_hash_text(const char *text)
{
    size_t left = strlen(text);
    uint64_t hash = nt_hash(0, left), word;
    for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = nt_hash(nt_hash(hash, word), 0);
    }
    for (word = 0; *text; text++)
        word = word << 8 | (unsigned char)*text;
    return nt_hash(hash, word);
}

static size_t home_of(const nt_map *map, uint64_t key)
{
    return nt_hash(0, key) & (map->capacity - 1);
}

/* The key's entry, or the free one where it belongs. */
static nt_map_entry *probe(const nt_map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static bool grow(nt_map *map)
{
    nt_map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value)
            *probe(&larger, map->entries[i].key) = map->entries[i];
    }
    free(map->entries);
    *map = larger;
    return true;
}

void *nt_map_get(const nt_map *map, uint64_t key)
{
    return map->count ? probe(map, key)->value : NULL;
}

bool nt_map_put(nt_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    nt_map_entry *entry = probe(map, key);
    map->count += !entry->value;
    *entry = (nt_map_entry){key, value};
    return true;
}

bool nt_map_add(nt_map *map, uint64_t key)
{
    static char present;
    return !nt_map_get(map, key) && nt_map_put(map, key, &present);
}

void *nt_map_remove(nt_map *map, uint64_t key)
{
    void *value = nt_map_get(map, key);
    if (!value)
        return NULL;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(probe(map, key) - map->entries);

    /* Move back each later entry that the hole would cut off from its home. */
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        size_t from_home = (at - home_of(map, map->entries[at].key)) & mask;
        if (from_home >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

void nt_map_clear(nt_map *map, void (*release)(void *))
{
    for (size_t i = 0; release && i < map->capacity; i++) {
        if (map->entries[i].value)
            release(map->entries[i].value);
    }
    free(map->entries);
    *map = (nt_map){0};
}
