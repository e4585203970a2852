/* Follows a value out of one rank's collective into another's. */
#include "reports/replay/symptoms.h"

/* A value may be passed on from rank to rank, as along a pipeline; a file may claim a circle. */
#define MOST_CROSSINGS 64

/* The ranks that put non-finite values into one collective. */
typedef struct {
    NT_LIST(nt_op *) ops;
    const nt_lineage *best[NT_KIND_COUNT]; /* once asked for */
} senders;

struct nt_collectives {
    nt_map senders;
    NT_LIST(nt_lineage *) joined; /* copies, which lead on into another process */
};

/* A receive is matched with a send. */
static uint64_t key_of(const nt_op *op, uint64_t place)
{
    const char *name = nt_starts_with(op->site->stem, "recv") ? "send" : op->site->stem;
    const uint64_t parts[] = {op->process->placement.attempt, place};
    return nt_hash(nt_hash_text(0, name), parts, sizeof parts);
}

/* Every rank issues the same collectives in the same order. */
static uint64_t key_by_order(const nt_op *op)
{
    return key_of(op, 2 * op->nth);
}

/* For sends, for ranks in unlike groups, and where ops were dropped. */
static uint64_t key_by_step(const nt_op *op)
{
    return key_of(op, 2 * (uint64_t)op->step + 1);
}

static bool is_point_to_point(const nt_op *op)
{
    return nt_starts_with(op->site->stem, "recv") || strcmp(op->site->stem, "send") == 0;
}

static void add_sender(struct nt_collectives *all, uint64_t key, nt_op *op)
{
    senders *known = nt_map_get(&all->senders, key);
    if (!known) {
        known = XCNEW(senders);
        nt_map_put(&all->senders, key, known);
    }
    NT_APPEND(known->ops, op);
}

void nt_collectives_note(nt_findings *findings, nt_op *op)
{
    if (!nt_op_is(op, NT_OPS(COLLECTIVE)) || nt_op_is_finite(op))
        return;
    if (!findings->collectives)
        findings->collectives = XCNEW(struct nt_collectives);
    if (op->nth && !is_point_to_point(op))
        add_sender(findings->collectives, key_by_order(op), op);
    add_sender(findings->collectives, key_by_step(op), op);
}

bool nt_came_from_peer(const nt_lineage *value)
{
    return value->origin.beginning == NT_COMPUTED && nt_op_is(value->origin.op, NT_OPS(COLLECTIVE));
}

nt_diagnosis nt_diagnose_receipt(const nt_origin *origin)
{
    nt_diagnosis diagnosis = {
        .deed = nt_say("received %s", nt_say_kinds(NT_KIND(origin->kind)).text),
        .evidence = nt_say("this rank put none in, and no other rank was seen to"),
        .remedy = nt_say("report on the traces of all ranks together, once the job has ended"),
        .doubt = nt_say("it was made on a rank whose trace was not read"),
    };
    if (origin->kind != NT_NAN && strstr(origin->op->site->stem, "reduce")) {
        nt_add(&diagnosis.doubt, ", ", "or the sum itself overflowed");
        nt_add(&diagnosis.remedy, "; ",
               "if none is missing, divide before the sum or do it in fp32");
    }
    return diagnosis;
}

/* A sum makes NaN of +Inf and -Inf. */
const nt_lineage *nt_best_sent(nt_op *op, nt_kind wanted, const nt_lineage *best)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
            const nt_lineage *sent = nt_lineage_read(op, &op->operands.items[i], kind);
            if (!sent || nt_was_first_seen_off_python(&sent->origin))
                continue;
            if ((kind == wanted || wanted == NT_NAN) && nt_lineage_outranks(sent, best))
                best = sent;
        }
    }
    return best;
}

static const nt_lineage *best_under(const struct nt_collectives *all, uint64_t key, nt_kind kind)
{
    senders *known = nt_map_get(&all->senders, key);
    if (!known || known->best[kind])
        return known ? known->best[kind] : NULL;
    for (size_t i = 0; i < known->ops.count; i++)
        known->best[kind] = nt_best_sent(known->ops.items[i], kind, known->best[kind]);
    return known->best[kind];
}

static const nt_lineage *value_sent(const struct nt_collectives *all, const nt_origin *received)
{
    const nt_lineage *sent = best_under(all, key_by_order(received->op), received->kind);
    return sent ? sent : best_under(all, key_by_step(received->op), received->kind);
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
        if (!sent || sent->origin.op == value->origin.op)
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
