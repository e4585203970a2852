/* Steps from an operand to the op that wrote it or the next that read it, among those in memory. */
#ifndef NT_FLOW_H
#define NT_FLOW_H

#include "reports/trace/process.h"

/* An operand of an op. Both are NULL for none. */
typedef struct {
    const nt_op *op;
    const nt_operand *operand;
} nt_use;

/* Loops over the scanned inputs that `output` may depend on, integers included. */
#define nt_each_input(input, op, output)                                                           \
    for (const nt_operand *input = NULL; /* NOLINT(*-parentheses) */                               \
         ((input) = nt_next_input(op, output, input));)

const nt_operand *nt_next_input(const nt_op *op, const nt_operand *output, const nt_operand *last);

/* Of those inputs: the one with this argument's name, and the largest float. Either may be NULL. */
const nt_operand *nt_input_named(nt_use output, const char *arg);
const nt_operand *nt_widest_input(nt_use output);

nt_use nt_writer_of(nt_use input);

/* The first op to read an output's non-finite values, and then what that op made of them. */
nt_use nt_first_reader_of(nt_use output);
nt_use nt_passed_on_by(nt_use input);

/* Whichever of those two comes next. */
nt_use nt_next_use(nt_use use);

/* Where the non-finite values are first read inside a module. */
nt_use nt_entry_to_model(nt_use use);

/* The lasting tensor that they are in, or are only copied to. */
nt_use nt_destination_of(nt_use use);

/* The lasting or named tensor that an operand is, or is a cast of. A tensor gets its name only when
 * the model first runs, so an op of set-up does not carry it. `name` is NULL if it has none. */
typedef struct {
    const char *name;
    nt_role role;
} nt_identity;

nt_identity nt_identity_of(nt_use use);
const char *nt_label_of(nt_use use); /* that name, else the argument's */

static inline bool nt_role_is_lasting(nt_role role)
{
    return role == NT_PARAMETER || role == NT_OPTIMIZER_STATE || role == NT_MODULE_BUFFER;
}

#endif
