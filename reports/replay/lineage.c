/* Walks back from a non-finite value to where it began.
 *
 * Every step goes to an op with a lower id, so the walk ends whatever a file says. */
#include "reports/replay/lineage.h"

#include "reports/replay/passage.h"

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
    value->rival = previous->rival;
}

static void move_origin_here(nt_lineage *value)
{
    if (!value->origin.entry)
        value->origin.entry = value->origin.op->site;
    value->origin.op = value->op;
    value->origin.operand = value->operand;
    value->origin.first_seen = NULL;
    value->previous = NULL;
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
        if (!best || nt_compare_sorts(written, best) < 0)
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
    if (carry->unwritten && value->op->site->source == NT_ATEN) {
        begin(value, NT_UNWRITTEN); /* `from` is only the op that allocated it */
        return;
    }
    const nt_lineage *previous = depth < DEEPEST_WALK ? from_writers(value, carry, depth) : NULL;
    if (!previous && depth < 2 * DEEPEST_WALK) {
        previous = from_births(value, carry, depth);
        value->gap = previous ? carry->hops : 0;
    }
    if (!previous || (carry->unwritten && previous->origin.intent == NT_MEANT)) {
        begin(value, nt_beginning_of_input(value, carry));
        return;
    }
    inherit(value, previous);
    value->used |= value->gap > 0;
    if (nt_is_first_real_use(value))
        move_origin_here(value);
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
        begin(value, nt_beginning_of_input(value, NULL));
    observe(value, scan);
    return true;
}

/* What an op wrote */

static bool explains_better(const nt_lineage *output, const nt_lineage *a, const nt_lineage *b)
{
    if (!b)
        return true;
    bool same_a = a->kind == output->kind, same_b = b->kind == output->kind;
    if (output->kind != NT_NAN && same_a != same_b)
        return same_a;
    if (nt_compare_sorts(a, b) == 0 && nt_was_only_held(a) != nt_was_only_held(b))
        return nt_was_only_held(b);
    return nt_lineage_outranks(a, b);
}

typedef struct {
    const nt_lineage *best, *rival;
    const nt_op *mask;
    bool ignored;
} explanation;

static void weigh(explanation *found, const nt_lineage *output, const nt_lineage *input)
{
    if (input->origin.intent == NT_MEANT && input->credible)
        found->mask = input->origin.op;
    if (!nt_may_explain(output, input))
        return;
    if (!input->credible && output->operand->after) {
        found->ignored = true;
        return;
    }
    const nt_lineage *loser = input;
    if (explains_better(output, input, found->best)) {
        loser = found->best;
        found->best = input;
    }
    if (loser && nt_are_rivals(output->op, found->best, loser))
        found->rival = loser;
}

static explanation explain(const nt_lineage *output, int depth)
{
    explanation found = {0};
    for (size_t i = 0; i < output->op->operands.count; i++) {
        nt_operand *operand = &output->op->operands.items[i];
        bool feeds = nt_op_feeds(output->op, operand, output->operand);
        for (nt_kind kind = 0; feeds && kind < NT_KIND_COUNT; kind++) {
            const nt_lineage *input = follow(AS_READ, output->op, operand, kind, depth);
            if (input)
                weigh(&found, output, input);
        }
    }
    return found;
}

static void observe_output(nt_lineage *value)
{
    const nt_operand *source = nt_source_of_copy(value->op);
    observe(value, value->operand->after || !source ? value->operand->after : source->before);
    bool made_here = value->origin.op == value->op && value->origin.beginning == NT_COMPUTED;
    value->used |= made_here || !nt_op_only_moves(value->op);
}

static void find_written(nt_lineage *value, int depth)
{
    explanation found = explain(value, depth);
    if (found.best) {
        nt_op *collective;
        nt_operand *result = nt_collective_behind(value, found.best, &collective);
        if (result)
            found.best = follow(AS_WRITTEN, collective, result, value->kind, depth + 1);
        inherit(value, found.best);
        if (found.rival)
            value->rival = found.rival->origin.op;
        observe_output(value);
        return;
    }
    begin(value, nt_beginning_of_output(value));
    value->origin.mask = found.mask;
    value->origin.ignored_input = found.ignored;
    observe_output(value);
    nt_prefer_narrowest_output(&value->origin);

    /* With no statistics, a format that the tracer is sure of still vouches for what it says. */
    const nt_operand *output = value->operand;
    if (output->wrote & NT_KIND(value->kind) && output->format && !output->guessed)
        value->credible = true;
}

static const nt_lineage *follow(enum side side, nt_op *op, nt_operand *operand, nt_kind kind,
                                int depth)
{
    if (!operand->memo)
        operand->memo = nt_op_allocate(op, sizeof(struct nt_memo));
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
