/* Checks one op. A source opens an inspection, describes the op, and brackets the real call:
 *
 *     if (nt_inspection_open(&inspection, ...)) {
 *         nt_op_add(inspection.op, &operand);
 *         nt_inspection_before(&inspection);
 *     }
 *     ... the real call ...
 *     nt_inspection_close(&inspection, succeeded);
 *
 * Checks go into the op's own stream, and nothing waits for them. */
#ifndef NT_INSPECTION_H
#define NT_INSPECTION_H

#include "tracer/checker/stream.h"

typedef struct {
    nt_op *op; /* NULL unless open */
    CUstream handle;
    nt_stream *stream;          /* NULL for an op on the host, or if the stream cannot be used */
    CUcontext borrowed_context; /* pushed around our own calls, if it is not the current one */
    struct nt_capture *capture; /* that the stream is part of; holds a reference */
    nt_scratch *scratch;
    unsigned snapshots;
    size_t placed;           /* operands */
    bool outputs_come_later; /* the source adds them after the real call */
} nt_inspection;

/* `handle` is never 0 for the default stream, but CU_STREAM_LEGACY or CU_STREAM_PER_THREAD; NULL
 * is for an op that is all on the host. False if there is no op to describe: the tracer is not
 * running, or the stream is part of a capture that takes no checks. */
bool nt_inspection_open(nt_inspection *inspection, nt_source source, const char *name,
                        const void *caller, CUstream handle);

/* The same, for a source that knows its site, and learns its stream from its operands. */
bool nt_inspection_open_at(nt_inspection *inspection, const nt_site *site);

/* `context`, unless NULL, is the one that a default stream belongs to. False if the stream is
 * part of a capture that takes no checks. */
bool nt_inspection_use_stream(nt_inspection *inspection, CUstream handle, CUcontext context);

/* These bracket CUDA calls that need the stream's context to be current. */
void nt_inspection_enter_context(const nt_inspection *inspection);
void nt_inspection_leave_context(const nt_inspection *inspection);

/* Places the operands that have been added since last time, which the calls below would otherwise
 * take the lock for. The stream must be known, if they need one. Needs the lock. */
void nt_inspection_place(nt_inspection *inspection);

/* Scans the inputs. */
void nt_inspection_before(nt_inspection *inspection);

/* For an op with no inferred operand: lets other ops use its scratch while it stays open. */
void nt_inspection_set_aside(nt_inspection *inspection);

/* Scans the outputs and hands the op to the recorder. Does nothing unless open. */
void nt_inspection_close(nt_inspection *inspection, bool succeeded);

/* Closes an open inspection, and records nothing of it. */
void nt_inspection_discard(nt_inspection *inspection);

/* Begins a step with the next op. */
void nt_inspection_mark_step(const nt_step_mark *mark);

#endif
