/* The suppressions file, which docs/suppressions.md describes. */
#ifndef NT_SUPPRESSIONS_H
#define NT_SUPPRESSIONS_H

#include "reports/replay/findings.h"

typedef enum {
    NT_BY_OP,
    NT_BY_MODULE,
    NT_BY_FILE,
    NT_BY_CAUSE,
    NT_TERM_COUNT
} nt_term;

extern const char *const nt_term_names[NT_TERM_COUNT];

/* A line of the file. */
typedef struct {
    const char *path;
    unsigned line;
    char *globs[NT_TERM_COUNT]; /* NULL for a term that is not given */
} nt_suppression;

typedef NT_LIST(nt_suppression) nt_suppressions;

/* In parse.c. Appends the file's entries. `path` must last. */
bool nt_suppressions_read(nt_suppressions *entries, const char *path, nt_error *error);
void nt_suppressions_free(nt_suppressions *entries);

/* In text_file.c. A short text file as UTF-8, with plain spaces, quotes and line ends, to free. */
char *nt_read_typed_text(const char *path, nt_error *error);

/* In match.c. A glob to free, in which only `*` and `?` are special. */
char *nt_glob_of(const char *text, size_t length);

/* Whether the glob names the module, which may be NULL, or one that holds it. */
bool nt_glob_covers_module(const char *glob, const char *module);

/* The first entry that matches, or NULL. */
const nt_suppression *nt_suppression_for(const nt_suppressions *entries, const nt_site *site,
                                         nt_cause cause);

/* An entry that matches this finding and as little else as will stay true when code is edited. */
nt_phrase nt_say_suppression(const nt_finding *finding);

typedef struct {
    nt_finding *finding;
    const nt_suppression *entry;
    size_t place; /* that it had among the findings */
} nt_suppressed_finding;

typedef NT_LIST(nt_suppressed_finding) nt_suppressed;

/* Moves the findings that match out of `findings`, and back. */
void nt_suppress(const nt_suppressions *entries, nt_findings *findings, nt_suppressed *suppressed);
void nt_restore_suppressed(nt_suppressed *suppressed, nt_findings *findings);

size_t nt_suppression_uses(const nt_suppression *entry, const nt_suppressed *suppressed);

#endif
