/* Which of several values that meet is likeliest to have done the harm. */
#include "reports/replay/lineage.h"

bool nt_origin_is_unseen(const nt_origin *origin)
{
    return origin->beginning == NT_LOST || origin->op->unwatched ||
           (origin->beginning == NT_COMPUTED && !origin->operand->after);
}

int nt_compare_sorts(const nt_lineage *a, const nt_lineage *b)
{
    if (a->credible != b->credible)
        return a->credible ? -1 : 1;
    return NT_ORDER(a->origin.intent, b->origin.intent);
}

static bool came_from_outside(const nt_origin *origin)
{
    return origin->beginning != NT_COMPUTED;
}

/* A site that has made such values since long before the harm began is seldom its cause. */
static int64_t first_seen_at(const nt_origin *origin)
{
    const nt_site *site = origin->entry ? origin->entry : origin->op->site;
    int64_t step = nt_op_moment(origin->op).step, first = site->first_brought[origin->kind] - 1;
    return site->source == NT_ATEN && first >= 0 && first < step ? first : step;
}

bool nt_lineage_outranks(const nt_lineage *a, const nt_lineage *b)
{
    if (!b)
        return true;
    const nt_origin *first = &a->origin, *second = &b->origin;
    const int orders[] = {
        nt_compare_sorts(a, b),
        NT_ORDER(nt_origin_is_unseen(first), nt_origin_is_unseen(second)),
        -NT_ORDER(first_seen_at(first), first_seen_at(second)),
        -NT_ORDER(nt_op_moment(first->op).step, nt_op_moment(second->op).step),
        NT_ORDER(came_from_outside(first), came_from_outside(second)),
        NT_ORDER(a->kind, b->kind), /* NaN explains NaN best, and +Inf is worse than -Inf */
        NT_ORDER(first->op->id, second->op->id),
    };
    for (size_t i = 0; i < NT_COUNT(orders); i++) {
        if (orders[i])
            return orders[i] < 0;
    }
    return false;
}

/* Statistics cannot say which of two values a `where` let through. */
bool nt_are_rivals(const nt_op *op, const nt_lineage *chosen, const nt_lineage *other)
{
    return nt_op_is(op, NT_OPS(SELECT) | NT_OPS(SCATTER)) && other->kind == chosen->kind &&
           other->origin.intent == NT_UNWANTED && other->origin.beginning != NT_UNWRITTEN &&
           other->origin.op->site != chosen->origin.op->site;
}
