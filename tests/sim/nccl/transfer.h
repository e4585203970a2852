/* One call to NCCL, as blocks of `count` elements that pass between ranks. */
#ifndef SIM_NCCL_TRANSFER_H
#define SIM_NCCL_TRANSFER_H

#include <stdbool.h>
#include <stdint.h>

#include "tests/sim/common/common.h"
#include "tests/sim/common/link.h"
#include "tests/sim/nccl/nccl.h"

#define MAX_RANKS 8

/* In place of a rank. */
#define EVERYONE (-1)
#define NOBODY   (-2)

/* Collectives are matched with each other by their order, and so are sends with receives. */
typedef enum {
    COLLECTIVE,
    POINT_TO_POINT,
    CHANNEL_COUNT
} channel;

/* It is never freed, since queued work may outlive it. */
struct ncclComm {
    ncclUniqueId id; /* the path that its messages' files begin with */
    int rank, ranks, device;
    bool blocking, destroyed;
    _Atomic ncclResult_t state;
    uint64_t sent[CHANNEL_COUNT][MAX_RANKS], received[CHANNEL_COUNT][MAX_RANKS];
};

typedef struct {
    const void *send;
    void *receive;
    size_t count;
    ncclDataType_t type;
    ncclComm_t comm;
    CUstream stream;

    channel channel;
    int to, from;
    bool scatters; /* each rank is sent a block of its own */
    bool gathers;  /* each rank's block is received in a place of its own */
    bool reduces;
    ncclRedOp_t op;

    /* These name its messages. A graph runs it again and again. */
    uint64_t nth_to[MAX_RANKS], nth_from[MAX_RANKS], runs;
    bool captured;
} transfer;

static inline bool is_among(int rank, int ranks)
{
    return ranks == EVERYONE || ranks == rank;
}

/* In communicator.c */
ncclResult_t communicator_check(ncclComm_t comm);

/* In group.c. Enqueues a copy, now or when the outermost group ends. */
ncclResult_t group_add(const transfer *call);

/* In messages.c. The three stages of a transfer: two kernels, and a host function between. */
bool messages_send(const void *parameter);
void messages_await(void *parameter);
bool messages_receive(const void *parameter);

/* In group.c. For a running kernel: NULL unless all of the range is live. */
void *device_range(const void *address, size_t size);

/* In reduce.c. The size is zero for a type that is not simulated. */
size_t element_size(ncclDataType_t type);
void reduce_blocks(const transfer *call, void *result, void *const *blocks);

#endif
