/* The report as text, and the alerts and last word of `run`. */
#include <inttypes.h>
#include <unistd.h>

#include "reports/render/renderers.h"
#include "reports/render/review.h"
#include "reports/symbols/names.h"

/* How much fits a screen. The JSON has the rest. */
#define MOST_IN_FULL   2
#define MOST_HEADLINES 10
#define MOST_LISTED    3

static nt_phrase say_totals(const nt_report *report)
{
    nt_totals totals = nt_trace_totals(report->trace);
    nt_phrase phrase = nt_say_counted(totals.ops, "op");
    if (totals.steps > 1)
        nt_add(&phrase, " in ", "%s", nt_say_counted(totals.steps, "step").text);
    if (report->trace->processes.count > 1)
        nt_add(&phrase, " of ", "%s processes", nt_say_count(report->trace->processes.count).text);
    for (int coverage = NT_EXACT; coverage >= NT_UNCHECKED; coverage--)
        nt_add(&phrase, coverage == NT_EXACT ? ": " : ", ", "%s %s",
               nt_say_count(totals.by_coverage[coverage]).text, nt_coverage_names[coverage]);
    if (totals.cupti_launches)
        nt_add(&phrase, "; ", "CUPTI counted %s launch%s, of which %s passed no hook",
               nt_say_count(totals.cupti_launches).text, totals.cupti_launches == 1 ? "" : "es",
               nt_say_count(totals.cupti_missed).text);
    return phrase;
}

/* As it must be typed in a shell. */
static nt_phrase say_folder(const nt_report *report)
{
    const char *folder = report->trace->folder;
    const char *start = folder[0] == '-' ? "./" : "";
    if (!strpbrk(folder, " \t\n'\"\\$`&|;<>()*?[]{}#~!"))
        return nt_say("%s%s", start, folder);
    nt_phrase quoted = nt_say("'%s", start);
    for (; *folder; folder++)
        nt_add(&quoted, "", *folder == '\'' ? "%c\\''" : "%c", *folder);
    return nt_say("%s'", quoted.text);
}

static void print_more(const nt_page *page, size_t count, size_t shown)
{
    if (count > shown)
        nt_print_entry(page, "", "and %zu more, which --format json lists", count - shown);
}

static bool is_among(const nt_phrase *phrases, size_t count, const nt_phrase *phrase)
{
    while (count && strcmp(phrases[count - 1].text, phrase->text) != 0)
        count--;
    return count > 0;
}

/* One line of the program is a site in each layer, and their notes read the same. */
static void print_notes(const nt_page *page, const nt_report *report)
{
    const char *label = "not at fault";
    if (report->found.harmless_skips) {
        nt_print_entry(page, label, "%s skipped with non-finite gradients, as a loss scaler does",
                       nt_say_counted(report->found.harmless_skips, "step").text);
        label = "";
    }
    nt_phrase listed[MOST_LISTED];
    size_t count = 0, unlisted = 0;
    for (size_t i = 0; i < report->found.notes.count; i++) {
        nt_phrase note = nt_say_note(&report->found.notes.items[i]);
        if (is_among(listed, count, &note))
            continue;
        if (count == MOST_LISTED) {
            unlisted++;
            continue;
        }
        listed[count++] = note;
        nt_print_entry(page, label, "%s", note.text);
        label = "";
    }
    print_more(page, unlisted, 0);
}

static void print_steps(const nt_page *page, const nt_report *report)
{
    const nt_numbering *numbering = nt_report_numbering(report);
    nt_phrase start = {""};
    if (numbering && numbering->site)
        start = nt_say("; each begins at %s", nt_say_site(numbering->site).text);

    if (!numbering)
        nt_print_entry(page, "steps",
                       "none were told apart; call nantrace_step(), or run with --step-on KERNEL");
    else if (numbering->how == NT_STEPS_MARKED)
        nt_print_entry(page, "steps", "marked by the program");
    else if (numbering->how == NT_STEPS_BY_KERNEL)
        nt_print_entry(page, "steps", "told by --step-on %s%s",
                       numbering->glob ? numbering->glob : "", start.text);
    else if (numbering->how == NT_STEPS_INFERRED)
        nt_print_entry(page, "steps", "inferred from the ops that repeat%s", start.text);
}

static void print_unchecked(const nt_page *page, const nt_report *report)
{
    nt_tallies tallies = nt_report_unchecked(report);
    for (size_t i = 0; i < tallies.count && i < MOST_LISTED; i++)
        nt_print_entry(page, i ? "" : "unchecked", "%s x %s",
                       nt_say_count(tallies.items[i].count).text,
                       nt_short_name(tallies.items[i].name).text);
    print_more(page, tallies.count, MOST_LISTED);
    free(tallies.items);
}

static void print_gaps(const nt_page *page, const nt_report *report)
{
    for (size_t i = 0; i < report->gaps.count && i < MOST_HEADLINES; i++)
        nt_print_entry(page, i ? "" : "incomplete", "%s", report->gaps.items[i].text);
    print_more(page, report->gaps.count, MOST_HEADLINES);
}

static void print_without_finding(const nt_page *page, const nt_report *report, nt_verdict verdict)
{
    static const char *const sentences[] = {
        [NT_UNOBSERVED] = "nothing was checked, so a fault would have gone unseen",
        [NT_CLEAN] = "no NaN or Inf did harm",
        [NT_WARNING] = "no fault was found, but one may lie in what the trace lacks",
    };
    nt_print_verdict(page, verdict);
    nt_print(page, NT_PLAIN, ": %s", sentences[verdict]);
    if (verdict == NT_CLEAN && report->review.suppressed.count)
        nt_print(page, NT_PLAIN, ", apart from what is suppressed");
    nt_end_line(page);
    if (verdict == NT_UNOBSERVED) {
        nt_print_entry(page, "why", "%s", nt_report_why_unobserved(report).text);
        nt_print_entry(page, "try", "%s", nt_report_unobserved_remedy(report).text);
    }
}

static void print_findings(const nt_page *page, const nt_report *report, bool brief)
{
    size_t count = report->found.findings.count;
    for (size_t i = 0; i < count && i < MOST_HEADLINES; i++) {
        const nt_finding *finding = report->found.findings.items[i];
        nt_print_headline(page, report, finding);
        if (i >= MOST_IN_FULL || (i > 0 && finding->severity == NT_WARNING)) {
            nt_print_place(page, finding);
            continue;
        }
        if (!brief || !finding->alerted)
            nt_print_evidence(page, finding);
        nt_print_aftermath(page, finding);
        if (i == 0)
            nt_print_reproducer(page, report);
    }
    print_more(page, count, MOST_HEADLINES);
    if (!count)
        print_without_finding(page, report, nt_report_verdict(report));
}

void nt_render_text(nt_report *report, FILE *out)
{
    nt_page page = nt_page_on(out);
    print_findings(&page, report, false);
    print_notes(&page, report);
    nt_print_remarks(&page, report);
    if (nt_trace_totals(report->trace).ops) {
        nt_print_entry(&page, "checked", "%s", say_totals(report).text);
        print_unchecked(&page, report);
        print_steps(&page, report);
    }
    print_gaps(&page, report);
    nt_print_ranges(&page, report);
    if (!report->found.findings.count)
        return;

    nt_moment moment = nt_finding_moment(report->found.findings.items[0]);
    nt_print(&page, NT_PLAIN, "next: nantrace replay %s", say_folder(report).text);
    if (moment.phase != NT_SETUP)
        nt_print(&page, NT_PLAIN, " --step %" PRId64, moment.step);
    nt_end_line(&page);
    nt_print(&page, NT_PLAIN, "  or: nantrace report %s --format html -o report.html",
             say_folder(report).text);
    nt_end_line(&page);
}

/* A stream that is buffered by lines may split what it is given. */
static void write_at_once(const char *text, size_t size, FILE *out)
{
    fflush(out);
    ssize_t written = write(fileno(out), text, size);
    size_t done = written > 0 ? (size_t)written : 0;
    fwrite(text + done, 1, size - done, out);
}

/* It goes out in one piece, so that the program's own output cannot come between its lines. */
void nt_render_alert(nt_report *report, const nt_finding *finding, FILE *out)
{
    char *text = NULL;
    size_t size = 0;
    nt_page page = nt_page_on(out);
    FILE *memory = open_memstream(&text, &size);
    page.out = memory ? memory : out;
    nt_print_headline(&page, report, finding);
    nt_print_evidence(&page, finding);
    if (memory && fclose(memory) == 0)
        write_at_once(text, size, out);
    free(text);
}

void nt_render_summary(nt_report *report, FILE *out)
{
    nt_page page = nt_page_on(out);
    nt_verdict verdict = nt_report_verdict(report);
    if (verdict == NT_CLEAN) {
        nt_print_verdict(&page, verdict);
        nt_print(&page, NT_PLAIN, "; %s; trace in %s", say_totals(report).text,
                 report->trace->folder);
        nt_end_line(&page);
        nt_print_remarks(&page, report);
        print_gaps(&page, report);
        return;
    }

    print_findings(&page, report, true);
    nt_print_remarks(&page, report);
    if (verdict == NT_UNOBSERVED)
        print_unchecked(&page, report);
    else
        nt_print_entry(&page, "checked", "%s", say_totals(report).text);
    print_gaps(&page, report);
    if (verdict != NT_UNOBSERVED) {
        nt_print(&page, NT_PLAIN, "next: nantrace report %s", say_folder(report).text);
        nt_end_line(&page);
    }
}
