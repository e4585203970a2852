/* One finding as text: the answer, then its evidence. */
#include <inttypes.h>

#include "reports/render/renderers.h"
#include "reports/replay/ranges.h"
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"

#define MOST_NAMED_HOPS 3
#define MOST_DAMAGED    4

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
    nt_print(page, NT_BOLD, "  %s", nt_say_frame(frame).text);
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

static void print_source(const nt_page *page, const nt_site *site)
{
    nt_callers callers = nt_site_callers(site);
    if (!callers.count) {
        const nt_frame *library = nt_site_library_frame(site);
        if (library)
            print_frame(page, library, "its caller, such as Python, has no native frame");
        return;
    }
    print_frame(page, callers.frames[0], why_no_line(callers.frames[0]).text);

    nt_phrase outer = {""};
    for (size_t i = 1; i < callers.count; i++) {
        const nt_frame *frame = callers.frames[i];
        if (frame->file && frame->function)
            nt_add(&outer, " <- ", "%s (%s)", nt_bare_name(frame->function).text,
                   nt_say_frame(frame).text);
        else
            nt_add(&outer, " <- ", "%s", nt_say_frame(frame).text);
    }
    nt_print_entry(page, "called from", "%s", outer.text);
}

static void print_run_up(const nt_page *page, const nt_origin *origin)
{
    nt_run_up run_up = nt_run_up_to(origin->op, origin->operand);
    if (run_up.count < 2 || origin->beginning != NT_COMPUTED)
        return;
    nt_phrase points = {""};
    for (size_t i = run_up.count > 5 ? run_up.count - 5 : 0; i < run_up.count; i++) {
        const nt_point *point = &run_up.points[i];
        /* A mask's -Inf in the steps before would hide the magnitudes. */
        nt_kinds kinds = point->kinds & (origin->operand->born | NT_KIND(origin->kind));
        nt_add(&points, "   ", "%" PRId64 ": %s", point->step,
               kinds & NT_INFS ? "Inf"
               : kinds         ? "NaN"
                               : nt_say_number(point->magnitude).text);
    }
    nt_print_entry(page, "run-up", "max |%s| by step:  %s", nt_operand_label(origin->operand),
                   points.text);
}

static nt_phrase say_destination(const nt_way *way)
{
    static const char *const roles[] = {
        [NT_PARAMETER] = "the parameter",
        [NT_OPTIMIZER_STATE] = "the optimizer state",
        [NT_MODULE_BUFFER] = "the buffer",
    };
    const char *name = way->operand->name;
    nt_phrase place = nt_say_place(way->op->site);
    if (way->what == NT_LOSS)
        return nt_say("the loss");
    if (way->what != NT_READ_BACK && way->what != NT_CHECK)
        return nt_say("%s %s", roles[way->what], nt_operand_label(way->operand));

    nt_phrase phrase = nt_say("%s%s%s", name ? name : "", name ? ", " : "",
                              way->what == NT_CHECK ? "checked" : "read back");
    if (place.text[0])
        nt_add(&phrase, " ", "(%s)", place.text);
    return phrase;
}

/* The ops that need no mention are only counted. */
typedef struct {
    nt_phrase text;
    uint64_t ops, unchecked;
    int named;
} chain_in_words;

static void add_link(chain_in_words *chain, nt_phrase link)
{
    if (chain->ops)
        nt_add(&chain->text, " -> ", "%s", nt_say_counted(chain->ops, "op").text);
    if (chain->unchecked)
        nt_add(&chain->text, " ", "(%s unchecked)", nt_say_count(chain->unchecked).text);
    nt_add(&chain->text, " -> ", "%s", link.text);
    chain->ops = chain->unchecked = 0;
    chain->named++;
}

static void add_hop(chain_in_words *chain, const nt_hop *hop, nt_kind before)
{
    bool unchecked = hop->op->coverage == NT_UNCHECKED;
    if (hop->kind == NT_NAN && before != NT_NAN && !hop->gap && chain->named < MOST_NAMED_HOPS) {
        add_link(chain, nt_say("%s %s NaN of it", nt_say_site(hop->op->site).text,
                               unchecked ? "was not checked, and may have made" : "made"));
        return;
    }
    chain->ops++;
    chain->unchecked += unchecked;
}

static void print_chain(const nt_page *page, const nt_finding *finding)
{
    const nt_way *symptom = finding->symptom;
    chain_in_words chain = {0};
    nt_kind kind = finding->chain_broken ? NT_NAN : finding->origin.kind;
    if (finding->chain_broken)
        add_link(&chain, nt_say("out of sight"));

    for (size_t i = 0; i < finding->chain.count; i++) {
        const nt_hop *hop = &finding->chain.items[i];
        bool last = i + 1 == finding->chain.count;
        chain.ops += hop->gap;
        if (last && !symptom && hop->op->coverage != NT_UNCHECKED)
            add_link(&chain, nt_say_site(hop->op->site));
        else if (last && !symptom)
            add_link(&chain, nt_say("out of sight, into %s, which could not be checked",
                                    nt_say_site(hop->op->site).text));
        else if (!last || (symptom->operand->wrote && symptom->what != NT_READ_BACK))
            add_hop(&chain, hop, kind);
        kind = hop->kind;
    }
    if (symptom) {
        add_link(&chain, say_destination(symptom));
        int64_t step = nt_op_moment(symptom->op).step;
        if (step != nt_op_moment(finding->origin.op).step)
            nt_add(&chain.text, " ", "at step %" PRId64, step);
    }
    nt_print_entry(page, "then", "%s", chain.text.text);
}

void nt_print_evidence(const nt_page *page, const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    const nt_diagnosis *diagnosis = &finding->diagnosis;
    print_source(page, origin->op->site);
    nt_print_operands(page, origin->op,
                      (nt_operand_table){.indent = 2,
                                         .culprit = origin->operand,
                                         .limit = nt_cause_is_overflow(diagnosis->cause)});
    nt_print_entry(page, "why", "%s", diagnosis->evidence.text);
    print_run_up(page, origin);
    print_chain(page, finding);
    nt_print_entry(page, "uncertain", "%s", diagnosis->doubt.text);
    nt_print_entry(page, "try", "%s", diagnosis->remedy.text);
}

static void print_damage(const nt_page *page, const nt_finding *finding)
{
    nt_phrase names = {""};
    size_t count = finding->damaged.count;
    for (size_t i = 0; i < count && i < MOST_DAMAGED; i++)
        nt_add(&names, ", ", "%s", finding->damaged.items[i]);
    if (count > MOST_DAMAGED)
        nt_add(&names, " ", "and %s more", nt_say_count(count - MOST_DAMAGED).text);
    nt_print_entry(page, "damaged", "%s", names.text);
}

void nt_print_aftermath(const nt_page *page, const nt_finding *finding)
{
    print_damage(page, finding);
    int64_t last_step = nt_finding_last_step(finding);
    if (finding->symptom && last_step > nt_op_moment(finding->symptom->op).step)
        nt_print_entry(page, "again", "up to step %" PRId64 ": %s in all", last_step,
                       nt_say_counted(nt_finding_count(finding), "symptom").text);
}
