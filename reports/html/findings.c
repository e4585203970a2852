/* What the page shows of a finding beyond its JSON: source lines, ranges, and the way it went. */
#include "reports/causes/flow.h"
#include "reports/html/data.h"
#include "reports/render/phrases.h"
#include "reports/symbols/callers.h"
#include "reports/warnings/warnings.h"

#define MOST_FINDINGS 30
#define MOST_INPUTS   6
#define MOST_HOPS     200 /* and the last */

static void put_sources(cJSON *json, const nt_site *site)
{
    cJSON *list = cJSON_AddArrayToObject(json, "sources");
    nt_callers own = nt_site_own_callers(site);
    const nt_frame *source = nt_site_source(site);
    bool in_package = own.count && own.frames[0] != source;
    if (source)
        nt_push(list, nt_html_source(source, in_package ? 2 : 3));
    if (in_package)
        nt_push(list, nt_html_source(own.frames[0], 1));
}

/* The op's own step shows what it wrote, whatever the site's other ops wrote then. A -Inf that was
 * not born in it is a mask's, and would hide the magnitudes. */
static void push_point(cJSON *points, nt_use output, int64_t first, int64_t last, nt_range range)
{
    const nt_operand *operand = output.operand;
    int64_t step = nt_op_moment(output.op).step;
    if (first == step && last == step && operand->after)
        range = (nt_range){.magnitude = nt_scan_magnitude(operand->after), .kinds = operand->wrote};

    cJSON *point = nt_push_list(points);
    nt_push_number(point, (double)first);
    nt_push_number(point, (double)last);
    nt_push_number(point, range.magnitude);
    nt_push_number(point, range.kinds & (~NT_KIND(NT_NEG_INF) | operand->born));
}

/* A site that gave birth has a history, which is finer near the fault than the spans are. Those
 * give the steps that lie beyond it. */
static cJSON *points_of(nt_use output)
{
    cJSON *points = cJSON_CreateArray();
    const nt_history *history = nt_site_history(output.op->site, output.operand->arg);
    const nt_point *point;
    int64_t covered = -1;
    for (uint64_t key = 0; history && (point = nt_map_next(&history->points, &key));) {
        push_point(points, output, point->step, point->step,
                   (nt_range){.magnitude = point->magnitude, .kinds = point->kinds});
        covered = point->step;
    }

    const nt_range_log *log = &output.op->process->ranges;
    int64_t series = nt_series_of(output.op->site, output.op->process, output.operand);
    for (size_t i = 0; series >= 0 && i < log->spans.count; i++) {
        const nt_span *span = &log->spans.items[i];
        const nt_range *range = nt_span_range(span, series);
        if (range && span->first_step > covered)
            push_point(points, output, span->first_step, span->last_step, *range);
    }
    return points;
}

static void put_scan(cJSON *json, const nt_scan *scan, nt_kinds kinds)
{
    nt_put_text(json, "range", scan ? nt_say_range(scan).text : "not scanned");
    nt_put_text(json, "non_finite", nt_say_non_finite(scan, kinds).text);
    nt_put_integer(json, "kinds", nt_scan_kinds(scan) & kinds);
    cJSON_AddNumberToObject(json, "magnitude", nt_scan_magnitude(scan));
    nt_put_integer(json, "elements", scan ? scan->stats.elements : 0);
    nt_put_integer(json, "zeros", scan ? scan->stats.zeros : 0);
}

static void push_operand(cJSON *list, const nt_origin *origin, const nt_operand *operand,
                         bool written)
{
    nt_use use = {origin->op, operand};
    cJSON *json = nt_push_object(list);
    nt_put_text(json, "label", nt_label_of(use));
    nt_put_text(json, "shape", nt_say_shape(operand).text);
    nt_put_text(json, "format", nt_format_name(operand->format));
    cJSON_AddBoolToObject(json, "written", written);
    put_scan(json, written ? operand->after : operand->before,
             written ? operand->wrote : ~operand->stale);

    nt_use writer = written ? use : nt_writer_of(use);
    nt_put_text(json, "writer",
                writer.op && !written ? nt_say_site_in_module(writer.op->site).text : NULL);
    cJSON_AddItemToObject(json, "points", writer.op ? points_of(writer) : cJSON_CreateArray());
}

/* What a kernel's output held before is noise, unless the kernel may have worked in place. */
static bool is_input(const nt_op *op, const nt_operand *operand)
{
    if (operand->access != NT_UPDATE)
        return operand->access == NT_READ;
    return operand->before && (operand->writer || op->site->source != NT_LAUNCH);
}

static void put_operands(cJSON *json, const nt_origin *origin)
{
    const nt_op *op = origin->op;
    cJSON *list = cJSON_AddArrayToObject(json, "operands");
    size_t inputs = 0;
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *operand = &op->operands.items[i];
        if (is_input(op, operand) && nt_op_feeds(op, operand, origin->operand) &&
            (inputs++ < MOST_INPUTS || operand == origin->operand))
            push_operand(list, origin, operand, false);
    }
    if (origin->operand->access != NT_READ && !op->failed)
        push_operand(list, origin, origin->operand, true);
}

static void put_chain(nt_html_data *data, cJSON *json, const nt_finding *finding)
{
    cJSON *list = cJSON_AddArrayToObject(json, "chain");
    uint64_t left_out = 0;
    for (size_t i = 0; i < finding->chain.count; i++) {
        const nt_hop *hop = &finding->chain.items[i];
        left_out += hop->gap;
        if (i >= MOST_HOPS && i + 1 < finding->chain.count) {
            left_out++;
            continue;
        }
        cJSON *item = nt_push_object(list);
        cJSON_AddItemToObject(item, "site", nt_cite_site(data, hop->op->site));
        nt_put_integer(item, "step", nt_op_moment(hop->op).step);
        nt_put_integer(item, "rank", hop->op->process->rank);
        nt_put_integer(item, "kinds", NT_KIND(hop->kind));
        nt_put_integer(item, "left_out", left_out);
        cJSON_AddBoolToObject(item, "unchecked", hop->op->coverage == NT_UNCHECKED);
        left_out = 0;
    }
    const nt_way *symptom = finding->symptom;
    cJSON_AddBoolToObject(json, "last_hop_only_reads",
                          symptom && (!symptom->operand->wrote || symptom->what == NT_READ_BACK));
    cJSON_AddBoolToObject(json, "chain_broken", finding->chain_broken);
}

/* The limit that positions pass is far below their format's greatest value. */
static void put_positions_limit(cJSON *json, const nt_op *op)
{
    for (size_t i = 0; i < op->process->rounding.positions.count; i++) {
        const nt_positions_use *use = &op->process->rounding.positions.items[i];
        if (use->op == op) {
            cJSON_AddNumberToObject(json, "distinct_up_to", nt_last_distinct_position(use));
            return;
        }
    }
}

cJSON *nt_html_findings(nt_html_data *data)
{
    const nt_findings *found = &data->report->found;
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < found->findings.count && i < MOST_FINDINGS; i++) {
        const nt_finding *finding = found->findings.items[i];
        const nt_origin *origin = &finding->origin;
        cJSON *json = nt_push_object(list);
        nt_put_text(json, "moment", nt_say_moment(nt_finding_moment(finding)).text);
        cJSON_AddItemToObject(json, "site", nt_cite_site(data, origin->op->site));
        cJSON_AddBoolToObject(json, "in_shown_process", origin->op->process == data->process);
        put_sources(json, origin->op->site);
        put_operands(json, origin);
        put_chain(data, json, finding);
        if (finding->diagnosis.cause == NT_PRECISION_LOSS)
            put_positions_limit(json, origin->op);
    }
    return list;
}
