/* Follows a value out of one rank's collective into another's. */
#include "reports/replay/symptoms.h"

/* A value may be passed on from rank to rank, as along a pipeline; a file may claim a circle. */
#define MOST_CROSSINGS 64

/* The ranks that put non-finite values into one collective. */
typedef struct {
    NT_LIST(nt_op *) ops;
} senders;

struct nt_collectives {
    nt_map senders;
    NT_LIST(nt_lineage *) joined; /* copies, which lead on into another process */
};

static uint64_t key_of(const nt_op *op)
{
    uint64_t key = nt_hash_text(0, op->site->name);
    return nt_hash(key, &op->step, sizeof op->step);
}

void nt_collectives_note(nt_findings *findings, nt_op *op)
{
    if (!nt_op_is(op, NT_OPS(COLLECTIVE)) || nt_op_is_finite(op))
        return;
    if (!findings->collectives)
        findings->collectives = XCNEW(struct nt_collectives);
    senders *known = nt_map_get(&findings->collectives->senders, key_of(op));
    if (!known) {
        known = XCNEW(senders);
        nt_map_put(&findings->collectives->senders, key_of(op), known);
    }
    NT_APPEND(known->ops, op);
}

bool nt_came_from_peer(const nt_lineage *value)
{
    return value->origin.beginning == NT_COMPUTED && nt_op_is(value->origin.op, NT_OPS(COLLECTIVE));
}

/* A sum makes NaN of +Inf and -Inf. */
static const nt_lineage *best_sent(nt_op *op, nt_kind wanted, const nt_lineage *best)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
            const nt_lineage *sent = nt_lineage_read(op, &op->operands.items[i], kind);
            if (sent && (kind == wanted || wanted == NT_NAN) && nt_lineage_outranks(sent, best))
                best = sent;
        }
    }
    return best;
}

static const nt_lineage *value_sent(const struct nt_collectives *all, const nt_origin *received)
{
    const senders *known = nt_map_get(&all->senders, key_of(received->op));
    const nt_lineage *best = NULL;
    for (size_t i = 0; known && i < known->ops.count; i++)
        best = best_sent(known->ops.items[i], received->kind, best);
    return best;
}

/* A copy of the hops from `value` back to its origin, with `sent` before them. */
static const nt_lineage *join(struct nt_collectives *all, const nt_lineage *value,
                              const nt_lineage *sent)
{
    const nt_lineage *head = NULL;
    const nt_lineage **link = &head;
    for (; value; value = value->previous) {
        nt_lineage *copy = XNEW(nt_lineage);
        *copy = *value;
        copy->origin = sent->origin;
        copy->used = sent->used || value->used;
        NT_APPEND(all->joined, copy);
        *link = copy;
        link = &copy->previous;
    }
    *link = sent;
    return head;
}

static void drop_copies(struct nt_collectives *all)
{
    for (size_t i = 0; i < all->joined.count; i++)
        free(all->joined.items[i]);
    all->joined.count = 0;
}

const nt_lineage *nt_trace_to_sender(nt_findings *findings, const nt_lineage *value)
{
    struct nt_collectives *all = findings->collectives;
    if (!all)
        return value;
    drop_copies(all);
    for (int crossings = 0; crossings < MOST_CROSSINGS && nt_came_from_peer(value); crossings++) {
        const nt_lineage *sent = value_sent(all, &value->origin);
        if (!sent)
            break;
        value = join(all, value, sent);
    }
    return value;
}

static void free_senders(void *pointer)
{
    senders *known = pointer;
    free(known->ops.items);
    free(known);
}

void nt_collectives_forget(nt_findings *findings)
{
    struct nt_collectives *all = findings->collectives;
    if (!all)
        return;
    drop_copies(all);
    nt_map_clear(&all->senders, free_senders);
    free(all->joined.items);
    free(all);
    findings->collectives = NULL;
}
