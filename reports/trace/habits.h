/* What a process was seen to do as a matter of course, so that no remedy tells it to. */
#ifndef NT_HABITS_H
#define NT_HABITS_H

#include "reports/trace/op.h"

typedef struct {
    bool trains;      /* it ran a backward pass */
    bool clips;       /* it scaled or clamped gradients after one */
    bool accumulates; /* it ran more than one in a step */
} nt_habits;

/* Also keeps the `latest` of the op's site. */
void nt_learn_habits(const nt_op *op);

#endif
