/* What is inside cuBLASLt's opaque descriptors. A caller may hold one in memory of its own. */
#ifndef SIM_BLAS_LT_DESCRIPTORS_H
#define SIM_BLAS_LT_DESCRIPTORS_H

#include "tests/sim/blas/matmul.h"

typedef struct __attribute__((may_alias)) {
    uint32_t type;
    int32_t order;
    uint64_t rows, columns;
    int64_t ld;
    int32_t batches;
    uint32_t batch_mode;
    int64_t batch_stride, plane_offset;
} lt_layout;

typedef struct {
    const void *pointer;
    int32_t mode;
} lt_scale;

typedef struct __attribute__((may_alias)) {
    int32_t compute, scale_type, pointer_mode;
    int32_t transa, transb, transc, fill_mode, sm_count;
    uint32_t epilogue;
    int32_t bias_type, aux_type; /* -1 means that of D */
    int8_t fast_accumulation;
    const void *bias, *aux, *d_amax, *aux_amax;
    int64_t bias_stride, aux_ld, aux_stride, alpha_stride;
    lt_scale a_scale, b_scale, c_scale, d_scale, aux_scale, d_out_scale;
} lt_operation;

typedef struct __attribute__((may_alias)) {
    uint32_t search_mode, reduction_mask;
    uint64_t max_workspace_bytes, implementation_mask;
    uint32_t alignments[4];
    float max_waves;
} lt_preference;

#endif
