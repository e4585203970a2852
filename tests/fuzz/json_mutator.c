/* Changes values in JSON Lines and keeps them well-formed. Changes to bytes alone would seldom
 * get past the parser to what replays the records. */
#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "reports/base/containers.h"
#include "tests/fuzz/rig.h"

#define MOST_CHANGES 12

typedef struct {
    cJSON *parent, *value;
} place;

typedef NT_LIST(place) places;

static unsigned state;

static size_t any_below(size_t bound)
{
    return (size_t)rand_r(&state) % bound;
}

static void list_places(cJSON *parent, places *all)
{
    for (cJSON *value = parent->child; value; value = value->next) {
        NT_APPEND(*all, ((place){parent, value}));
        list_places(value, all);
    }
}

static cJSON *odd_value(const cJSON *usual)
{
    static const char *const values[] = {
        "0",
        "-1",
        "1e308",
        "-1e308",
        "1e-320",
        "9007199254740992",
        "4294967296",
        "65504",
        "true",
        "null",
        "[]",
        "{}",
        "\"\"",
        "\"nan\"",
        "\"+inf\"",
        "\"-inf\"",
        "\"\\u001b[2J\\n<\\\"%n\"",
    };
    if (cJSON_IsNumber(usual) && any_below(2))
        return cJSON_CreateNumber(usual->valuedouble + (double)any_below(5) - 2);
    return cJSON_Parse(values[any_below(NT_COUNT(values))]);
}

/* A value from elsewhere, under the same name if one is soon found. */
static const cJSON *relative_of(const cJSON *value, const places *all)
{
    const cJSON *other = value;
    for (int tries = 0; tries < 200; tries++) {
        other = all->items[any_below(all->count)].value;
        if (other != value && value->string && other->string &&
            strcmp(value->string, other->string) == 0)
            break;
    }
    return other;
}

static void replace(place at, cJSON *with)
{
    if (at.value->string)
        cJSON_ReplaceItemInObjectCaseSensitive(at.parent, at.value->string, with);
    else
        cJSON_ReplaceItemViaPointer(at.parent, at.value, with);
}

static void add_beside(place at, const cJSON *other)
{
    if (cJSON_IsObject(at.parent))
        cJSON_AddItemToObject(at.parent, other->string ? other->string : "extra",
                              cJSON_Duplicate(other, true));
    else
        cJSON_AddItemToArray(at.parent, cJSON_Duplicate(at.value, true));
}

static void change_one_value(cJSON *record, const places *all)
{
    places own = {0};
    list_places(record, &own);
    if (!own.count)
        return;
    place at = own.items[any_below(own.count)];
    free(own.items);
    switch (any_below(4)) {
    case 0:
        cJSON_Delete(cJSON_DetachItemViaPointer(at.parent, at.value));
        break;
    case 1:
        replace(at, odd_value(at.value));
        break;
    case 2:
        replace(at, cJSON_Duplicate(relative_of(at.value, all), true));
        break;
    default:
        add_beside(at, all->items[any_below(all->count)].value);
    }
}

/* The line that holds this byte, or NULL. */
static cJSON *parse_around(const uint8_t *data, size_t size, size_t at, size_t *start, size_t *end)
{
    const uint8_t *before = memrchr(data, '\n', at);
    const uint8_t *after = memchr(data + at, '\n', size - at);
    *start = before ? (size_t)(before - data) + 1 : 0;
    *end = after ? (size_t)(after - data) : size;
    return cJSON_ParseWithLength((const char *)data + *start, *end - *start);
}

static char *changed_line(cJSON *record, const uint8_t *data, size_t size)
{
    size_t start, end;
    cJSON *donors = cJSON_CreateArray();
    cJSON_AddItemToArray(donors, cJSON_Duplicate(record, true));
    for (int i = 0; i < 4; i++)
        cJSON_AddItemToArray(donors, parse_around(data, size, any_below(size), &start, &end));
    places all = {0};
    list_places(donors, &all);
    change_one_value(record, &all);
    free(all.items);
    cJSON_Delete(donors);
    return cJSON_PrintUnformatted(record);
}

static size_t change_one_line(uint8_t *data, size_t size, size_t most)
{
    size_t start, end;
    cJSON *record = parse_around(data, size, any_below(size), &start, &end);
    if (!record)
        return size;

    char *line = changed_line(record, data, size);
    size_t length = strlen(line);
    if (size - (end - start) + length <= most) {
        memmove(data + start + length, data + end, size - end);
        memcpy(data + start, line, length); /* NOLINT(bugprone-not-null-terminated-result) */
        size += length - (end - start);
    }
    cJSON_free(line);
    cJSON_Delete(record);
    return size;
}

/* A run of the target is slow, so each gets several changes. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    state = seed;
    if (!size || !any_below(8))
        return LLVMFuzzerMutate(data, size, most);
    for (size_t changes = 1 + any_below(MOST_CHANGES); changes > 0; changes--)
        size = change_one_line(data, size, most);
    return size;
}
