/* Each collective, as who sends what to whom. */
#include "tests/sim/nccl/transfer.h"

/* Over the parameters that all of these functions have. */
#define TRANSFER(...)                                                                              \
    group_add(&(transfer){.send = send,                                                            \
                          .receive = receive,                                                      \
                          .count = count,                                                          \
                          .type = type,                                                            \
                          .comm = comm,                                                            \
                          .stream = stream,                                                        \
                          __VA_ARGS__})

static int everyone_if_root(ncclComm_t comm, int root)
{
    return comm && comm->rank == root ? EVERYONE : NOBODY;
}

ncclResult_t ncclAllReduce(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = EVERYONE, .from = EVERYONE, .reduces = true, .op = op);
}

ncclResult_t ncclReduceScatter(const void *send, void *receive, size_t count, ncclDataType_t type,
                               ncclRedOp_t op, ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = EVERYONE, .from = EVERYONE, .scatters = true, .reduces = true, .op = op);
}

ncclResult_t ncclReduce(const void *send, void *receive, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = root, .from = everyone_if_root(comm, root), .reduces = true, .op = op);
}

ncclResult_t ncclAllGather(const void *send, void *receive, size_t count, ncclDataType_t type,
                           ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = EVERYONE, .from = EVERYONE, .gathers = true);
}

ncclResult_t ncclAlltoAll(const void *send, void *receive, size_t count, ncclDataType_t type,
                          ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = EVERYONE, .from = EVERYONE, .scatters = true, .gathers = true);
}

ncclResult_t ncclBroadcast(const void *send, void *receive, size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = everyone_if_root(comm, root), .from = root);
}

ncclResult_t ncclGather(const void *send, void *receive, size_t count, ncclDataType_t type,
                        int root, ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = root, .from = everyone_if_root(comm, root), .gathers = true);
}

ncclResult_t ncclScatter(const void *send, void *receive, size_t count, ncclDataType_t type,
                         int root, ncclComm_t comm, CUstream stream)
{
    return TRANSFER(.to = everyone_if_root(comm, root), .from = root, .scatters = true);
}

ncclResult_t ncclBcast(void *buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       CUstream stream)
{
    return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclSend(const void *send, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, CUstream stream)
{
    void *receive = NULL;
    return TRANSFER(.channel = POINT_TO_POINT, .to = peer, .from = NOBODY);
}

ncclResult_t ncclRecv(void *receive, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      CUstream stream)
{
    const void *send = NULL;
    return TRANSFER(.channel = POINT_TO_POINT, .to = NOBODY, .from = peer);
}
