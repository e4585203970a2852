/* The findings as GitHub Actions workflow commands, which annotate their source lines. */
#include <inttypes.h>

#include "reports/render/quoting.h"
#include "reports/render/renderers.h"
#include "reports/symbols/checkout.h"

#define SPECIAL_IN_MESSAGE  "%\r\n"
#define SPECIAL_IN_PROPERTY "%\r\n:,"

static void write_escaped(const char *text, const char *special, FILE *out)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            fprintf(out, "%%%02X", (unsigned)*text);
        else
            fputc(*text, out);
    }
}

/* Takes `text`, whose first line becomes the title. */
static void annotate(bool fails, nt_checkout_line place, char *text, FILE *out)
{
    fputs(fails ? "::error " : "::warning ", out);
    if (place.path) {
        fputs("file=", out);
        write_escaped(nt_printable(place.path).text, SPECIAL_IN_PROPERTY, out);
        fprintf(out, ",line=%" PRIu64 ",", place.line);
    }
    fputs("title=nantrace%3A ", out);
    write_escaped(nt_printable(nt_quoted_headline(text).text).text, SPECIAL_IN_PROPERTY, out);

    /* The job's log shows only the message, so that repeats the title. */
    fputs("::", out);
    text[strlen(text) - 1] = '\0';
    write_escaped(text, SPECIAL_IN_MESSAGE, out);
    fputc('\n', out);
    free(text);
}

void nt_render_github(nt_report *report, FILE *out)
{
    for (size_t i = 0; i < report->found.findings.count; i++) {
        const nt_finding *finding = report->found.findings.items[i];
        annotate(nt_verdict_fails(finding->severity, report->fail_on),
                 nt_site_in_checkout(finding->origin.op->site), nt_quote_finding(report, finding),
                 out);
    }
    nt_verdict verdict = nt_report_verdict(report);
    if (!report->found.findings.count && verdict != NT_CLEAN)
        annotate(nt_verdict_fails(verdict, report->fail_on), (nt_checkout_line){0},
                 nt_quote_report(report), out);
}
