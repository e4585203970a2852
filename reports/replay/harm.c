/* Whether a value that reached a role, a check, a choice or a read-back has done harm. */
#include "reports/replay/symptoms.h"

const nt_lineage *nt_way_value(const nt_way *way, nt_kind kind)
{
    nt_operand *operand = way->operand;
    if (!(way->kinds & NT_KIND(kind)))
        return NULL;
    const nt_lineage *value = operand->wrote & NT_KIND(kind)
                                  ? nt_lineage_written(way->op, operand, kind)
                                  : nt_lineage_read(way->op, operand, kind);
    return value && value->credible ? value : NULL;
}

const nt_lineage *nt_way_weightiest(const nt_way *way)
{
    const nt_lineage *best = NULL;
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_lineage *value = nt_way_value(way, kind);
        if (value && nt_lineage_outranks(value, best))
            best = value;
    }
    return best;
}

static bool is_aten(const nt_op *op)
{
    return op->site->source == NT_ATEN;
}

static bool was_only_moved(const nt_lineage *value)
{
    return !value->used && value->origin.beginning != NT_LOST;
}

/* A probability of zero, among others, is -Inf in log space and nothing worse. */
static bool is_log_space_zero(const nt_lineage *value)
{
    if (!nt_op_is(value->origin.op, NT_OPS(LOG)) || value->origin.beginning != NT_COMPUTED)
        return false;
    const nt_scan *scan = value->operand->after ? value->operand->after : value->operand->before;
    return value->kind == NT_NEG_INF && scan && nt_scan_has_finite(scan);
}

/* A mask that overflowed is harmless only until NaN is made of it. */
bool nt_is_inert(const nt_lineage *value)
{
    const nt_origin *origin = &value->origin;
    if (origin->op->unwatched && value->kind == NT_NEG_INF) /* it is likely a mask */
        return true;
    if (origin->intent != NT_UNWANTED)
        return value->kind != NT_NAN;
    return is_log_space_zero(value) || (was_only_moved(value) && origin->beginning != NT_HOST_DATA);
}

/* Validation runs the lines that training differentiates, though from another caller. */
static bool is_differentiated(const nt_op *op)
{
    const nt_site *site;
    for (uint64_t id = 0; (site = nt_map_next(&op->process->sites, &id));) {
        if (site->differentiated && nt_is_same_place(site, op->site))
            return true;
    }
    return false;
}

static bool is_of_the_model(const nt_op *op)
{
    return op->site->in_module || op->site->node || nt_op_is(op, NT_OPS(LOSS)) ||
           is_differentiated(op);
}

/* Missing labels may go into a loss, as long as they are left out of its sum. */
static bool went_through_the_model(const nt_lineage *value)
{
    const nt_scan *end = value->operand->before;
    bool is_data = value->origin.beginning != NT_COMPUTED;
    bool needs_module = is_data && end && end->stats.elements > 1;
    for (const nt_lineage *hop = value; hop->previous || !is_data; hop = hop->previous) {
        bool computed = !hop->previous || hop->previous->op == hop->op;
        if (computed && (needs_module ? hop->op->site->in_module : is_of_the_model(hop->op)))
            return true;
        if (!hop->previous)
            break;
    }
    return false;
}

static nt_harm harm_of_showing(const nt_way *way, const nt_lineage *value)
{
    const nt_origin *origin = &value->origin;
    if (nt_is_inert(value) || was_only_moved(value))
        return NT_HARMLESS;
    if (!is_aten(origin->op))
        return NT_HARMLESS_IF_SKIPPED;
    if (went_through_the_model(value))
        return nt_follows_the_loss(origin) ? NT_HARMLESS_IF_SKIPPED : NT_HARMFUL;
    if (origin->beginning == NT_HOST_DATA || origin->beginning == NT_FILLED)
        return NT_HARMLESS;
    bool chooses = way->what == NT_SAMPLING && nt_op_is(way->op, NT_OPS(CHOICE));
    return chooses ? NT_HARMFUL : NT_HARMLESS_IN_TRAINING;
}

/* What set-up leaves there may yet be replaced; if not, the loss will show it. */
static bool damages_weights(const nt_way *way, const nt_lineage *value)
{
    if (nt_op_moment(way->op).phase == NT_SETUP)
        return false;
    if (value->origin.intent == NT_UNWANTED)
        return !(was_only_moved(value) && value->origin.beginning == NT_UNWRITTEN);
    bool held_before = nt_scan_kinds(way->operand->before) & NT_KIND(value->kind);
    return value->used && !(is_aten(way->op) && held_before && value->kind != NT_NAN);
}

static nt_harm harmful_if(bool condition)
{
    return condition ? NT_HARMFUL : NT_HARMLESS;
}

nt_harm nt_harm_of(const nt_way *way, const nt_lineage *value)
{
    switch (way->what) {
    case NT_LOSS:
        return nt_scales_the_loss(&value->origin) ? NT_HARMLESS_IF_SKIPPED : NT_HARMFUL;
    case NT_CHECK:
    case NT_DEATH:
        return NT_HARMFUL;
    case NT_PARAMETER:
    case NT_OPTIMIZER_STATE:
        return harmful_if(damages_weights(way, value));
    case NT_MODULE_BUFFER:
        return harmful_if(!nt_is_inert(value));
    case NT_READ_BACK:
    case NT_SAMPLING:
        return harm_of_showing(way, value);
    default:
        return NT_HARMLESS;
    }
}
