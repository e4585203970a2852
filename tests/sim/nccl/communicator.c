/* Communicators. Making one waits for no other rank. */
#include <time.h>
#include <unistd.h>

#include "tests/sim/nccl/transfer.h"

#define VERSION 23203

ncclResult_t ncclGetVersion(int *version)
{
    *version = VERSION;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclSuccess ? "no error" : "the simulated NCCL failed";
}

const char *ncclGetLastError(ncclComm_t comm)
{
    (void)comm;
    return "see the lines on stderr that begin with 'sim:'";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *id = (ncclUniqueId){0};
    snprintf(id->internal, sizeof id->internal, "/tmp/sim-nccl-%d-%ld.%ld", getpid(), now.tv_sec,
             now.tv_nsec);
    return ncclSuccess;
}

static ncclResult_t make(ncclComm_t *comm, struct ncclComm settings)
{
    if (settings.rank < 0 || settings.rank >= settings.ranks || settings.ranks > MAX_RANKS)
        return ncclInvalidArgument;
    *comm = sim_alloc(sizeof **comm);
    **comm = settings;
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config)
{
    if (link_bind() != CUDA_SUCCESS)
        return ncclUnhandledCudaError;
    bool blocking = !config || config->blocking != 0;
    return make(comm, (struct ncclComm){id, rank, ranks, link_device(), .blocking = blocking});
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank)
{
    return ncclCommInitRankConfig(comm, ranks, id, rank, NULL);
}

ncclResult_t ncclCommInitAll(ncclComm_t *comms, int ranks, const int *devices)
{
    ncclUniqueId id;
    ncclResult_t result = ncclGetUniqueId(&id);
    for (int rank = 0; rank < ranks && result == ncclSuccess; rank++) {
        int device = devices ? devices[rank] : rank;
        result = make(&comms[rank], (struct ncclComm){id, rank, ranks, device, .blocking = true});
    }
    return result;
}

ncclResult_t communicator_check(ncclComm_t comm)
{
    if (comm && !comm->destroyed && comm->state == ncclSuccess)
        return ncclSuccess;
    sim_say("NCCL was given a communicator that is null, destroyed, failed or still busy");
    return ncclInvalidArgument;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    return communicator_check(comm);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    if (comm)
        comm->destroyed = true;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    return ncclCommDestroy(comm);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state)
{
    if (!comm)
        return ncclInvalidArgument;
    *state = comm->state;
    return ncclSuccess;
}

#define QUERY(name, member)                                                                        \
    ncclResult_t name(ncclComm_t comm, int *(member))                                              \
    {                                                                                              \
        ncclResult_t result = communicator_check(comm);                                            \
        if (result == ncclSuccess)                                                                 \
            *(member) = comm->member;                                                              \
        return result;                                                                             \
    }

QUERY(ncclCommCount, ranks)
QUERY(ncclCommUserRank, rank)
QUERY(ncclCommCuDevice, device)
