/* Fields of a record. One that is missing, of the wrong type or out of range reads as empty. */
#ifndef NT_FIELDS_H
#define NT_FIELDS_H

#include <cjson/cJSON.h>
#include <stdbool.h>

#include "kernels/stats.h"
#include "reports/base/containers.h"

typedef NT_LIST(uint64_t) nt_integers;

/* The trace's names for the kinds of non-finite value. */
extern const char *const nt_kind_names[NT_KIND_COUNT];

/* Names are short and mostly differ at once, so a call to strcmp would be most of the work. */
static inline bool nt_is_named(const cJSON *field, const char *name)
{
    for (const char *own = field->string; *own == *name; own++, name++) {
        if (!*own)
            return true;
    }
    return false;
}

/* Where to start a walk by `next`. NULL for a value of another type. */
static inline const cJSON *nt_items_of(const cJSON *list)
{
    return cJSON_IsArray(list) ? list->child : NULL;
}

static inline const cJSON *nt_fields_of(const cJSON *record)
{
    return record && (record->type & cJSON_Object) ? record->child : NULL;
}

const cJSON *nt_field(const cJSON *record, const char *name);
const cJSON *nt_first_item(const cJSON *record, const char *name); /* of a list; then `next` */
bool nt_flag_field(const cJSON *record, const char *name);
const char *nt_text_field(const cJSON *record, const char *name);
char *nt_copy_field(const cJSON *record, const char *name);
uint64_t nt_integer_field(const cJSON *record, const char *name);
nt_integers nt_integers_field(const cJSON *record, const char *name);
double nt_finite_field(const cJSON *record, const char *name);
uint64_t nt_address_field(const cJSON *record, const char *name);

const char *nt_as_text(const cJSON *value); /* NULL if empty */

/* The index of the text among `names`, else 0. Entries may be NULL. */
#define NT_AS_CHOICE(value, names)           nt_as_choice(value, names, NT_COUNT(names))
#define NT_CHOICE_FIELD(record, name, names) NT_AS_CHOICE(nt_field(record, name), names)
int nt_as_choice(const cJSON *value, const char *const *names, size_t count);

/* Integers run from 0 to 2^53, so sums of a few cannot overflow. */
bool nt_is_integer(const cJSON *value);
uint64_t nt_as_integer(const cJSON *value);
double nt_as_finite(const cJSON *value);
nt_kinds nt_as_kinds(const cJSON *list);

/* A number, or one of the strings that stand for NaN and the infinities. */
bool nt_as_number(const cJSON *value, double *number);

#endif
