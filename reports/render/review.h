/* The parts of a report that come from its review: headroom, forecasts, spikes, suppressions. */
#ifndef NT_RENDER_REVIEW_H
#define NT_RENDER_REVIEW_H

#include <cjson/cJSON.h>

#include "reports/render/page.h"
#include "reports/report.h"

/* In review_text.c. The first is short enough for the last word of `run`. */
void nt_print_remarks(const nt_page *page, const nt_report *report);
void nt_print_ranges(const nt_page *page, const nt_report *report);

/* The warning that fed a fault. Empty if there is none. */
nt_phrase nt_say_fed_by(const nt_finding *fault);

/* In review_json.c. */
void nt_put_review(cJSON *json, const nt_report *report);
void nt_put_review_of_finding(cJSON *json, const nt_finding *finding);

/* In review_lists.c: formats of `nantrace report`. */
void nt_render_headroom(nt_report *report, FILE *out);
void nt_render_suppressions(nt_report *report, FILE *out);

#endif
