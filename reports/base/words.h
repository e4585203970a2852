/* Short texts, passed by value, and making a stranger's text safe to show. */
#ifndef NT_WORDS_H
#define NT_WORDS_H

#include <math.h>
#include <stdarg.h>

#include "kernels/stats.h"
#include "reports/reports.h"

#define NT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* What does not fit is cut off. `nt_say(...).text` lives to the end of the full expression. */
typedef struct {
    char text[1024];
} nt_phrase;

NT_PRINTF(1) nt_phrase nt_say(const char *format, ...);
nt_phrase nt_vsay(const char *format, va_list arguments);

/* Appends to a phrase, after `separator` unless the phrase is empty. */
NT_PRINTF(3) void nt_add(nt_phrase *phrase, const char *separator, const char *format, ...);

nt_phrase nt_say_number(double value);                      /* 212, 0.031, 1.9e4, -Inf */
nt_phrase nt_say_count(uint64_t count);                     /* 8,320 */
nt_phrase nt_say_counted(uint64_t count, const char *noun); /* 1 op, 8,320 ops */
nt_phrase nt_say_kinds(nt_kinds kinds);                     /* NaN and +Inf */

/* NaN, or the Inf of the value's sign. */
static inline nt_kind nt_kind_of(double value)
{
    return isnan(value) ? NT_NAN : value > 0 ? NT_POS_INF : NT_NEG_INF;
}

/* A copy to free, with U+FFFD for each byte that is not valid UTF-8. */
char *nt_valid_utf8(const char *text);

/* Valid UTF-8 in which controls, line breaks and changes of direction are spelled out. */
nt_phrase nt_printable(const char *text);

/* Sets the error and returns false. */
NT_PRINTF(2) bool nt_fail(nt_error *error, const char *format, ...);

bool nt_starts_with(const char *text, const char *prefix);

/* Whether `text`, which may be NULL, matches one of an array of globs. */
#define NT_MATCHES(text, globs) nt_matches(text, globs, sizeof(globs) / sizeof((globs)[0]))
bool nt_matches(const char *text, const char *const *globs, size_t count);

#endif
