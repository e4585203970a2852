#include "tracer/recorder/loop.h"

#include "tracer/base/map.h"

bool nt_loop_begins_at(const nt_loop_head *head, const nt_op *op)
{
    if (op->site != head->site)
        return false;
    return !head->address || (head->operand < op->operands.count &&
                              op->operands.items[head->operand].address == head->address);
}

static bool computes(const nt_op *op)
{
    return op->site->source == NT_SOURCE_CUBLAS || op->site->source == NT_SOURCE_LAUNCH ||
           op->site->source == NT_SOURCE_GRAPH;
}

static bool multiplies(const nt_op *op)
{
    return op->site->source == NT_SOURCE_CUBLAS;
}

static bool any_from(const nt_ops *ops, size_t begin, bool (*test)(const nt_op *))
{
    for (size_t i = begin; i < ops->count; i++) {
        if (test(ops->items[i]))
            return true;
    }
    return false;
}

/* A step computes; and if the program uses cuBLAS at all, so does its step. */
static bool could_hold_a_step(const nt_ops *ops, size_t begin)
{
    return any_from(ops, begin, any_from(ops, 0, multiplies) ? multiplies : computes);
}

static size_t count_turns(const nt_ops *ops, const nt_loop_head *head)
{
    size_t turns = 0;
    nt_array_each(op, ops)
        turns += nt_loop_begins_at(head, *op);
    return turns;
}

/* Of the tensors that come round again, the one that does so least often. A copy's place in a
 * data set comes round too, but only once an epoch. */
static nt_loop_head head_at(const nt_ops *ops, const nt_op *first)
{
    nt_loop_head best = {.site = first->site};
    size_t fewest = count_turns(ops, &best);
    for (size_t i = 0; computes(first) && i < first->operands.count; i++) {
        nt_loop_head head = {first->site, i, first->operands.items[i].address};
        size_t turns = count_turns(ops, &head);
        if (turns > 1 && turns < fewest) {
            best = head;
            fewest = turns;
        }
    }
    return best;
}

/* Whether the site runs twice with no computing in between, as one does that uploads every tensor.
 */
static bool runs_in_bursts(const nt_ops *ops, const nt_site *site)
{
    bool idle_since_last = false;
    nt_array_each(op, ops) {
        if (computes(*op))
            idle_since_last = false;
        else if ((*op)->site == site && idle_since_last)
            return true;
        else if ((*op)->site == site)
            idle_since_last = true;
    }
    return false;
}

/* The loop's head is the earliest op whose site runs again from `begin` on, and could begin a step.
 */
static bool find_head(const nt_ops *ops, size_t begin, nt_loop_head *head)
{
    nt_map in_loop = {0};
    for (size_t i = begin; i < ops->count; i++)
        nt_map_add(&in_loop, ops->items[i]->site->id);
    size_t first = 0;
    for (; first < begin; first++) {
        const nt_site *site = ops->items[first]->site;
        if (nt_map_remove(&in_loop, site->id) && !runs_in_bursts(ops, site))
            break;
    }
    nt_map_clear(&in_loop, NULL);
    if (first == begin)
        return false;
    *head = head_at(ops, ops->items[first]);
    return true;
}

static bool reads_back(const nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        if (operand->read_back || operand->asserted)
            return true;
    }
    return false;
}

bool nt_loop_find_by_read_back(const nt_ops *ops, nt_loop_head *head)
{
    const nt_op *last = ops->items[ops->count - 1];
    if (!reads_back(last))
        return false;
    size_t begin = ops->count - 1;
    while (begin > 0 && ops->items[begin - 1]->site != last->site)
        begin--;
    return begin > 0 && could_hold_a_step(ops, begin) && find_head(ops, begin, head);
}

static uint64_t identity_of(const nt_op *op)
{
    uint64_t identity = nt_hash(0, op->site->id);
    nt_array_each(operand, &op->operands)
        identity = nt_hash(identity, operand->address);
    return identity;
}

bool nt_loop_find_by_repeats(const nt_ops *ops, nt_loop_head *head)
{
    size_t begin = ops->count - ops->count / 2;
    size_t repeats = 0;
    nt_map seen = {0};
    for (size_t i = 0; i < ops->count; i++)
        repeats += !nt_map_add(&seen, identity_of(ops->items[i])) && i >= begin;
    nt_map_clear(&seen, NULL);

    bool mostly = 3 * repeats >= 2 * (ops->count - begin);
    return mostly && could_hold_a_step(ops, begin) && find_head(ops, begin, head);
}
