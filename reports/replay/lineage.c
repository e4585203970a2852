/* Walks back from a non-finite value to where it began.
 *
 * Every step goes to an op with a lower id, so the walk ends whatever a file says. */
#include "reports/replay/lineage.h"

/* To bound the stack, a walk this deep jumps to the births, and one twice as deep gives up. */
#define DEEPEST_WALK 500

enum side {
    AS_READ,
    AS_WRITTEN,
    SIDE_COUNT
};

typedef struct {
    nt_lineage lineage;
    bool exists;
    uint64_t known_ops; /* when it was found; a later record may supply a missing writer */
} memo_entry;

struct nt_memo {
    memo_entry entries[SIDE_COUNT][NT_KIND_COUNT];
};

static const nt_lineage *follow(enum side side, nt_op *op, nt_operand *operand, nt_kind kind,
                                int depth);

bool nt_origin_is_unseen(const nt_origin *origin)
{
    return origin->beginning == NT_LOST ||
           (origin->beginning == NT_COMPUTED && !origin->operand->after);
}

/* Below 0 if `a` is the weightier sort of value. */
static int compare_sorts(const nt_lineage *a, const nt_lineage *b)
{
    if (a->credible != b->credible)
        return a->credible ? -1 : 1;
    return NT_ORDER(a->origin.intent, b->origin.intent);
}

static bool came_from_outside(const nt_origin *origin)
{
    return origin->beginning != NT_COMPUTED;
}

bool nt_lineage_outranks(const nt_lineage *a, const nt_lineage *b)
{
    if (!b)
        return true;
    const nt_origin *first = &a->origin, *second = &b->origin;
    const int orders[] = {
        compare_sorts(a, b),
        NT_ORDER(nt_origin_is_unseen(first), nt_origin_is_unseen(second)),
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

static void begin(nt_lineage *value, nt_beginning beginning)
{
    value->origin = (nt_origin){
        .op = value->op, .operand = value->operand, .kind = value->kind, .beginning = beginning};
    value->origin.intent = nt_origin_intent(&value->origin);
}

static void inherit(nt_lineage *value, const nt_lineage *previous)
{
    value->origin = previous->origin;
    value->previous = previous;
    value->credible = previous->credible;
    value->used = previous->used;
}

/* Other data read as fp16 is strewn with NaN, but hardly ever holds Inf alone. */
static void observe(nt_lineage *value, const nt_scan *scan)
{
    nt_kinds kinds = nt_scan_kinds(scan);
    if (!(kinds & NT_KIND(value->kind)))
        return;
    bool first = !value->origin.first_seen;
    if (!value->operand->guessed || (first && !(kinds & NT_KIND(NT_NAN))))
        value->credible = true;
    if (first) {
        value->origin.first_seen = scan;
        value->origin.intent = nt_origin_intent(&value->origin);
    }
}

/* What an op read */

static nt_op *earlier_op(const nt_op *reader, uint64_t id)
{
    return id < reader->id ? nt_process_op(reader->process, id) : NULL;
}

static const nt_lineage *from_writers(const nt_lineage *value, const nt_carry *carry, int depth)
{
    const nt_lineage *best = NULL;
    for (size_t i = 0; i < carry->from.count; i++) {
        nt_op *writer = earlier_op(value->op, carry->from.items[i].op);
        uint64_t operand = carry->from.items[i].operand;
        if (!writer || operand >= writer->operands.count)
            continue;
        const nt_lineage *written =
            follow(AS_WRITTEN, writer, &writer->operands.items[operand], value->kind, depth + 1);
        if (!best || compare_sorts(written, best) < 0)
            best = written;
    }
    return best;
}

/* The birth may be of another kind, which an op that the trace leaves out turned into this one. */
static const nt_lineage *born_at(nt_op *op, nt_kind wanted, int depth)
{
    const nt_lineage *best = NULL;
    for (size_t i = 0; i < op->operands.count; i++) {
        nt_operand *output = &op->operands.items[i];
        nt_kinds kinds = output->born ? output->born : output->wrote;
        for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
            if (!(kinds & NT_KIND(kind)) || (kinds & NT_KIND(wanted) && kind != wanted))
                continue;
            const nt_lineage *born = follow(AS_WRITTEN, op, output, kind, depth + 1);
            if (nt_lineage_outranks(born, best))
                best = born;
        }
    }
    return best;
}

static const nt_lineage *from_births(const nt_lineage *value, const nt_carry *carry, int depth)
{
    const nt_lineage *best = NULL;
    for (size_t i = 0; i < carry->births.count; i++) {
        nt_op *op = earlier_op(value->op, carry->births.items[i]);
        const nt_lineage *born = op ? born_at(op, value->kind, depth) : NULL;
        if (born && nt_lineage_outranks(born, best))
            best = born;
    }
    return best;
}

static void follow_carry(nt_lineage *value, const nt_carry *carry, int depth)
{
    const nt_lineage *previous = depth < DEEPEST_WALK ? from_writers(value, carry, depth) : NULL;
    if (!previous && depth < 2 * DEEPEST_WALK) {
        previous = from_births(value, carry, depth);
        value->gap = previous ? carry->hops : 0;
    }
    if (!previous || (carry->unwritten && previous->origin.intent == NT_MEANT)) {
        begin(value, carry->unwritten ? NT_UNWRITTEN : NT_LOST);
        return;
    }
    inherit(value, previous);
    value->used |= value->gap > 0;
    value->origin.doubtful |= carry->doubtful && previous->origin.op == previous->op;
}

static bool find_read(nt_lineage *value, int depth)
{
    const nt_operand *input = value->operand;
    const nt_carry *carry = input->carries[value->kind];
    const nt_scan *scan = input->before || input->access != NT_READ ? input->before : input->after;
    bool held = nt_scan_kinds(scan) & ~input->stale & NT_KIND(value->kind);
    bool copied_in = value->op->site->source == NT_COPY && !input->buffer;

    if (input->access == NT_WRITE || (!carry && (!held || copied_in)))
        return false;
    if (carry)
        follow_carry(value, carry, depth);
    else
        begin(value, NT_LOST);
    observe(value, scan);
    return true;
}

/* What an op wrote */

static bool moves_data(const nt_op *op)
{
    nt_source source = op->site->source;
    return source == NT_COPY || source == NT_MEMSET || source == NT_API;
}

static bool may_depend_on(const nt_lineage *output, const nt_operand *input)
{
    int64_t index = output->operand->index;
    return !output->op->pairwise || index < 0 || input->index < 0 || input->index == index;
}

/* A kernel's pointer that is not const looks like an update, though most are only written. */
static bool was_only_held(const nt_lineage *input)
{
    return input->op->site->source == NT_LAUNCH && input->operand->access == NT_UPDATE;
}

/* An Inf does not spread in place, so more of them in an output are not the old ones. */
static bool was_overwritten(const nt_lineage *output, const nt_lineage *input)
{
    const nt_operand *operand = output->operand;
    if (input->operand != operand || !was_only_held(input) || !operand->before || !operand->after)
        return false;
    bool old = input->origin.beginning == NT_UNWRITTEN || input->origin.intent == NT_MEANT ||
               nt_op_moment(input->origin.op).step < nt_op_moment(output->op).step;
    nt_kind kind = output->kind;
    return old && operand->after->stats.non_finite[kind] > operand->before->stats.non_finite[kind];
}

static bool may_explain(const nt_lineage *output, const nt_lineage *input)
{
    bool meant = input->origin.intent == NT_MEANT;
    if (output->kind == NT_NAN)
        return input->kind == NT_NAN || (!meant && !moves_data(output->op));
    if (was_overwritten(output, input))
        return false;
    if (input->kind == output->kind)
        return true;
    if (moves_data(output->op))
        return false;
    if (input->kind != NT_NAN)
        return !meant || output->kind == NT_NEG_INF; /* +Inf beside a mask is a birth */

    /* A kernel can turn NaN into Inf, as in log(fmax(x, 0)). */
    return output->op->site->source != NT_CUBLAS && input->origin.beginning == NT_COMPUTED &&
           !was_only_held(input);
}

static bool explains_better(const nt_lineage *output, const nt_lineage *a, const nt_lineage *b)
{
    if (!b)
        return true;
    bool same_a = a->kind == output->kind, same_b = b->kind == output->kind;
    if (output->kind != NT_NAN && same_a != same_b)
        return same_a;
    if (compare_sorts(a, b) == 0 && was_only_held(a) != was_only_held(b))
        return was_only_held(b);
    return nt_lineage_outranks(a, b);
}

typedef struct {
    const nt_lineage *best;
    const nt_op *mask;
    bool ignored;
} explanation;

static void weigh(explanation *found, const nt_lineage *output, const nt_lineage *input)
{
    if (input->origin.intent == NT_MEANT && input->credible)
        found->mask = input->origin.op;
    if (!may_explain(output, input))
        return;
    if (!input->credible && output->operand->after)
        found->ignored = true;
    else if (explains_better(output, input, found->best))
        found->best = input;
}

static explanation explain(const nt_lineage *output, int depth)
{
    explanation found = {0};
    for (size_t i = 0; i < output->op->operands.count; i++) {
        nt_operand *operand = &output->op->operands.items[i];
        for (nt_kind kind = 0; may_depend_on(output, operand) && kind < NT_KIND_COUNT; kind++) {
            const nt_lineage *input = follow(AS_READ, output->op, operand, kind, depth);
            if (input)
                weigh(&found, output, input);
        }
    }
    return found;
}

static const nt_operand *source_of_copy(const nt_op *op)
{
    for (size_t i = 0; op->site->source == NT_COPY && i < op->operands.count; i++) {
        if (op->operands.items[i].access == NT_READ)
            return &op->operands.items[i];
    }
    return NULL;
}

static nt_beginning beginning_at(const nt_op *op)
{
    const nt_operand *source = source_of_copy(op);
    if (op->site->source == NT_COPY)
        return source && source->buffer ? NT_LOST : NT_HOST_DATA;
    if (op->site->source == NT_API)
        return NT_LOST;
    return op->site->source == NT_MEMSET ? NT_FILLED : NT_COMPUTED;
}

static bool overflows_sooner(const nt_operand *a, const nt_operand *b)
{
    return !(b->born & NT_INFS) || nt_format_max(a->format) < nt_format_max(b->format);
}

/* A kernel may compute one output from another. If it overflowed in several, the narrowest went
 * first, and an Inf came before a NaN. */
static void prefer_narrowest_output(nt_origin *origin)
{
    nt_op *op = origin->op;
    if (op->site->source != NT_LAUNCH || op->pairwise || origin->intent != NT_UNWANTED)
        return;
    for (size_t i = 0; i < op->operands.count; i++) {
        nt_operand *output = &op->operands.items[i];
        if (output == origin->operand || !(output->born & NT_INFS) || !output->after ||
            output->guessed || !overflows_sooner(output, origin->operand))
            continue;
        nt_origin other = *origin;
        other.operand = output;
        other.kind = output->born & NT_KIND(NT_POS_INF) ? NT_POS_INF : NT_NEG_INF;
        other.first_seen = output->after;
        if (nt_origin_intent(&other) == NT_UNWANTED)
            *origin = other;
    }
}

static void observe_output(nt_lineage *value)
{
    const nt_operand *source = source_of_copy(value->op);
    observe(value, value->operand->after || !source ? value->operand->after : source->before);
    value->used |= !moves_data(value->op);
}

static void find_written(nt_lineage *value, int depth)
{
    explanation found = explain(value, depth);
    if (found.best) {
        inherit(value, found.best);
        observe_output(value);
        return;
    }
    begin(value, beginning_at(value->op));
    value->origin.mask = found.mask;
    value->origin.ignored_input = found.ignored;
    observe_output(value);
    prefer_narrowest_output(&value->origin);

    /* With no statistics, a format that the tracer is sure of still vouches for what it says. */
    const nt_operand *output = value->operand;
    if (output->wrote & NT_KIND(value->kind) && output->format && !output->guessed)
        value->credible = true;
}

static const nt_lineage *follow(enum side side, nt_op *op, nt_operand *operand, nt_kind kind,
                                int depth)
{
    if (!operand->memo)
        operand->memo = XCNEW(struct nt_memo);
    memo_entry *entry = &operand->memo->entries[side][kind];
    if (entry->known_ops != op->process->written.ops) {
        *entry = (memo_entry){.lineage = {.op = op, .operand = operand, .kind = kind},
                              .exists = true,
                              .known_ops = op->process->written.ops};
        if (side == AS_WRITTEN)
            find_written(&entry->lineage, depth);
        else
            entry->exists = find_read(&entry->lineage, depth);
    }
    return side == AS_WRITTEN || entry->exists ? &entry->lineage : NULL;
}

const nt_lineage *nt_lineage_read(nt_op *op, nt_operand *operand, nt_kind kind)
{
    return follow(AS_READ, op, operand, kind, 0);
}

const nt_lineage *nt_lineage_written(nt_op *op, nt_operand *operand, nt_kind kind)
{
    return follow(AS_WRITTEN, op, operand, kind, 0);
}
