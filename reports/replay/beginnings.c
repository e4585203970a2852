/* How a value began, when nothing earlier explains it. */
#include "reports/replay/lineage.h"
#include "reports/replay/ranges.h"

#define FILLS        (NT_OPS(FILL) | NT_OPS(SELECT) | NT_OPS(SCATTER) | NT_OPS(GATHER))
#define LONGEST_WAIT 4096 /* in ops, for a collective */

const nt_operand *nt_source_of_copy(const nt_op *op)
{
    for (size_t i = 0; op->site->source == NT_COPY && i < op->operands.count; i++) {
        if (op->operands.items[i].access == NT_READ)
            return &op->operands.items[i];
    }
    return NULL;
}

/* The writer may be among the ops that were dropped. */
static bool may_have_missed_writer(const nt_process *process)
{
    return process->reported.dropped > 0;
}

/* PyTorch shows every op, so data that none wrote came from NumPy, a file or another process. */
nt_beginning nt_beginning_of_input(const nt_lineage *value, const nt_carry *carry)
{
    if (carry && carry->unwritten)
        return NT_UNWRITTEN;
    bool has_writer = carry && carry->from.count;
    bool from_outside = value->op->site->source == NT_ATEN && !has_writer &&
                        !may_have_missed_writer(value->op->process);
    return from_outside ? NT_HOST_DATA : NT_LOST;
}

nt_beginning nt_beginning_of_output(const nt_lineage *value)
{
    const nt_op *op = value->op;
    const nt_operand *source = nt_source_of_copy(op);
    switch (op->site->source) {
    case NT_COPY:
        return source && source->buffer ? NT_LOST : NT_HOST_DATA;
    case NT_API:
        return NT_LOST;
    case NT_MEMSET:
        return NT_FILLED;
    default:
        return nt_op_is(op, FILLS) && nt_scalar_of_kind(op, value->kind) ? NT_FILLED : NT_COMPUTED;
    }
}

bool nt_was_first_seen_off_python(const nt_origin *origin)
{
    return origin->op->site->source == NT_ATEN && !origin->op->site->stack.count &&
           (origin->beginning == NT_HOST_DATA || origin->beginning == NT_UNWRITTEN);
}

/* So the answer is the same on every device: `.to(device)` is no op where it changes nothing. */
static bool is_transfer(const nt_op *op)
{
    return strcmp(op->site->stem, "to_copy") == 0 || strcmp(op->site->stem, "pin_memory") == 0;
}

/* Bad data is best shown where it came in, as by the copy that loads a checkpoint. Garbage is
 * copied about all the time, and is best shown where it was first computed with. */
bool nt_is_first_real_use(const nt_lineage *value)
{
    const nt_origin *origin = &value->origin;
    if (value->op->site->source != NT_ATEN || value->used || value->kind != origin->kind ||
        origin->intent != NT_UNWANTED)
        return false;
    if (origin->beginning == NT_UNWRITTEN)
        return !nt_was_first_seen_off_python(origin) ||
               !nt_op_is(value->op, NT_OPS(COPY) | NT_OPS(COLLECTIVE));
    return origin->beginning == NT_HOST_DATA && is_transfer(origin->op);
}

/* For CUDA tensors, gathers and scatters, gloo receives into a tensor of its own and then copies
 * that to the collective's output. */
nt_operand *nt_collective_behind(const nt_lineage *output, const nt_lineage *input, nt_op **op)
{
    const nt_op *copy = output->op;
    if (!nt_op_is(copy, NT_OPS(COPY)) || !nt_was_first_seen_off_python(&input->origin))
        return NULL;
    for (uint64_t age = 1; age < LONGEST_WAIT && age < copy->id; age++) {
        *op = nt_map_get(&copy->process->ops, copy->id - age);
        if (!*op || !nt_op_is(*op, NT_OPS(COLLECTIVE)))
            continue;
        for (size_t i = 0; i < (*op)->operands.count; i++) {
            nt_operand *result = &(*op)->operands.items[i];
            if (result->pending && result->buffer == output->operand->buffer) {
                (*op)->kept = true;
                return result;
            }
        }
    }
    return NULL;
}

static bool overflows_sooner(const nt_operand *a, const nt_operand *b)
{
    return !(b->born & NT_INFS) || nt_format_max(a->format) < nt_format_max(b->format);
}

/* A kernel may compute one output from another. If it overflowed in several, the narrowest went
 * first, and an Inf came before a NaN. */
void nt_prefer_narrowest_output(nt_origin *origin)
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
