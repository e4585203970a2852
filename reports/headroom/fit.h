/* What would overflow or vanish if a run were in a narrower format. */
#ifndef NT_FIT_H
#define NT_FIT_H

#include "reports/headroom/headroom.h"

typedef enum {
    NT_WOULD_OVERFLOW,
    NT_WOULD_LOSE_CONSTANT, /* such as an eps */
    NT_WOULD_FLUSH,         /* every value, in some step */
    NT_WOULD_BE_SUBNORMAL,  /* likewise */
    NT_MISFIT_KIND_COUNT
} nt_misfit_kind;

extern const char *const nt_misfit_names[NT_MISFIT_KIND_COUNT];

typedef struct {
    nt_misfit_kind kind;
    const nt_place *place;
    const nt_span *span; /* the first in which it would */
    double magnitude;    /* then, or of the constant */

    /* Layers repeat a line. Its first misfit counts the others, and they are marked. */
    size_t repeats;
    bool is_repeat;
} nt_misfit;

typedef NT_LIST(nt_misfit) nt_misfits;

/* By kind, then by format, and then in the order in which they would happen. Free `items`. */
nt_misfits nt_find_misfits(const nt_headroom *headroom, nt_format format);

nt_phrase nt_say_misfit(const nt_misfit *misfit);

#endif
