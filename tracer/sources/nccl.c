/* NCCL enqueues nothing until the outermost group ends, so calls are only noted as they are made,
 * and all are checked around that end. A call outside any group is a group of one. */
#include "tracer/sources/nccl.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/core/situation.h"
#include "tracer/hooks/resolve.h"
#include "tracer/recorder/queue.h"

typedef struct {
    nt_nccl_arguments given;
    int rank, ranks, device;
    bool knows_communicator;
    nt_situation situation;
    nt_inspection inspection;
} transfer;

static NT_THREAD_LOCAL unsigned open_groups;
static NT_THREAD_LOCAL NT_ARRAY(transfer) group;

/* Whether a call to NCCL has passed the hooks: in this process, and on this thread. */
static atomic_bool is_hooked;
static NT_THREAD_LOCAL bool has_called_nccl;

static nt_format format_of(nt_nccl_code type)
{
#define ROW(name, code, format) [code] = (format),
    static const nt_format formats[] = {NT_NCCL_TYPES(ROW)};
#undef ROW
    return type < NT_COUNT(formats) ? formats[type] : NT_NO_FORMAT;
}

static bool ask(const nt_call *call, const char *question, struct ncclComm *comm, int *answer)
{
    nt_nccl_query *query = nt_resolve_sibling(call->real, question);
    return comm && query && query(comm, answer) == 0;
}

static void add_buffer(const transfer *noted, const char *arg, nt_access access, const void *data,
                       unsigned extent)
{
    const nt_nccl_arguments *given = &noted->given;
    if (!extent || ((extent & NT_NCCL_ON_ROOT) && noted->rank != given->root))
        return;
    nt_operand operand =
        nt_operand_flat(arg, access, (uintptr_t)data, format_of(given->type), given->count);
    if (extent & NT_NCCL_EACH)
        nt_operand_reshape(&operand, 2, (int64_t[]){noted->ranks, (int64_t)given->count});
    operand.unscanned = !nt_format_is_float(operand.format);
    nt_op_add(noted->inspection.op, &operand);
}

static void describe(const transfer *noted)
{
    const nt_nccl_arguments *given = &noted->given;
    nt_op *op = noted->inspection.op;
    op->phase = noted->situation.phase;
    op->micro_batch = noted->situation.micro_batch;
    if (!noted->knows_communicator || format_of(given->type) == NT_NO_FORMAT) {
        nt_op_unchecked(op, "its communicator or its type could not be read");
        op->writes_anywhere = true;
        return;
    }
    nt_op_add_number(op, "rank", noted->rank);
    nt_op_add_number(op, "ranks", noted->ranks);
    nt_op_add_number(op, "device", noted->device);
    add_buffer(noted, "sendbuff", NT_READ, given->send, given->sent);
    add_buffer(noted, "recvbuff", NT_WRITE, given->receive, given->received);
}

static void check_inputs(transfer *noted)
{
    nt_inspection *inspection = &noted->inspection;
    if (!nt_inspection_open_at(inspection, noted->situation.site))
        return;
    if (!nt_inspection_use_stream(inspection, noted->given.stream, NULL)) {
        nt_inspection_discard(inspection);
        return;
    }
    describe(noted);
    nt_inspection_before(inspection);
    nt_inspection_set_aside(inspection);
}

static void forget_group(void)
{
    free(group.items);
    memset(&group, 0, sizeof group);
}

/* A non-blocking communicator enqueues its work later, so a check placed now would read old data.
 */
static void check_outputs(nt_call *call, bool succeeded)
{
    bool is_late = call->status == NT_NCCL_IN_PROGRESS;
    nt_array_each(noted, &group) {
        if (!noted->inspection.op)
            continue;
        nt_array_each(operand, &noted->inspection.op->operands)
            operand->pending = is_late && operand->access == NT_WRITE;
        nt_inspection_close(&noted->inspection, succeeded || is_late);
    }
    forget_group();
}

static void launch_group(nt_call *call)
{
    nt_array_each(noted, &group)
        check_inputs(noted);
    call->finish = check_outputs;
    is_hooked = has_called_nccl = true;
}

static void forget_if_refused(nt_call *call, bool succeeded)
{
    if (!succeeded && call->status != NT_NCCL_IN_PROGRESS)
        group.count--;
}

static bool note_transfer(const nt_call *call, const nt_nccl_arguments *given)
{
    const char *name = call->hook->name;
    transfer noted = {.given = *given};
    if (!nt_call_stands_alone(call, name) || !nt_tracer_admits_op() ||
        !nt_situation_here(NT_SOURCE_NCCL, name, call->caller, &noted.situation))
        return false;
    noted.given.stream = nt_call_stream(call, given->stream);
    noted.knows_communicator = ask(call, "ncclCommUserRank", given->comm, &noted.rank) &&
                               ask(call, "ncclCommCount", given->comm, &noted.ranks) &&
                               ask(call, "ncclCommCuDevice", given->comm, &noted.device);
    if (nt_array_push(&group, noted))
        return true;
    nt_queue_count_drop();
    return false;
}

void nt_nccl_transfer(nt_call *call, const nt_nccl_arguments *given)
{
    if (!call->outermost)
        return;
    bool is_noted = note_transfer(call, given);
    if (!open_groups)
        launch_group(call);
    else if (is_noted)
        call->finish = forget_if_refused;
}

void nt_nccl_group_started(const nt_call *call)
{
    open_groups += call->outermost;
}

static bool ends_outermost_group(const nt_call *call)
{
    return call->outermost && open_groups && --open_groups == 0;
}

void nt_nccl_group_ending(nt_call *call)
{
    if (ends_outermost_group(call))
        launch_group(call);
}

void nt_nccl_group_abandoned(const nt_call *call)
{
    if (ends_outermost_group(call))
        forget_group();
}

bool nt_nccl_owns_kernel(const char *name)
{
    static const char *const marks[] = {"ncclDevKernel", "ncclKernel_", "ncclSymDevKernel",
                                        "ncclSymkDevKernel"};
    for (size_t i = 0; i < NT_COUNT(marks); i++) {
        if (strstr(name, marks[i]))
            return true;
    }
    return false;
}

/* Their arguments are private, and other ranks write to what those point at. */
void nt_nccl_launch(nt_call *call, const char *kernel, CUstream stream)
{
    /* A non-blocking communicator launches from a thread of its own, for an op that is recorded. */
    if (is_hooked && !has_called_nccl)
        return;
    if (nt_call_inspect(call, NT_SOURCE_LAUNCH, kernel, stream))
        nt_call_give_up(call, "NCCL launched it for a call that passed no hook");
}
