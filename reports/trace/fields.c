/* Fields of a record. One that is missing, of the wrong type or out of range reads as empty. */
#include "reports/trace/fields.h"

#include <math.h>

const char *const nt_kind_names[NT_KIND_COUNT] = {
    [NT_NAN] = "nan", [NT_POS_INF] = "+inf", [NT_NEG_INF] = "-inf"};

const cJSON *nt_field(const cJSON *record, const char *name)
{
    const cJSON *item = nt_fields_of(record);
    while (item && !nt_is_named(item, name))
        item = item->next;
    return item;
}

const cJSON *nt_first_item(const cJSON *record, const char *name)
{
    return nt_items_of(nt_field(record, name));
}

bool nt_flag_field(const cJSON *record, const char *name)
{
    const cJSON *flag = nt_field(record, name);
    return flag && cJSON_IsTrue(flag);
}

const char *nt_text_field(const cJSON *record, const char *name)
{
    return nt_as_text(nt_field(record, name));
}

char *nt_copy_field(const cJSON *record, const char *name)
{
    const char *text = nt_text_field(record, name);
    return text ? xstrdup(text) : NULL;
}

uint64_t nt_integer_field(const cJSON *record, const char *name)
{
    return nt_as_integer(nt_field(record, name));
}

nt_integers nt_integers_field(const cJSON *record, const char *name)
{
    nt_integers integers = {0};
    for (const cJSON *item = nt_first_item(record, name); item; item = item->next)
        NT_APPEND(integers, nt_as_integer(item));
    return integers;
}

double nt_finite_field(const cJSON *record, const char *name)
{
    return nt_as_finite(nt_field(record, name));
}

uint64_t nt_address_field(const cJSON *record, const char *name)
{
    const char *text = nt_text_field(record, name);
    return text ? strtoull(text, NULL, 16) : 0;
}

const char *nt_as_text(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value);
    return text && *text ? text : NULL;
}

int nt_as_choice(const cJSON *value, const char *const *names, size_t count)
{
    const char *text = nt_as_text(value);
    for (size_t i = 0; text && i < count; i++) {
        if (names[i] && strcmp(names[i], text) == 0)
            return (int)i;
    }
    return 0;
}

bool nt_is_integer(const cJSON *value)
{
    return value && cJSON_IsNumber(value) && value->valuedouble >= 0 &&
           value->valuedouble <= 0x1p53;
}

uint64_t nt_as_integer(const cJSON *value)
{
    return nt_is_integer(value) ? (uint64_t)value->valuedouble : 0;
}

double nt_as_finite(const cJSON *value)
{
    return cJSON_IsNumber(value) && isfinite(value->valuedouble) ? value->valuedouble : 0;
}

static int kind_named(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value);
    for (int kind = 0; text && kind < NT_KIND_COUNT; kind++) {
        if (strcmp(text, nt_kind_names[kind]) == 0)
            return kind;
    }
    return -1;
}

nt_kinds nt_as_kinds(const cJSON *list)
{
    nt_kinds kinds = 0;
    for (const cJSON *item = nt_items_of(list); item; item = item->next) {
        int kind = kind_named(item);
        if (kind >= 0)
            kinds |= 1U << kind;
    }
    return kinds;
}

bool nt_as_number(const cJSON *value, double *number)
{
    static const double values[] = {
        [NT_NAN] = NAN, [NT_POS_INF] = INFINITY, [NT_NEG_INF] = -INFINITY};
    int kind = kind_named(value);
    if (kind < 0 && !cJSON_IsNumber(value))
        return false;
    *number = kind < 0 ? value->valuedouble : values[kind];
    return true;
}
