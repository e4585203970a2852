/* Runs the warnings, the headroom and the suppressions, each at its time. */
#include "reports/report.h"
#include "reports/warnings/warnings.h"

nt_review nt_review_new(void)
{
    static const nt_criteria none;
    return (nt_review){.criteria = &none};
}

void nt_report_judge_by(nt_report *report, const nt_criteria *criteria)
{
    report->review.criteria = criteria;
}

void nt_review_before_reading(nt_report *report)
{
    nt_restore_suppressed(&report->review.suppressed, &report->found);
}

static void suppress(nt_report *report)
{
    nt_review *review = &report->review;
    nt_suppress(&review->criteria->suppressions, &report->found, &review->suppressed);
}

void nt_review_after_reading(nt_report *report)
{
    suppress(report);
    for (size_t i = 0; i < report->trace->processes.count; i++)
        nt_forecast(&report->review.forecasts, &report->found, report->trace->processes.items[i],
                    &report->review.criteria->suppressions);
}

/* With the suppressed faults out of sight, what follows them is still worth a warning. */
void nt_review_warn(nt_report *report)
{
    nt_review_after_reading(report);
    for (size_t i = 0; i < report->trace->processes.count; i++)
        nt_warn_of_silent_damage(&report->found, report->trace->processes.items[i]);
}

static void note_idle_limits(nt_report *report)
{
    const nt_limits *limits = &report->review.criteria->limits;
    for (const nt_limit *limit = limits->items; limit < limits->items + limits->count; limit++) {
        if (nt_limit_covers_any(limit, &report->review.headroom))
            continue;
        nt_phrase text =
            nt_say("%s %s checked nothing: %s", nt_limit_options[limit->kind], limit->text,
                   report->review.headroom.sites.count
                       ? "no module has that name; --format headroom lists them"
                       : "the trace holds no ranges");
        NT_APPEND(report->gaps, ((nt_gap){.text = xstrdup(text.text), .hides_faults = true}));
    }
}

void nt_review_finish(nt_report *report)
{
    nt_review *review = &report->review;
    const nt_criteria *criteria = review->criteria;
    suppress(report);
    nt_measure_headroom(&review->headroom, report->trace, &report->found);
    nt_warn_of_saturation(&report->found, &review->headroom);
    nt_enforce_limits(&criteria->limits, &report->found, &review->headroom);
    suppress(report);
    note_idle_limits(report);
    review->spikes = nt_find_spikes(report->trace);
    if (criteria->as_format)
        review->misfits = nt_find_misfits(&review->headroom, criteria->as_format);
}

void nt_review_free(nt_report *report)
{
    nt_review *review = &report->review;
    nt_restore_suppressed(&review->suppressed, &report->found); /* which frees them */
    free(review->suppressed.items);
    free(review->spikes.items);
    free(review->misfits.items);
    nt_forecasts_free(&review->forecasts);
    nt_headroom_free(&review->headroom);
}
