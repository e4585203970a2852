/* NCCL's collectives, sends and receives, as exact ops. */
#ifndef NT_NCCL_H
#define NT_NCCL_H

#include "tracer/hooks/call.h"
#include "tracer/sources/nccl_abi.h"

/* What a buffer holds, in blocks of `count` elements. Zero if the call has no such buffer. */
typedef enum {
    NT_NCCL_ONE = 1,
    NT_NCCL_EACH = 2,    /* one for each rank */
    NT_NCCL_ON_ROOT = 4, /* on the other ranks the pointer means nothing */
} nt_nccl_extent;

typedef struct {
    const void *send, *receive;
    unsigned sent, received; /* of nt_nccl_extent */
    size_t count;
    nt_nccl_code type;
    int root;
    struct ncclComm *comm;
    CUstream stream;
} nt_nccl_arguments;

void nt_nccl_transfer(nt_call *call, const nt_nccl_arguments *given);

void nt_nccl_group_started(const nt_call *call);
void nt_nccl_group_ending(nt_call *call);
void nt_nccl_group_abandoned(const nt_call *call);

/* A kernel of NCCL's must not be inferred, but given to the second of these. */
bool nt_nccl_owns_kernel(const char *name);
void nt_nccl_launch(nt_call *call, const char *kernel, CUstream stream);

#endif
