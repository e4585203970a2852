/* Groups, and how their transfers reach a stream: at the outermost end, or later from a thread. */
#include <pthread.h>
#include <unistd.h>

#include "tests/sim/common/services.h"
#include "tests/sim/nccl/transfer.h"

#define LATENESS_US 20000

typedef struct {
    transfer **calls;
    size_t count;
} group;

static _Thread_local unsigned depth;
static _Thread_local group open_group;
static const sim_services *_Atomic services;

void *device_range(const void *address, size_t size)
{
    return services->bytes((CUdeviceptr)address, size);
}

static bool use_device(CUdevice device)
{
    CUcontext context;
    return link_primary_context(&context, device) == CUDA_SUCCESS &&
           legacy_driver.CtxSetCurrent(context) == CUDA_SUCCESS;
}

static bool find_services(void)
{
    const void *table;
    if (link_start() || legacy_driver.GetExportTable(&table, &SIM_SERVICES_ID))
        return false;
    services = table;
    return true;
}

static bool launch(const char *name, native_kernel *body, transfer *call)
{
    CUfunction kernel;
    void *parameters[] = {&call};
    return !services->make_kernel(&kernel, name, body, sizeof(transfer *)) &&
           !legacy_driver.LaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, call->stream, parameters, NULL);
}

static bool enqueue_sending(transfer *call)
{
    CUstreamCaptureStatus capture;
    if (!use_device(call->comm->device) || legacy_driver.StreamIsCapturing(call->stream, &capture))
        return false;
    call->captured = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return launch("ncclDevKernel_Send", messages_send, call);
}

/* A host function stalls only its own stream, as a kernel that spins does on a GPU. */
static bool enqueue_receiving(transfer *call)
{
    return use_device(call->comm->device) &&
           !legacy_driver.LaunchHostFunc(call->stream, messages_await, call) &&
           launch("ncclDevKernel_Receive", messages_receive, call);
}

/* All sending comes first, so that no order of a group's calls can deadlock. */
static ncclResult_t enqueue(group ended)
{
    bool fine = find_services();
    CUdevice device = fine ? link_device() : 0;
    for (size_t i = 0; fine && i < ended.count; i++)
        fine = enqueue_sending(ended.calls[i]);
    for (size_t i = 0; fine && i < ended.count; i++)
        fine = enqueue_receiving(ended.calls[i]);
    free(ended.calls);
    return fine && use_device(device) ? ncclSuccess : ncclUnhandledCudaError;
}

static void *enqueue_late(void *argument)
{
    group *ended = argument;
    ncclComm_t comm = ended->calls[0]->comm;
    usleep(LATENESS_US);
    comm->state = enqueue(*ended);
    free(ended);
    return NULL;
}

/* The first call's communicator reports on the whole group. */
static ncclResult_t enqueue_in_background(group ended)
{
    group *copy = sim_alloc(sizeof *copy);
    *copy = ended;
    ended.calls[0]->comm->state = ncclInProgress;
    pthread_t thread;
    if (pthread_create(&thread, NULL, enqueue_late, copy) != 0) {
        sim_say("cannot start a thread");
        abort();
    }
    pthread_detach(thread);
    return ncclInProgress;
}

ncclResult_t ncclGroupStart(void)
{
    depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    if (!depth)
        return ncclInvalidUsage;
    if (--depth || !open_group.count)
        return ncclSuccess;
    group ended = open_group;
    open_group = (group){0};
    return ended.calls[0]->comm->blocking ? enqueue(ended) : enqueue_in_background(ended);
}

static bool is_simulated(const transfer *call)
{
    int ranks = call->comm->ranks;
    if (element_size(call->type) && call->op <= ncclAvg && call->to < ranks && call->from < ranks)
        return true;
    sim_say("NCCL was given a rank that is out of range, or a type or operation that it lacks");
    return false;
}

static void number_messages(transfer *call)
{
    ncclComm_t comm = call->comm;
    for (int rank = 0; rank < comm->ranks; rank++) {
        if (is_among(rank, call->to))
            call->nth_to[rank] = ++comm->sent[call->channel][rank];
        if (is_among(rank, call->from))
            call->nth_from[rank] = ++comm->received[call->channel][rank];
    }
}

ncclResult_t group_add(const transfer *call)
{
    if (communicator_check(call->comm) != ncclSuccess || !is_simulated(call))
        return ncclInvalidArgument;
    if (!call->count)
        return ncclSuccess;
    transfer *kept = sim_alloc(sizeof *kept);
    *kept = *call;
    number_messages(kept);

    ncclGroupStart();
    open_group.calls = sim_grow(open_group.calls, open_group.count, sizeof(transfer *));
    open_group.calls[open_group.count++] = kept;
    return ncclGroupEnd();
}
