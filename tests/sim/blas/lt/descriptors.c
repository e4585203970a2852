/* Making descriptors, and getting and setting their attributes by table. */
#include "tests/sim/blas/lt/descriptors.h"

#include <stddef.h>
#include <string.h>

_Static_assert(sizeof(lt_layout) <= sizeof(cublasLtMatrixLayoutOpaque_t), "it must fit");
_Static_assert(sizeof(lt_operation) <= sizeof(cublasLtMatmulDescOpaque_t), "it must fit");
_Static_assert(sizeof(lt_preference) <= sizeof(cublasLtMatmulPreferenceOpaque_t), "it must fit");

/* Tables are indexed by attribute. A size of 0 means that there is no such attribute. */
typedef struct {
    size_t offset, size;
} field;

#define FIELD(type, member)                                                                        \
    {                                                                                              \
        offsetof(type, member), sizeof((type *)0)->member                                          \
    }
#define LAYOUT(name, member)     [CUBLASLT_MATRIX_LAYOUT_##name] = FIELD(lt_layout, member)
#define OPERATION(name, member)  [CUBLASLT_MATMUL_DESC_##name] = FIELD(lt_operation, member)
#define PREFERENCE(name, member) [CUBLASLT_MATMUL_PREF_##name] = FIELD(lt_preference, member)

static const field layout_fields[] = {
    LAYOUT(TYPE, type),
    LAYOUT(ORDER, order),
    LAYOUT(ROWS, rows),
    LAYOUT(COLS, columns),
    LAYOUT(LD, ld),
    LAYOUT(BATCH_COUNT, batches),
    LAYOUT(STRIDED_BATCH_OFFSET, batch_stride),
    LAYOUT(PLANE_OFFSET, plane_offset),
#if BLAS_VERSION >= 120900
    LAYOUT(BATCH_MODE, batch_mode),
#endif
};

static const field operation_fields[] = {
    OPERATION(COMPUTE_TYPE, compute),
    OPERATION(SCALE_TYPE, scale_type),
    OPERATION(POINTER_MODE, pointer_mode),
    OPERATION(TRANSA, transa),
    OPERATION(TRANSB, transb),
    OPERATION(TRANSC, transc),
    OPERATION(FILL_MODE, fill_mode),
    OPERATION(EPILOGUE, epilogue),
    OPERATION(BIAS_POINTER, bias),
    OPERATION(BIAS_BATCH_STRIDE, bias_stride),
    OPERATION(BIAS_DATA_TYPE, bias_type),
    OPERATION(EPILOGUE_AUX_POINTER, aux),
    OPERATION(EPILOGUE_AUX_LD, aux_ld),
    OPERATION(EPILOGUE_AUX_BATCH_STRIDE, aux_stride),
    OPERATION(EPILOGUE_AUX_DATA_TYPE, aux_type),
    OPERATION(EPILOGUE_AUX_SCALE_POINTER, aux_scale.pointer),
    OPERATION(EPILOGUE_AUX_AMAX_POINTER, aux_amax),
    OPERATION(ALPHA_VECTOR_BATCH_STRIDE, alpha_stride),
    OPERATION(SM_COUNT_TARGET, sm_count),
    OPERATION(A_SCALE_POINTER, a_scale.pointer),
    OPERATION(B_SCALE_POINTER, b_scale.pointer),
    OPERATION(C_SCALE_POINTER, c_scale.pointer),
    OPERATION(D_SCALE_POINTER, d_scale.pointer),
    OPERATION(AMAX_D_POINTER, d_amax),
    OPERATION(FAST_ACCUM, fast_accumulation),
#if BLAS_VERSION >= 120800
    OPERATION(A_SCALE_MODE, a_scale.mode),
    OPERATION(B_SCALE_MODE, b_scale.mode),
    OPERATION(C_SCALE_MODE, c_scale.mode),
    OPERATION(D_SCALE_MODE, d_scale.mode),
    OPERATION(EPILOGUE_AUX_SCALE_MODE, aux_scale.mode),
    OPERATION(D_OUT_SCALE_POINTER, d_out_scale.pointer),
    OPERATION(D_OUT_SCALE_MODE, d_out_scale.mode),
#endif
};

static const field preference_fields[] = {
    PREFERENCE(SEARCH_MODE, search_mode),
    PREFERENCE(MAX_WORKSPACE_BYTES, max_workspace_bytes),
    PREFERENCE(REDUCTION_SCHEME_MASK, reduction_mask),
    PREFERENCE(MIN_ALIGNMENT_A_BYTES, alignments[0]),
    PREFERENCE(MIN_ALIGNMENT_B_BYTES, alignments[1]),
    PREFERENCE(MIN_ALIGNMENT_C_BYTES, alignments[2]),
    PREFERENCE(MIN_ALIGNMENT_D_BYTES, alignments[3]),
    PREFERENCE(MAX_WAVES_COUNT, max_waves),
    PREFERENCE(IMPL_MASK, implementation_mask),
};

static cublasStatus_t set_field(void *descriptor, field place, const void *value, size_t size)
{
    REQUIRE(descriptor && value && place.size && size == place.size, INVALID_VALUE);
    memcpy((char *)descriptor + place.offset, value, size);
    return CUBLAS_STATUS_SUCCESS;
}

/* A size of 0 asks for the right one. */
static cublasStatus_t get_field(const void *descriptor, field place, void *value, size_t size,
                                size_t *written)
{
    REQUIRE(descriptor && place.size, INVALID_VALUE);
    REQUIRE(size ? value && size == place.size : written != NULL, INVALID_VALUE);
    if (size)
        memcpy(value, (const char *)descriptor + place.offset, size);
    if (written)
        *written = place.size;
    return CUBLAS_STATUS_SUCCESS;
}

#define FIELD_OF(fields, attribute)                                                                \
    ((attribute) < COUNT_OF(fields) ? (fields)[attribute] : (field){0})

#define DESCRIPTOR_FUNCTIONS(name, attribute_type, fields)                                         \
    cublasStatus_t name##SetAttribute(name##_t descriptor, attribute_type attribute,               \
                                      const void *value, size_t size)                              \
    {                                                                                              \
        return set_field(descriptor, FIELD_OF(fields, attribute), value, size);                    \
    }                                                                                              \
    cublasStatus_t name##GetAttribute(name##_t descriptor, attribute_type attribute, void *value,  \
                                      size_t size, size_t *written)                                \
    {                                                                                              \
        return get_field(descriptor, FIELD_OF(fields, attribute), value, size, written);           \
    }                                                                                              \
    cublasStatus_t name##Destroy(name##_t descriptor)                                              \
    {                                                                                              \
        free(descriptor);                                                                          \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

DESCRIPTOR_FUNCTIONS(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t, layout_fields)
DESCRIPTOR_FUNCTIONS(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t, operation_fields)
DESCRIPTOR_FUNCTIONS(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t,
                     preference_fields)

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t columns,
                                                 int64_t ld)
{
    REQUIRE(layout && size >= sizeof *layout, ALLOC_FAILED);
    *(lt_layout *)layout =
        (lt_layout){.type = type, .rows = rows, .columns = columns, .ld = ld, .batches = 1};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, size_t size,
                                               cublasComputeType_t compute, cudaDataType scale_type)
{
    REQUIRE(operation && size >= sizeof *operation, ALLOC_FAILED);
    *(lt_operation *)operation = (lt_operation){
        .compute = compute,
        .scale_type = scale_type,
        .fill_mode = CUBLAS_FILL_MODE_FULL,
        .epilogue = CUBLASLT_EPILOGUE_DEFAULT,
        .bias_type = -1,
        .aux_type = -1,
    };
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference,
                                                     size_t size)
{
    REQUIRE(preference && size >= sizeof *preference, ALLOC_FAILED);
    *(lt_preference *)preference = (lt_preference){
        .reduction_mask = CUBLASLT_REDUCTION_SCHEME_MASK,
        .implementation_mask = UINT64_MAX,
        .alignments = {256, 256, 256, 256},
    };
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t ld)
{
    *layout = sim_alloc(sizeof **layout);
    return cublasLtMatrixLayoutInit(*layout, type, rows, columns, ld);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute, cudaDataType scale_type)
{
    *operation = sim_alloc(sizeof **operation);
    return cublasLtMatmulDescInit(*operation, compute, scale_type);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference)
{
    *preference = sim_alloc(sizeof **preference);
    return cublasLtMatmulPreferenceInit(*preference);
}
