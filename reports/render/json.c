/* The report as JSON. docs/reports.md describes it; fields may be added, never changed. */
#include "reports/base/json.h"

#include <math.h>

#include "reports/ranks/ranks.h"
#include "reports/render/renderers.h"
#include "reports/render/review.h"
#include "reports/render/story.h"
#include "reports/replay/ranges.h"
#include "reports/symbols/callers.h"

#define REPORT_VERSION 1

static void put_or_null(cJSON *object, const char *name, bool known, double number)
{
    cJSON_AddItemToObject(object, name, known ? cJSON_CreateNumber(number) : cJSON_CreateNull());
}

static void put_phrase(cJSON *object, const char *name, nt_phrase phrase)
{
    nt_put_text(object, name, phrase.text[0] ? phrase.text : NULL);
}

static cJSON *append_object(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

static void put_integers(cJSON *object, const char *name, const nt_integers *integers)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (size_t i = 0; i < integers->count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)integers->items[i]));
}

static void put_kinds(cJSON *object, const char *name, nt_kinds kinds)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (kinds & NT_KIND(kind))
            cJSON_AddItemToArray(list, cJSON_CreateString(nt_kind_names[kind]));
    }
}

static cJSON *frame_json(const nt_frame *frame)
{
    if (!frame)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject();
    nt_put_text(json, "file", frame->file);
    put_or_null(json, "line", frame->file, (double)frame->line);
    nt_put_text(json, "function", frame->function);
    nt_put_text(json, "text", frame->text);
    nt_put_text(json, "object", frame->address.object->path);
    return json;
}

static void put_stack(cJSON *json, const nt_site *site)
{
    cJSON *stack = cJSON_AddArrayToObject(json, "stack");
    for (size_t i = 0; i < site->stack.count; i++) {
        const nt_frames *frames = nt_frames_at(site->stack.items[i]);
        for (size_t j = 0; j < frames->count; j++)
            cJSON_AddItemToArray(stack, frame_json(&frames->items[j]));
    }
}

static void put_op(cJSON *json, const nt_op *op)
{
    nt_put_integer(json, "step", nt_op_moment(op).step);
    nt_put_text(json, "op", op->site->name);
    nt_put_integer(json, "op_id", op->id);
    cJSON_AddItemToObject(json, "source", frame_json(nt_site_source(op->site)));
}

static cJSON *scan_json(const nt_scan *scan)
{
    if (!scan)
        return cJSON_CreateNull();
    const nt_stats *stats = &scan->stats;
    cJSON *json = cJSON_CreateObject();
    nt_put_integer(json, "elements", stats->elements);
    nt_put_integer(json, "nan", stats->non_finite[NT_NAN]);
    nt_put_integer(json, "pos_inf", stats->non_finite[NT_POS_INF]);
    nt_put_integer(json, "neg_inf", stats->non_finite[NT_NEG_INF]);
    nt_put_integer(json, "zeros", stats->zeros);
    nt_put_integer(json, "subnormals", stats->subnormals);
    nt_put_integer(json, "at_limit", stats->at_limit);
    put_or_null(json, "min", nt_scan_has_finite(scan), stats->min);
    put_or_null(json, "max", nt_scan_has_finite(scan), stats->max);
    put_integers(json, "first_bad", &scan->first_bad);
    return json;
}

static void put_operands(cJSON *json, const nt_op *op)
{
    cJSON *list = cJSON_AddArrayToObject(json, "operands");
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *operand = &op->operands.items[i];
        cJSON *item = append_object(list);
        nt_put_text(item, "arg", operand->arg);
        nt_put_text(item, "name", operand->name);
        nt_put_text(item, "role", nt_role_names[operand->role]);
        nt_put_text(item, "access", nt_access_names[operand->access]);
        nt_put_text(item, "format", nt_format_name(operand->format));
        put_integers(item, "sizes", &operand->sizes);
        cJSON_AddBoolToObject(item, "guessed", operand->guessed);
        cJSON_AddBoolToObject(item, "inferred", operand->inferred);
        cJSON_AddItemToObject(item, "before", scan_json(operand->before));
        cJSON_AddItemToObject(item, "after", scan_json(operand->after));
    }
}

static void put_scalars(cJSON *json, const nt_op *op)
{
    cJSON *scalars = cJSON_AddObjectToObject(json, "scalars");
    for (size_t i = 0; i < op->scalars.count; i++) {
        const nt_scalar *scalar = &op->scalars.items[i];
        char *name = nt_valid_utf8(scalar->name);
        if (scalar->text)
            nt_put_text(scalars, name, scalar->text);
        else if (isfinite(scalar->value))
            cJSON_AddNumberToObject(scalars, name, scalar->value);
        else
            nt_put_text(scalars, name, nt_kind_names[nt_kind_of(scalar->value)]);
        free(name);
    }
}

static void put_run_up(cJSON *json, const nt_origin *origin)
{
    nt_run_up run_up = nt_run_up_to(origin->op, origin->operand);
    cJSON *list = cJSON_AddArrayToObject(json, "run_up");
    for (size_t i = 0; i < run_up.count; i++) {
        cJSON *item = append_object(list);
        nt_put_integer(item, "step", run_up.points[i].step);
        cJSON_AddNumberToObject(item, "magnitude", run_up.points[i].magnitude);
        put_kinds(item, "kinds", run_up.points[i].kinds);
    }
}

static void put_chain(cJSON *json, const nt_finding *finding)
{
    cJSON *list = cJSON_AddArrayToObject(json, "chain");
    for (size_t i = 0; i < finding->chain.count; i++) {
        const nt_hop *hop = &finding->chain.items[i];
        cJSON *item = append_object(list);
        put_op(item, hop->op);
        nt_put_text(item, "kind", nt_kind_names[hop->kind]);
        nt_put_text(item, "coverage", nt_coverage_names[hop->op->coverage]);
        nt_put_integer(item, "left_out", hop->gap);
    }
}

static void put_damage(cJSON *json, const nt_finding *finding)
{
    cJSON *list = cJSON_AddArrayToObject(json, "damaged");
    for (size_t i = 0; i < finding->damaged.count; i++)
        cJSON_AddItemToArray(list, nt_json_text(finding->damaged.items[i]));
}

static cJSON *symptom_json(const nt_way *way)
{
    if (!way)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject();
    nt_put_text(json, "what", nt_role_names[way->what]);
    nt_put_text(json, "name", way->operand->name);
    put_kinds(json, "kinds", way->kinds);
    put_op(json, way->op);
    return json;
}

static void put_answer(cJSON *json, const nt_finding *finding)
{
    const nt_op *op = finding->origin.op;
    nt_moment moment = nt_finding_moment(finding);
    nt_put_text(json, "severity", nt_verdict_name(finding->severity));
    put_phrase(json, "summary", nt_say_headline(finding));
    put_op(json, op);
    cJSON_SetNumberValue(cJSON_GetObjectItem(json, "step"), (double)moment.step);
    put_or_null(json, "number", moment.number != NT_NO_NUMBER, (double)moment.number);
    nt_put_text(json, "phase", nt_phase_names[moment.phase]);
    nt_put_integer(json, "rank", op->process->rank);
    nt_put_text(json, "host", op->process->host);
    nt_put_integer(json, "pid", op->process->pid);
    nt_put_integer(json, "attempt", op->process->placement.attempt);
    put_phrase(json, "gpu", nt_say_gpu(op->process));
    cJSON_AddBoolToObject(json, "possible_hardware", finding->lone_strikes > 0);
    nt_put_text(json, "forward_op", op->site->forward ? op->site->forward->name : NULL);
    nt_put_text(json, "fused", op->site->fused);
    nt_put_text(json, "module", op->site->module);
    nt_put_text(json, "cause", nt_cause_names[finding->diagnosis.cause]);
    nt_put_text(json, "confidence", finding->diagnosis.doubt.text[0] ? "uncertain" : "certain");
    put_phrase(json, "doubt", finding->diagnosis.doubt);
    put_phrase(json, "evidence", finding->diagnosis.evidence);
    put_phrase(json, "remedy", finding->diagnosis.remedy);
}

static cJSON *finding_json(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    cJSON *json = cJSON_CreateObject();
    put_answer(json, finding);
    nt_put_text(json, "kind", origin->finite ? NULL : nt_kind_names[origin->kind]);
    nt_put_text(json, "format", nt_format_name(origin->operand->format));
    nt_put_integer(json, "operand", origin->operand - origin->op->operands.items);
    put_operands(json, origin->op);
    put_scalars(json, origin->op);
    put_run_up(json, origin);
    put_chain(json, finding);
    cJSON_AddItemToObject(json, "symptom", symptom_json(finding->symptom));
    put_damage(json, finding);
    nt_put_integer(json, "count", nt_finding_count(finding));
    nt_put_integer(json, "last_step", nt_finding_last_step(finding));
    put_integers(json, "victims", &finding->victims);
    nt_put_circumstances(json, finding);
    nt_callers own = nt_site_own_callers(origin->op->site);
    cJSON_AddItemToObject(json, "own_source", frame_json(own.count ? own.frames[0] : NULL));
    nt_put_review_of_finding(json, finding);
    put_stack(json, origin->op->site);
    return json;
}

static void put_findings(cJSON *json, const nt_findings *found)
{
    cJSON_AddItemToObject(json, "first",
                          found->findings.count ? finding_json(found->findings.items[0])
                                                : cJSON_CreateNull());
    cJSON *list = cJSON_AddArrayToObject(json, "findings");
    for (size_t i = 0; i < found->findings.count; i++)
        cJSON_AddItemToArray(list, finding_json(found->findings.items[i]));
}

static void put_notes(cJSON *json, const nt_findings *found)
{
    static const char *const types[NT_NOTE_TYPE_COUNT] = {
        [NT_NOTE_OVERFLOW] = "overflow",
        [NT_NOTE_MASK] = "mask",
        [NT_NOTE_INPUT] = "input",
        [NT_NOTE_OTHER] = "other",
    };
    cJSON *list = cJSON_AddArrayToObject(json, "notes");
    for (size_t i = 0; i < found->notes.count; i++) {
        const nt_note *note = &found->notes.items[i];
        cJSON *item = append_object(list);
        nt_put_text(item, "type", types[note->type]);
        put_phrase(item, "summary", nt_say_note(note));
        put_op(item, note->origin.op);
    }
}

static void put_coverage(cJSON *json, const nt_report *report)
{
    nt_totals totals = nt_trace_totals(report->trace);
    cJSON *coverage = cJSON_AddObjectToObject(json, "coverage");
    nt_put_integer(coverage, "ops", totals.ops);
    for (int level = NT_EXACT; level >= NT_UNCHECKED; level--)
        nt_put_integer(coverage, nt_coverage_names[level], totals.by_coverage[level]);
    nt_put_integer(coverage, "dropped", totals.dropped);
    nt_put_integer(coverage, "scanned", totals.scanned);
    nt_put_integer(coverage, "processes", report->trace->processes.count);
    cJSON *cupti = totals.cupti_launches ? cJSON_AddObjectToObject(coverage, "cupti") : NULL;
    if (cupti) {
        nt_put_integer(cupti, "launches", totals.cupti_launches);
        nt_put_integer(cupti, "missed", totals.cupti_missed);
    }

    nt_tallies tallies = nt_report_unchecked(report);
    cJSON *list = cJSON_AddArrayToObject(coverage, "unchecked_ops");
    for (size_t i = 0; i < tallies.count; i++) {
        cJSON *item = append_object(list);
        nt_put_text(item, "op", tallies.items[i].name);
        nt_put_integer(item, "count", tallies.items[i].count);
    }
    free(tallies.items);
}

static void put_steps(cJSON *json, const nt_report *report)
{
    const nt_numbering *numbering = nt_report_numbering(report);
    cJSON *steps = cJSON_AddObjectToObject(json, "steps");
    nt_put_integer(steps, "count", nt_trace_totals(report->trace).steps);
    nt_put_integer(steps, "skipped", report->found.skipped_steps);
    nt_put_text(steps, "how", numbering ? nt_steps_how_names[numbering->how] : NULL);
    nt_put_text(steps, "begin_at", numbering && numbering->site ? numbering->site->name : NULL);
}

static void put_gaps(cJSON *json, const nt_report *report)
{
    cJSON *list = cJSON_AddArrayToObject(json, "incomplete");
    for (size_t i = 0; i < report->gaps.count; i++)
        cJSON_AddItemToArray(list, nt_json_text(report->gaps.items[i].text));

    if (nt_report_verdict(report) != NT_UNOBSERVED) {
        cJSON_AddNullToObject(json, "unobserved");
        return;
    }
    cJSON *unobserved = cJSON_AddObjectToObject(json, "unobserved");
    put_phrase(unobserved, "why", nt_report_why_unobserved(report));
    put_phrase(unobserved, "remedy", nt_report_unobserved_remedy(report));
}

void nt_render_json(nt_report *report, FILE *out)
{
    cJSON *json = cJSON_CreateObject();
    nt_put_integer(json, "version", REPORT_VERSION);
    nt_put_text(json, "verdict", nt_verdict_name(nt_report_verdict(report)));
    put_findings(json, &report->found);
    put_notes(json, &report->found);
    put_coverage(json, report);
    put_steps(json, report);
    put_gaps(json, report);
    nt_put_reproducer(json, report);
    nt_put_review(json, report);
    nt_write_json(json, true, out);
}
