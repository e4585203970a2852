#include "tracer/recorder/births.h"

#include "tracer/base/map.h"

/* A birth keeps the births of its own inputs, as NaN does the Inf that it was made of. Values that
 * turn from kind to kind for ever would make a chain without end. */
#define MAX_GENERATIONS 6

static bool feeds(const nt_op *op, const nt_operand *input, const nt_operand *output)
{
    return !op->pairwise || !input->list_position || !output->list_position ||
           input->list_position == output->list_position;
}

nt_kinds nt_kinds_feeding(const nt_op *op, const nt_operand *output)
{
    nt_kinds kinds = 0;
    nt_array_each(input, &op->operands) {
        if (input->carried && feeds(op, input, output))
            kinds |= input->carried;
    }
    return kinds;
}

/* When there are too many, the oldest stays and the rest are the newest. */
static void add_birth(nt_carry *carry, nt_op *birth)
{
    if (birth->generation >= MAX_GENERATIONS)
        return;
    unsigned oldest = 0;
    for (unsigned i = 0; i < carry->birth_count; i++) {
        if (carry->births[i] == birth)
            return;
        if (carry->births[i]->id < carry->births[oldest]->id)
            oldest = i;
    }
    if (carry->birth_count < NT_MAX_BIRTHS) {
        carry->births[carry->birth_count++] = nt_op_retain(birth);
        return;
    }
    bool is_oldest = birth->id < carry->births[oldest]->id;
    unsigned victim = oldest;
    for (unsigned i = 0; !is_oldest && i < NT_MAX_BIRTHS; i++) {
        if (i != oldest && (victim == oldest || carry->births[i]->id < carry->births[victim]->id))
            victim = i;
    }
    if (is_oldest || birth->id > carry->births[victim]->id) {
        nt_op_release(carry->births[victim]);
        carry->births[victim] = nt_op_retain(birth);
    }
}

/* Returns whether any input had births of this kind to pass on. */
static bool inherit(nt_carry *carry, nt_kind kind, const nt_op *op, const nt_operand *output)
{
    bool inherited = false;
    nt_array_each(input, &op->operands) {
        if (!(input->carried >> kind & 1) || !feeds(op, input, output))
            continue;
        const nt_carry *earlier = &input->carries[kind];
        for (unsigned i = 0; i < earlier->birth_count; i++)
            add_birth(carry, earlier->births[i]);
        if (earlier->birth_count && earlier->hops >= carry->hops)
            carry->hops = earlier->hops + 1;
        inherited |= earlier->birth_count != 0;
    }
    return inherited;
}

void nt_carry_add_writer(nt_carry *carry, nt_kind kind, nt_op *op, const nt_operand *output)
{
    unsigned index = output ? (unsigned)(output - op->operands.items) : 0;
    for (unsigned i = 0; i < carry->writer_count; i++) {
        if (carry->writers[i].op == op->id && carry->writers[i].operand == index)
            return;
    }
    if (carry->writer_count == NT_MAX_WRITERS)
        return;
    carry->writers[carry->writer_count].op = op->id;
    carry->writers[carry->writer_count++].operand = index;

    /* The first reader of a value that has no writer stands in for its birth. */
    if (!output || !inherit(carry, kind, op, output))
        add_birth(carry, op);
}

/* A sum, so that the births' order makes no difference, and with none counted twice. */
static uint64_t carry_fingerprint(const nt_carry *carry)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < carry->birth_count; i++) {
        unsigned first = 0;
        while (carry->births[first]->fingerprint != carry->births[i]->fingerprint)
            first++;
        if (first == i)
            sum += carry->births[i]->fingerprint;
    }
    return sum;
}

void nt_births_seal(nt_op *op)
{
    uint64_t behind = 0;
    nt_array_each(input, &op->operands) {
        nt_each_kind(kind, input->carried) {
            const nt_carry *carry = &input->carries[kind];
            behind += carry_fingerprint(carry);
            for (unsigned i = 0; i < carry->birth_count; i++) {
                if (carry->births[i]->generation >= op->generation)
                    op->generation = carry->births[i]->generation + 1;
            }
        }
    }
    op->fingerprint = nt_hash_pair(op->site->id, behind);
}

uint64_t nt_births_fingerprint(const nt_op *op, const nt_operand *operand, nt_kinds kinds)
{
    bool is_output = operand->after != NULL;
    uint64_t fingerprint = is_output && operand->born ? op->fingerprint : 0;
    nt_array_each(input, &op->operands) {
        if (is_output ? !feeds(op, input, operand) : input != operand)
            continue;
        nt_each_kind(kind, input->carried & kinds)
            fingerprint += carry_fingerprint(&input->carries[kind]);
    }
    return nt_hash_pair(fingerprint, kinds);
}
