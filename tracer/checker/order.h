/* Which of the latest 64 ops are known to finish before some point, and so which may race.
 * All of these need the lock. */
#ifndef NT_ORDER_H
#define NT_ORDER_H

#include "tracer/core/op.h"

/* A point in a stream, an event or the host's run. A zeroed one follows nothing. */
typedef struct {
    uint64_t follows; /* a bit for each recent op */
    uint64_t as_of;   /* the count of ops when those bits were last brought up to date */
} nt_order;

/* Notes that `later` comes after all that `earlier` comes after. */
void nt_order_join(nt_order *later, nt_order *earlier);

/* Notes that the host has waited for `point`, so that all new work follows it. */
void nt_order_host_waited(nt_order *point);

/* Puts an op, whose operands have been placed in their buffers, at the end of a stream. Marks it
 * and each recent op that it may race with. */
void nt_order_enter(nt_order *stream, nt_op *op);

#endif
