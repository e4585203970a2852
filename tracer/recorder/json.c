#include "tracer/recorder/json.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/bundled.h"
#include "tracer/base/clock.h"
#include "tracer/base/loader.h"
#include "tracer/core/lock.h"

#define FUNCTIONS(X)                                                                               \
    X(AddItemToArray)                                                                              \
    X(AddItemToObjectCS)                                                                           \
    X(CreateArray)                                                                                 \
    X(CreateObject)                                                                                \
    X(CreateRaw)                                                                                   \
    X(CreateString)                                                                                \
    X(CreateTrue)                                                                                  \
    X(Delete)                                                                                      \
    X(PrintUnformatted)                                                                            \
    X(free)

#define POINTER(name) __typeof__(cJSON_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
typedef struct {
    FUNCTIONS(POINTER)
} functions;

static functions cjson;

bool nt_json_load(void)
{
    void *library = nt_loader_private(NT_CJSON_LIBRARY);
    if (!library)
        return false;
    functions found;
    bool complete = true;
#define LOOK_UP(name)                                                                              \
    found.name = (__typeof__(found.name))nt_loader_symbol(library, "cJSON_" #name);                \
    complete &= found.name != NULL;
    FUNCTIONS(LOOK_UP)

    nt_lock();
    if (complete && !cjson.Delete)
        cjson = found;
    nt_unlock();
    return complete;
}

nt_json *nt_json_object(void)
{
    return cjson.CreateObject();
}

nt_json *nt_json_array(void)
{
    return cjson.CreateArray();
}

nt_json *nt_json_record(const char *type)
{
    nt_json *record = nt_json_object();
    nt_json_put_text(record, "type", type);
    return record;
}

/* Numbers are given to cJSON as text, since it would round large integers. */
nt_json *nt_json_integer(int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return cjson.CreateRaw(digits);
}

nt_json *nt_json_count(uint64_t value)
{
    return nt_json_integer(value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

nt_json *nt_json_number(double value)
{
    return nt_json_rounded(value, 17);
}

nt_json *nt_json_rounded(double value, int precision)
{
    if (isnan(value))
        return nt_json_text("nan");
    if (isinf(value))
        return nt_json_text(value > 0 ? "+inf" : "-inf");
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    return cjson.CreateRaw(digits);
}

nt_json *nt_json_time_now(void)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.3f", nt_seconds(CLOCK_REALTIME));
    return cjson.CreateRaw(digits);
}

/* The length of the UTF-8 character at `at`, or 0 if there is none. */
static unsigned character_length(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80)
        return 1;
    unsigned length = __builtin_clz(~((unsigned)*at << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t code = *at & (0x7FU >> length);
    for (unsigned i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

nt_json *nt_json_text(const char *text)
{
    nt_json *string = cjson.CreateString(text);
    for (char *at = string ? string->valuestring : NULL; at && *at;) {
        unsigned length = character_length((unsigned char *)at);
        if (length)
            at += length;
        else
            *at++ = '?';
    }
    return string;
}

void nt_json_put(nt_json *object, const char *key, nt_json *value)
{
    if (!cjson.AddItemToObjectCS(object, key, value))
        cjson.Delete(value);
}

void nt_json_append(nt_json *array, nt_json *value)
{
    if (!cjson.AddItemToArray(array, value))
        cjson.Delete(value);
}

void nt_json_put_count(nt_json *object, const char *key, uint64_t value)
{
    if (value)
        nt_json_put(object, key, nt_json_count(value));
}

void nt_json_put_number(nt_json *object, const char *key, double value)
{
    if (value != 0)
        nt_json_put(object, key, nt_json_number(value));
}

void nt_json_put_flag(nt_json *object, const char *key, bool value)
{
    if (value)
        nt_json_put(object, key, cjson.CreateTrue());
}

void nt_json_put_text(nt_json *object, const char *key, const char *text)
{
    if (text && text[0])
        nt_json_put(object, key, nt_json_text(text));
}

void nt_json_put_unless_empty(nt_json *object, const char *key, nt_json *list_or_object)
{
    if (list_or_object && list_or_object->child)
        nt_json_put(object, key, list_or_object);
    else
        cjson.Delete(list_or_object);
}

void nt_json_print(nt_json *value, void (*take)(const char *line, void *taker), void *taker)
{
    char *line = cjson.PrintUnformatted(value);
    cjson.Delete(value);
    if (line)
        take(line, taker);
    cjson.free(line);
}
