/* What a report says beyond the faults that replay finds, and what the user's criteria make of
 * those. */
#ifndef NT_REVIEW_H
#define NT_REVIEW_H

#include "reports/criteria.h"
#include "reports/headroom/fit.h"
#include "reports/headroom/forecast.h"
#include "reports/headroom/limits.h"
#include "reports/headroom/spikes.h"
#include "reports/suppress/suppressions.h"

struct nt_criteria {
    nt_suppressions suppressions;
    nt_limits limits;
    nt_format as_format; /* or NT_NO_FORMAT */
};

typedef struct {
    const nt_criteria *criteria; /* never NULL */
    nt_suppressed suppressed;
    nt_forecasts forecasts;

    /* Once the trace has ended. */
    nt_headroom headroom;
    nt_spikes spikes;
    nt_misfits misfits;
} nt_review;

nt_review nt_review_new(void);
void nt_review_free(nt_report *report); /* before its findings */

/* Replay must see the suppressed findings, so that it puts their symptoms down to them. These go
 * around each reading of the trace. */
void nt_review_before_reading(nt_report *report);
void nt_review_after_reading(nt_report *report);

/* Once all symptoms are known, and before the notes are made. */
void nt_review_warn(nt_report *report);

/* Last of all. */
void nt_review_finish(nt_report *report);

#endif
