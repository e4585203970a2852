/* The report as Markdown, for a job's summary or a comment. Names from the traced program stand
 * only in code: a backslash would not stop GitHub from making a mention, a link or an emoji. */
#include <ctype.h>
#include <inttypes.h>

#include "reports/render/quoting.h"
#include "reports/render/renderers.h"
#include "reports/symbols/checkout.h"

#define MOST_ROWS      50
#define SHORTEST_FENCE 3

/* Longer than any run of backticks in the text, which therefore cannot close it. */
static void write_backticks(const char *text, size_t least, FILE *out)
{
    size_t length = least;
    for (const char *run = strchr(text, '`'); run; run = strchr(run + strspn(run, "`"), '`')) {
        if (strspn(run, "`") >= length)
            length = strspn(run, "`") + 1;
    }
    while (length--)
        fputc('`', out);
}

static void write_code_in_cell(const char *text, FILE *out)
{
    nt_phrase code = nt_printable(text);
    const char *padding = strchr(code.text, '`') ? " " : "";
    write_backticks(code.text, 1, out);
    fputs(padding, out);
    for (const char *next = code.text; *next; next++)
        fprintf(out, *next == '|' ? "\\%c" : "%c", *next);
    fputs(padding, out);
    write_backticks(code.text, 1, out);
}

static void write_code_block(const char *text, FILE *out)
{
    write_backticks(text, SHORTEST_FENCE, out);
    fprintf(out, "text\n%s", text);
    write_backticks(text, SHORTEST_FENCE, out);
    fputs("\n\n", out);
}

/* Where the job's commit can be browsed; empty outside CI. */
static nt_phrase url_of_commit(void)
{
    const char *server = getenv("GITHUB_SERVER_URL"), *repository = getenv("GITHUB_REPOSITORY");
    const char *commit = getenv("GITHUB_SHA");
    if (server && repository && commit)
        return nt_say("%s/%s/blob/%s", server, repository, commit);

    const char *project = getenv("CI_PROJECT_URL");
    commit = getenv("CI_COMMIT_SHA");
    return project && commit ? nt_say("%s/-/blob/%s", project, commit) : (nt_phrase){""};
}

static void write_url_path(const char *path, FILE *out)
{
    for (const unsigned char *next = (const unsigned char *)path; *next; next++)
        fprintf(out, isalnum(*next) || strchr("/._-", *next) ? "%c" : "%%%02X", *next);
}

static void write_place(const nt_site *site, FILE *out)
{
    nt_checkout_line place = nt_site_in_checkout(site);
    nt_phrase label =
        place.path ? nt_say("%s:%" PRIu64, place.path, place.line) : nt_say_place(site);
    nt_phrase url = url_of_commit();
    if (place.path && url.text[0]) {
        fputc('[', out);
        write_code_in_cell(label.text, out);
        fprintf(out, "](%s/", url.text);
        write_url_path(place.path, out);
        fprintf(out, "#L%" PRIu64 ")", place.line);
    } else if (label.text[0]) {
        write_code_in_cell(label.text, out);
    }
}

static void write_row(const nt_finding *finding, FILE *out)
{
    const nt_op *op = finding->origin.op;
    fprintf(out, "| **%s** | %s | %" PRIu64 " | ", nt_verdict_name(finding->severity),
            nt_say_moment(nt_finding_moment(finding)).text, op->process->rank);
    write_code_in_cell(nt_say_headline(finding).text, out);
    fputs(" | ", out);
    write_place(op->site, out);
    fputs(" |\n", out);
}

static void write_table(const nt_findings *found, FILE *out)
{
    size_t count = found->findings.count;
    fputs("| Finding | When | Rank | What | Where |\n|---|---|---|---|---|\n", out);
    for (size_t i = 0; i < count && i < MOST_ROWS; i++)
        write_row(found->findings.items[i], out);
    if (count > MOST_ROWS)
        fprintf(out, "\nAnd %zu more, which `--format json` lists.\n", count - MOST_ROWS);
    fputc('\n', out);
}

void nt_render_markdown(nt_report *report, FILE *out)
{
    fprintf(out, "### nantrace: %s\n\n", nt_verdict_name(nt_report_verdict(report)));
    if (report->found.findings.count)
        write_table(&report->found, out);

    char *text = nt_quote_report(report);
    write_code_block(text, out);
    free(text);
}
