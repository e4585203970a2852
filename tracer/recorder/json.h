/* Builds JSON with cJSON, which is loaded privately so that it cannot clash with a copy in the
 * program. Everything here accepts the NULL that a lack of memory gives. Keys must last. */
#ifndef NT_JSON_H
#define NT_JSON_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cJSON nt_json;

bool nt_json_load(void);

nt_json *nt_json_object(void);
nt_json *nt_json_array(void);
nt_json *nt_json_record(const char *type);
nt_json *nt_json_integer(int64_t value);
nt_json *nt_json_count(uint64_t value);
nt_json *nt_json_number(double value);
nt_json *nt_json_rounded(double value, int precision); /* in significant digits */
nt_json *nt_json_time_now(void);

/* Bytes that are not UTF-8 become '?'. */
nt_json *nt_json_text(const char *text);

void nt_json_put(nt_json *object, const char *key, nt_json *value);
void nt_json_append(nt_json *array, nt_json *value);

/* These leave out a value that is 0, false, NULL or empty. */
void nt_json_put_count(nt_json *object, const char *key, uint64_t value);
void nt_json_put_number(nt_json *object, const char *key, double value);
void nt_json_put_flag(nt_json *object, const char *key, bool value);
void nt_json_put_text(nt_json *object, const char *key, const char *text);
void nt_json_put_unless_empty(nt_json *object, const char *key, nt_json *list_or_object);

/* Frees `value`, and hands its text, on one line, to `take`. */
void nt_json_print(nt_json *value, void (*take)(const char *line, void *taker), void *taker);

#endif
