/* The text and JSON reports in memory, for the formats that quote them. */
#ifndef NT_QUOTING_H
#define NT_QUOTING_H

#include "reports/base/json.h"
#include "reports/report.h"

/* Printable lines to free, with no colour. */
char *nt_quote_report(nt_report *report);
char *nt_quote_finding(const nt_report *report, const nt_finding *finding);

/* What `--format json` writes. Delete it. */
cJSON *nt_quote_json(nt_report *report);

/* The first line of such a text, without the program's name. */
nt_phrase nt_quoted_headline(const char *text);

#endif
