/* The figures that the HTML report's script draws. docs/html.md describes them. */
#ifndef NT_HTML_DATA_H
#define NT_HTML_DATA_H

#include "reports/base/json.h"
#include "reports/report.h"

/* Names and sites repeat, so each is listed once and cited by its index. */
typedef struct {
    nt_report *report;
    nt_process *process;     /* the one that is shown in detail; NULL if there is none */
    const nt_origin *origin; /* of the first finding; may be NULL */

    cJSON *texts, *sites;
    nt_map text_indices, site_indices; /* each holds the index + 1 */
    size_t text_count, site_count;
} nt_html_data;

/* In tables.c. Each gives a new number; a NULL text gives null. */
cJSON *nt_cite_text(nt_html_data *data, const char *text);
cJSON *nt_cite_site(nt_html_data *data, const nt_site *site);

cJSON *nt_html_findings(nt_html_data *data);
cJSON *nt_html_ranges(nt_html_data *data);
cJSON *nt_html_training(const nt_process *process);
cJSON *nt_html_ranks(nt_html_data *data);
cJSON *nt_html_steps(nt_html_data *data);

/* In ranges.c: the index of the series that holds this output, or -1. */
int64_t nt_series_of(const nt_site *site, const nt_process *process, const nt_operand *output);

/* In ranges.c: widens `range`, whose magnitude starts at -1, by `other`, which may be NULL. */
void nt_widen_range(nt_range *range, const nt_range *other);

/* In ranges.c: {"magnitudes": [...], "kinds": "0030"}, with a digit for each range's kinds. */
cJSON *nt_html_row(const nt_range *ranges, size_t count);

/* In source.c: {"place", "first", "line", "lines"}, with the lines around the frame's if its file
 * is unchanged. */
cJSON *nt_html_source(const nt_frame *frame, unsigned context);

static inline void nt_push(cJSON *list, cJSON *item)
{
    cJSON_AddItemToArray(list, item);
}

static inline void nt_push_number(cJSON *list, double number)
{
    nt_push(list, cJSON_CreateNumber(number));
}

static inline cJSON *nt_push_list(cJSON *list)
{
    cJSON *item = cJSON_CreateArray();
    nt_push(list, item);
    return item;
}

static inline cJSON *nt_push_object(cJSON *list)
{
    cJSON *item = cJSON_CreateObject();
    nt_push(list, item);
    return item;
}

#endif
