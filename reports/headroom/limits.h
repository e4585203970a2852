/* Findings of values that are still finite: the user's limits, and saturation in fp8. */
#ifndef NT_LIMITS_H
#define NT_LIMITS_H

#include "reports/headroom/headroom.h"

typedef enum {
    NT_MIN_HEADROOM,
    NT_MAX_ABS,
    NT_LIMIT_KIND_COUNT
} nt_limit_kind;

extern const char *const nt_limit_options[NT_LIMIT_KIND_COUNT];

typedef struct {
    nt_limit_kind kind;
    const char *text; /* as it was typed */
    char *modules;    /* a glob, or NULL for every site */
    double value;
} nt_limit;

typedef NT_LIST(nt_limit) nt_limits;

/* Adds a fault for each site that passed a limit, after the faults that there are. */
void nt_enforce_limits(const nt_limits *limits, nt_findings *findings, nt_headroom *headroom);

bool nt_limit_covers_any(const nt_limit *limit, const nt_headroom *headroom);

/* In saturation.c. */
void nt_warn_of_saturation(nt_findings *findings, nt_headroom *headroom);

#endif
