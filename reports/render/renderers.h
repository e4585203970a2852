/* The renderers, and what they share. */
#ifndef NT_RENDERERS_H
#define NT_RENDERERS_H

#include "reports/render/page.h"
#include "reports/render/phrases.h"

void nt_render_text(nt_report *report, FILE *out);
void nt_render_json(nt_report *report, FILE *out);
void nt_render_html(nt_report *report, FILE *out);
void nt_render_junit(nt_report *report, FILE *out);
void nt_render_markdown(nt_report *report, FILE *out);
void nt_render_github(nt_report *report, FILE *out);

/* In finding.c. */
void nt_print_verdict(const nt_page *page, nt_verdict verdict);
void nt_print_headline(const nt_page *page, const nt_report *report, const nt_finding *finding);
void nt_print_place(const nt_page *page, const nt_finding *finding); /* in one line at most */
void nt_print_evidence(const nt_page *page, const nt_finding *finding);
void nt_print_aftermath(const nt_page *page, const nt_finding *finding);

/* In reproducer.c. */
void nt_print_reproducer(const nt_page *page, const nt_report *report);
void nt_put_reproducer(cJSON *json, const nt_report *report);

/* In operands.c: a table of what the op read and wrote. `culprit`, which may be NULL, is never
 * left out; with `limit`, its format's end is shown. */
typedef struct {
    int indent;
    const nt_operand *culprit;
    bool limit, mark_births;
} nt_operand_table;

void nt_print_operands(const nt_page *page, const nt_op *op, nt_operand_table table);

#endif
