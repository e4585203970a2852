/* Which non-finite values an op can pass on, and as what. */
#ifndef NT_PASSAGE_H
#define NT_PASSAGE_H

#include "reports/replay/lineage.h"

/* Whether the op writes only values that it was given, but for a cast. */
bool nt_op_only_moves(const nt_op *op);

/* Whether what an op wrote may have come from this input of the same op. */
bool nt_may_explain(const nt_lineage *output, const nt_lineage *input);

/* A kernel's pointer that is not const looks like an update, though most are only written. */
static inline bool nt_was_only_held(const nt_lineage *input)
{
    return input->op->site->source == NT_LAUNCH && input->operand->access == NT_UPDATE;
}

#endif
