/* The formats `headroom`, a table of every module and site, and `suppressions`. */
#include "reports/render/phrases.h"
#include "reports/render/review.h"

#define ROW "%6s  %-7s  %9s  %9s  %7s  %s"

static void print_heading(const nt_page *page, const char *subject)
{
    nt_print(page, NT_BOLD, ROW, "bits", "format", "greatest", "subnormal", "flushed", subject);
    nt_end_line(page);
}

static void print_row(const nt_page *page, const nt_place *place, const double *shares,
                      const char *subject)
{
    nt_print(page, NT_PLAIN, ROW, isinf(place->bits) ? "-" : nt_say("%.1f", place->bits).text,
             nt_format_name(place->series->format), nt_say_number(place->magnitude).text,
             nt_say_percent(shares[NT_SUBNORMAL]).text, nt_say_percent(shares[NT_FLUSHED]).text,
             subject);
    if (place->loss_scaled)
        nt_print(page, NT_DIM, "  [loss-scaled]");
    nt_end_line(page);
}

void nt_render_headroom(nt_report *report, FILE *out)
{
    nt_page page = nt_page_on(out);
    const nt_headroom *headroom = &report->review.headroom;
    if (headroom->modules.count)
        print_heading(&page, "module");
    for (size_t i = 0; i < headroom->modules.count; i++) {
        const nt_module_headroom *module = &headroom->modules.items[i];
        print_row(&page, module->tightest, module->shares, module->tightest->series->site->module);
    }
    if (headroom->modules.count)
        nt_end_line(&page);

    print_heading(&page, "site");
    for (size_t i = 0; i < headroom->sites.count; i++) {
        const nt_place *place = headroom->sites.items[i];
        nt_phrase subject = nt_say_where(place->series->site);
        if (strcmp(place->series->arg, "result") != 0)
            nt_add(&subject, ", ", "%s", place->series->arg);
        print_row(&page, place, place->shares, subject.text);
    }
}

void nt_render_suppressions(nt_report *report, FILE *out)
{
    nt_page page = {.out = out};
    for (size_t i = 0; i < report->found.findings.count; i++) {
        const nt_finding *finding = report->found.findings.items[i];
        nt_print(&page, NT_PLAIN, "# %s: %s", nt_verdict_name(finding->severity),
                 nt_say_headline(finding).text);
        nt_end_line(&page);
        nt_print(&page, NT_PLAIN, "%s", nt_say_suppression(finding).text);
        nt_end_line(&page);
    }
}
