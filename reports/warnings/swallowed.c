/* An overflow that a later op turns into a finite, wrong value. */
#include "reports/symbols/names.h"
#include "reports/warnings/warnings.h"

/* An op that read an Inf and wrote none to an output that depends on it. */
typedef struct {
    const nt_op *op;
    const nt_operand *input, *output;
    const nt_lineage *value;
} sink;

/* In 1 / (1 + exp(x)), zero is what any large value would have given. */
static bool divides_by_it(const sink *at)
{
    return !nt_op_is(at->value->origin.op, NT_OPS(EXP));
}

static bool casts_it_to_integers(const sink *at)
{
    return !nt_format_is_float(at->output->format) && at->output->format != NT_BOOL &&
           at->input != at->output;
}

/* A clamp far below the limit would have cut the true value off just the same. */
static bool clamps_it_to_the_limit(const sink *at)
{
    double limit = nt_format_max(at->value->origin.operand->format);
    const nt_stats *stats = &at->output->after->stats;
    return (at->value->kind == NT_POS_INF ? stats->max : -stats->min) >= limit / 2;
}

static bool replaces_it(const sink *at)
{
    return strcmp(at->op->site->stem, "nan_to_num") == 0;
}

/* Any other op drops the Inf, or gives what the true value would have given. */
static const struct {
    nt_op_kinds kinds;
    bool (*changes_results)(const sink *at);
    const char *outcome;
} harmful_sinks[] = {
    {NT_OPS(DIVIDE) | NT_OPS(POWER), divides_by_it, "made zeros of"},
    {NT_OPS(COPY), casts_it_to_integers, "made integers of"},
    {NT_OPS(CLAMP), clamps_it_to_the_limit, "clamped"},
    {NT_OPS(SELECT), replaces_it, "replaced"},
};

/* NULL if the op did no harm. */
static const char *outcome_of(const sink *at)
{
    for (size_t i = 0; i < NT_COUNT(harmful_sinks); i++) {
        if (nt_op_is(at->op, harmful_sinks[i].kinds) && harmful_sinks[i].changes_results(at))
            return harmful_sinks[i].outcome;
    }
    return NULL;
}

static bool is_unexplained_overflow(const nt_findings *findings, const nt_lineage *value)
{
    const nt_origin *origin = &value->origin;
    return value->credible && origin->intent == NT_UNWANTED &&
           !nt_is_accounted_for(findings, origin->op) && !nt_scaler_dealt_with(origin) &&
           nt_cause_is_overflow(nt_diagnose(origin).cause);
}

static void count_repeats(nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    const nt_range_log *log = &origin->op->process->ranges;
    for (size_t series = 0; series < log->series.count; series++) {
        if (log->series.items[series].site != origin->op->site)
            continue;
        for (size_t i = 0; i < log->spans.count; i++) {
            const nt_range *range = nt_span_range(&log->spans.items[i], series);
            if (range && range->kinds & NT_KIND(origin->kind)) {
                finding->count++;
                finding->last_step = log->spans.items[i].last_step;
            }
        }
        return;
    }
}

static void judge_sink(nt_findings *findings, const sink *at)
{
    const char *outcome = outcome_of(at);
    if (!outcome || !is_unexplained_overflow(findings, at->value))
        return;
    nt_finding *finding = nt_warn_of_value(findings, at->value, NT_WEIGHT_SWALLOWED);
    if (!finding)
        return;
    nt_add(&finding->diagnosis.evidence, "; ",
           "%s then %s the Inf, so results are finite and wrong",
           nt_short_name(at->op->site->name).text, outcome);
    count_repeats(finding);
}

static const nt_operand *finite_output_fed_by(const nt_op *op, const nt_operand *input)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *output = &op->operands.items[i];
        bool is_known = output->after || !nt_format_is_float(output->format);
        if (output->access != NT_READ && is_known && !nt_scan_kinds(output->after) &&
            nt_op_feeds(op, input, output))
            return output;
    }
    return NULL;
}

static void judge_input(nt_findings *findings, nt_op *op, nt_operand *input)
{
    sink at = {.op = op, .input = input, .output = finite_output_fed_by(op, input)};
    if (!at.output || (!at.output->after && !nt_op_is(op, NT_OPS(COPY))))
        return;
    for (nt_kind kind = NT_POS_INF; kind <= NT_NEG_INF; kind++) {
        bool holds = input->carries[kind] && nt_scan_kinds(input->before) & NT_KIND(kind);
        at.value = holds ? nt_lineage_read(op, input, kind) : NULL;
        if (at.value)
            judge_sink(findings, &at);
    }
}

void nt_warn_of_swallowed_overflows(nt_findings *findings, const nt_process *process)
{
    nt_op *op;
    for (uint64_t id = 0; (op = nt_map_next(&process->ops, &id));) {
        for (size_t i = 0; !op->failed && i < op->operands.count; i++) {
            if (nt_operand_carried(&op->operands.items[i]) & NT_INFS)
                judge_input(findings, op, &op->operands.items[i]);
        }
    }
}
