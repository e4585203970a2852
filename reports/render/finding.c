/* One finding as text: the answer, then its evidence. */
#include <inttypes.h>

#include "reports/render/renderers.h"
#include "reports/render/story.h"
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"

#define WIDEST_PLACE 60 /* beyond this, a line's text goes below its file's name */

void nt_print_verdict(const nt_page *page, nt_verdict verdict)
{
    static const struct {
        const char *word;
        nt_style style;
    } verdicts[] = {
        [NT_UNOBSERVED] = {"UNOBSERVED", NT_YELLOW},
        [NT_CLEAN] = {"clean", NT_GREEN},
        [NT_WARNING] = {"WARNING", NT_YELLOW},
        [NT_CRASH] = {"CRASH", NT_RED},
        [NT_FAULT] = {"FAULT", NT_RED},
    };
    nt_print(page, NT_PLAIN, "nantrace: ");
    nt_print(page, verdicts[verdict].style, "%s", verdicts[verdict].word);
}

void nt_print_headline(const nt_page *page, const nt_report *report, const nt_finding *finding)
{
    const nt_process *process = finding->origin.op->process;
    nt_moment moment = nt_finding_moment(finding);
    nt_print_verdict(page, finding->severity);
    nt_print(page, NT_PLAIN, " %s %s", moment.phase == NT_SETUP ? "in" : "at",
             nt_say_moment(moment).text);
    if (report->trace->processes.count > 1 || process->rank)
        nt_print(page, NT_PLAIN, ", rank %" PRIu64 " (%s, pid %" PRIu64 ")", process->rank,
                 process->host ? process->host : "unknown host", process->pid);
    nt_print(page, NT_PLAIN, ": ");
    nt_print(page, NT_BOLD, "%s", nt_say_headline(finding).text);
    nt_end_line(page);
}

static void print_frame(const nt_page *page, const nt_frame *frame, const char *otherwise)
{
    nt_phrase place = nt_say_frame(frame);
    nt_print(page, NT_BOLD, "  %s", place.text);
    if (frame->text && strlen(place.text) > WIDEST_PLACE) {
        nt_end_line(page);
        nt_print(page, NT_PLAIN, "   ");
    }
    if (frame->text)
        nt_print(page, NT_PLAIN, "   %s", frame->text);
    else if (otherwise[0])
        nt_print(page, NT_DIM, "   (%s)", otherwise);
    nt_end_line(page);
}

static nt_phrase why_no_line(const nt_frame *frame)
{
    const nt_object *object = frame->address.object;
    if (frame->file)
        return (nt_phrase){""};
    if (object->unreadable)
        return nt_say("no source line: %s %s", object->path, object->unreadable);
    return nt_say("build with -g to see the source line");
}

static nt_phrase say_callers(const nt_callers *callers)
{
    nt_phrase outer = {""};
    for (size_t i = 1; i < callers->count; i++) {
        const nt_frame *frame = callers->frames[i];
        nt_phrase function = nt_bare_name(frame->function ? frame->function : "");
        if (frame->file && function.text[0] && !frame->address.object->is_script)
            nt_add(&outer, " <- ", "%s (%s)", function.text, nt_say_frame(frame).text);
        else
            nt_add(&outer, " <- ", "%s", nt_say_frame(frame).text);
    }
    return outer;
}

static void print_source(const nt_page *page, const nt_site *site)
{
    nt_callers callers = nt_site_callers(site), own = nt_site_own_callers(site);
    if (!callers.count) {
        const nt_frame *library = nt_site_library_frame(site);
        if (library)
            print_frame(page, library, "its caller, such as Python, has no native frame");
        return;
    }
    print_frame(page, callers.frames[0], why_no_line(callers.frames[0]).text);
    if (own.count && own.frames[0] != callers.frames[0])
        print_frame(page, own.frames[0], "");
    nt_print_entry(page, "called from", "%s", say_callers(own.count ? &own : &callers).text);
}

void nt_print_place(const nt_page *page, const nt_finding *finding)
{
    const nt_frame *source = nt_site_source(finding->origin.op->site);
    if (!source)
        return;
    nt_print(page, NT_PLAIN, "  %s", nt_say_frame(source).text);
    nt_end_line(page);
}

static void print_story(const nt_page *page, const nt_finding *finding, bool aftermath)
{
    for (const nt_story_line *line = nt_story; line->label; line++) {
        if (line->is_aftermath == aftermath)
            nt_print_entry(page, line->label, "%s", line->say(finding).text);
    }
}

void nt_print_evidence(const nt_page *page, const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    print_source(page, origin->op->site);
    if (origin->op->id) /* else it only stands for a site */
        nt_print_operands(
            page, origin->op,
            (nt_operand_table){.indent = 2,
                               .culprit = origin->operand,
                               .limit = nt_cause_is_overflow(finding->diagnosis.cause)});
    print_story(page, finding, false);
}

void nt_print_aftermath(const nt_page *page, const nt_finding *finding)
{
    print_story(page, finding, true);
}
