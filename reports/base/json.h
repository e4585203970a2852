/* Adding fields to cJSON objects, so that what is written is always valid JSON. */
#ifndef NT_REPORTS_JSON_H
#define NT_REPORTS_JSON_H

#include <cjson/cJSON.h>
#include <stdlib.h>

#include "reports/base/words.h"

/* NULL becomes null. */
static inline cJSON *nt_json_text(const char *text)
{
    if (!text)
        return cJSON_CreateNull();
    char *valid = nt_valid_utf8(text);
    cJSON *value = cJSON_CreateString(valid);
    free(valid);
    return value;
}

static inline void nt_put_text(cJSON *object, const char *name, const char *text)
{
    cJSON_AddItemToObject(object, name, nt_json_text(text));
}

static inline void nt_put_integer(cJSON *object, const char *name, uint64_t integer)
{
    cJSON_AddNumberToObject(object, name, (double)integer);
}

/* Writes the value and a newline, and deletes it. */
static inline void nt_write_json(cJSON *value, bool indented, FILE *out)
{
    char *text = indented ? cJSON_Print(value) : cJSON_PrintUnformatted(value);
    if (!text) {
        fputs("nantrace: out of memory\n", stderr);
        exit(2);
    }
    fprintf(out, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(value);
}

#endif
