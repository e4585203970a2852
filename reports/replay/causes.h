/* Why an origin's value was not finite, and what to do about it. */
#ifndef NT_CAUSES_H
#define NT_CAUSES_H

#include "reports/base/words.h"
#include "reports/causes/growth.h"
#include "reports/replay/lineage.h"

typedef enum {
    NT_UNKNOWN_CAUSE,
    NT_OVERFLOW,
    NT_CAST_OVERFLOW,
    NT_DIVIDE_BY_ZERO,
    NT_INVALID,
    NT_BAD_INPUT,
    NT_UNINITIALIZED,
    NT_UNDERFLOW,
    NT_PRECISION_LOSS,
    NT_DTYPE_MISMATCH,
    NT_CAUSE_COUNT
} nt_cause;

extern const char *const nt_cause_names[NT_CAUSE_COUNT];

typedef struct {
    nt_cause cause;
    nt_phrase deed; /* follows the op's name: "overflowed fp16" */
    nt_phrase evidence, remedy;
    nt_phrase doubt;  /* why this may not be the origin; empty if it is certain */
    nt_layers layers; /* the same op in the layers before, for an overflow */
} nt_diagnosis;

nt_diagnosis nt_diagnose(const nt_origin *origin);

static inline bool nt_cause_is_overflow(nt_cause cause)
{
    return cause == NT_OVERFLOW || cause == NT_CAST_OVERFLOW;
}

#endif
