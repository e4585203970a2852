/* The little of NCCL's interface that is used. No CUDA toolkit comes with its header. */
#ifndef NT_NCCL_ABI_H
#define NT_NCCL_ABI_H

struct ncclComm;
struct ncclCollConfig_v23200;
struct ncclSimInfo_v22200;

/* Any of NCCL's enumerations. */
typedef unsigned nt_nccl_code;

enum {
    NT_NCCL_SYSTEM_ERROR = 2,
    NT_NCCL_IN_PROGRESS = 7,
};

/* NCCL's name for a type, its code, and our format. Integers are not scanned, so width is all. */
#define NT_NCCL_TYPES(X)                                                                           \
    X(ncclInt8, 0, NT_INT8)                                                                        \
    X(ncclUint8, 1, NT_UINT8)                                                                      \
    X(ncclInt32, 2, NT_INT32)                                                                      \
    X(ncclUint32, 3, NT_INT32)                                                                     \
    X(ncclInt64, 4, NT_INT64)                                                                      \
    X(ncclUint64, 5, NT_INT64)                                                                     \
    X(ncclFloat16, 6, NT_FP16)                                                                     \
    X(ncclFloat32, 7, NT_FP32)                                                                     \
    X(ncclFloat64, 8, NT_FP64)                                                                     \
    X(ncclBfloat16, 9, NT_BF16)                                                                    \
    X(ncclFloat8e4m3, 10, NT_FP8_E4M3)                                                             \
    X(ncclFloat8e5m2, 11, NT_FP8_E5M2)

/* ncclCommUserRank, ncclCommCount and ncclCommCuDevice. */
typedef nt_nccl_code nt_nccl_query(struct ncclComm *comm, int *answer);

#endif
