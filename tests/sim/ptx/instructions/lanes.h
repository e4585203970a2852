/* What the instructions' handlers are built from. */
#ifndef SIM_PTX_INSTRUCTIONS_LANES_H
#define SIM_PTX_INSTRUCTIONS_LANES_H

#include "tests/sim/ptx/decode.h"
#include "tests/sim/ptx/machine.h"

#define UNUSED __attribute__((unused))

/* Begins a handler. Few need all three parameters. */
#define HANDLER(name)                                                                              \
    static void name(UNUSED warp *w, UNUSED const instruction *in, UNUSED lane_mask lanes)

static inline uint64_t *operand_row(const warp *w, const instruction *in, unsigned position)
{
    return row_of(w, in->operands[position]);
}

static inline void write_lanes(warp *w, operand to, const uint64_t *restrict values,
                               lane_mask lanes)
{
    uint64_t *restrict target = row_of(w, to);

    for (uint64_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t chosen = -((uint64_t)lanes >> lane & 1);

        target[lane] = (values[lane] & chosen) | (target[lane] & ~chosen);
    }
}

/* The names that an expression given to the macros below may use: the sources `a`, `b`, `c` and
 * `d` of one lane, and the instruction's first `type`. */
#define LANE_SOURCES(lane)                                                                         \
    UNUSED const data_type *type = in->type;                                                       \
    UNUSED uint64_t a = operand_row(w, in, 1)[lane];                                               \
    UNUSED uint64_t b = operand_row(w, in, 2)[lane];                                               \
    UNUSED uint64_t c = operand_row(w, in, 3)[lane];                                               \
    UNUSED uint64_t d = operand_row(w, in, 4)[lane]

/* Defines a handler that sets its first operand to an expression. It evaluates that for all 32
 * lanes, active or not, so that the loop vectorises: the expression must be cheap and harmless. */
#define VECTORISED(name, expression)                                                               \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        row results;                                                                               \
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {                                        \
            LANE_SOURCES(lane);                                                                    \
            results[lane] = (expression);                                                          \
        }                                                                                          \
        write_lanes(w, in->operands[0], results, lanes);                                           \
    }

/* The same, for the active lanes only. */
#define PER_LANE(name, expression)                                                                 \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        uint64_t *results = operand_row(w, in, 0);                                                 \
        FOR_EACH_LANE(lane, lanes) {                                                               \
            LANE_SOURCES(lane);                                                                    \
            results[lane] = (expression);                                                          \
        }                                                                                          \
    }

/* The lanes that a collective instruction names in its last operand. */
static inline lane_mask named_members(const warp *w, const instruction *in, lane_mask lanes)
{
    const uint64_t *masks = operand_row(w, in, in->operand_count ? in->operand_count - 1 : 0);
    lane_mask members = 0;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        members |= (lane_mask)masks[lane] & -(lanes >> lane & 1);
    return members;
}

/* For tables of forms. */
static inline bool has_two_sources(const instruction *in)
{
    return in->operand_count == 3;
}

/* atomic.c: what `atom`, `red` and `redux` make of an old value and their operands. */
uint64_t combine(const instruction *in, uint64_t old, uint64_t b, uint64_t c);

#endif
