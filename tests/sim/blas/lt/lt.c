/* cuBLASLt's handle, and the translation of its descriptors into a product. */
#include "tests/sim/blas/lt/descriptors.h"

/* Values of cublasLtMatmulMatrixScale_t, which older headers lack. */
enum {
    SCALE_SCALAR = 0,
    SCALE_OUTER_VECTOR = 3
};

#define MASK_LD_MULTIPLE 128

typedef struct {
    const lt_operation *operation;
    const lt_layout *a, *b, *c, *d;
} description;

struct cublasLtContext {
    uint32_t magic;
};

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle)
{
    REQUIRE(link_bind() == CUDA_SUCCESS, NOT_INITIALIZED);
    *handle = sim_alloc(sizeof **handle);
    (*handle)->magic = HANDLE_MAGIC;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle)
{
    TRY(blas_check_handle(handle));
    handle->magic = 0;
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasLtGetVersion(void)
{
    return BLAS_VERSION;
}

const char *cublasLtGetStatusName(cublasStatus_t status)
{
    return blas_status_name(status);
}

const char *cublasLtGetStatusString(cublasStatus_t status)
{
    return blas_status_name(status);
}

/* Checks that the matrix, after its transpose, has the given sizes and batches. */
static cublasStatus_t check_layout(const lt_layout *layout, int32_t transpose, uint64_t rows,
                                   uint64_t columns, int32_t batches)
{
    REQUIRE(layout->order == CUBLASLT_ORDER_COL || layout->order == CUBLASLT_ORDER_ROW,
            NOT_SUPPORTED);
    REQUIRE(number_size(layout->type), NOT_SUPPORTED);
    REQUIRE(layout->rows == (transpose ? columns : rows), INVALID_VALUE);
    REQUIRE(layout->columns == (transpose ? rows : columns), INVALID_VALUE);
    uint64_t run = layout->order == CUBLASLT_ORDER_COL ? layout->rows : layout->columns;
    REQUIRE(layout->ld >= (int64_t)run && layout->batches == batches, INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

static int64_t inner_size(const description *given)
{
    return (int64_t)(given->operation->transa ? given->a->rows : given->a->columns);
}

static bool is_simulated(lt_scale scale, bool may_be_vector)
{
    return scale.mode == SCALE_SCALAR || (may_be_vector && scale.mode == SCALE_OUTER_VECTOR);
}

static cublasStatus_t check(const description *given)
{
    const lt_operation *operation = given->operation;
    REQUIRE(operation && given->a && given->b && given->c && given->d, INVALID_VALUE);
    uint64_t m = given->d->rows, n = given->d->columns, k = inner_size(given);
    TRY(check_layout(given->a, operation->transa, m, k, given->d->batches));
    TRY(check_layout(given->b, operation->transb, k, n, given->d->batches));
    TRY(check_layout(given->c, CUBLAS_OP_N, m, n, given->d->batches));
    TRY(check_layout(given->d, CUBLAS_OP_N, m, n, given->d->batches));
    REQUIRE(!operation->transc && number_size(operation->scale_type), NOT_SUPPORTED);
    REQUIRE(is_simulated(operation->a_scale, true) && is_simulated(operation->b_scale, true) &&
                is_simulated(operation->c_scale, false) && is_simulated(operation->d_scale, false),
            NOT_SUPPORTED);
    REQUIRE(!operation->aux_scale.pointer && !operation->aux_amax &&
                !operation->d_out_scale.pointer,
            NOT_SUPPORTED);
    return CUBLAS_STATUS_SUCCESS;
}

static operand matrix_of(const void *pointer, const lt_layout *layout, int32_t transpose)
{
    operand matrix = operand_matrix(pointer, layout->type, layout->ld);
    matrix.batch_step = layout->batch_stride;
    matrix.is_pointer_array = layout->batch_mode != 0;
    bool by_rows = layout->order == CUBLASLT_ORDER_ROW;
    return by_rows != (transpose != CUBLAS_OP_N) ? operand_transposed(matrix) : matrix;
}

static operand scale_of(lt_scale scale)
{
    return operand_vector(scale.pointer, CUDA_R_32F, 1, scale.mode == SCALE_OUTER_VECTOR);
}

static cublasStatus_t set_factors(matmul *product, const lt_operation *operation, const void *alpha,
                                  const void *beta)
{
    int32_t mode = operation->pointer_mode;
    bool beta_is_zero = mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
    REQUIRE(alpha && (beta || beta_is_zero), INVALID_VALUE);
    product->alpha = scalar_at(alpha, operation->scale_type, mode != CUBLASLT_POINTER_MODE_HOST);
    product->alpha.source.row_step = mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    product->alpha.source.batch_step = operation->alpha_stride;
    if (!beta_is_zero) {
        bool is_vector = mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
        product->beta = scalar_at(beta, operation->scale_type,
                                  is_vector || mode == CUBLASLT_POINTER_MODE_DEVICE);
        product->beta.source.row_step = is_vector;
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t set_epilogue(matmul *product, const lt_operation *operation)
{
    uint32_t steps = product->epilogue = operation->epilogue;
    /* The bias of an fp8 product is bf16, unless D is fp16. */
    bool fp8 = number_size(product->a.type) == 1;
    cudaDataType usual = fp8 && product->d.type != CUDA_R_16F ? CUDA_R_16BF : product->d.type;
    cudaDataType bias_type = operation->bias_type < 0 ? usual : (cudaDataType)operation->bias_type;
    cudaDataType aux_type =
        operation->aux_type < 0 ? product->d.type : (cudaDataType)operation->aux_type;
    REQUIRE(number_size(bias_type) && number_size(aux_type), NOT_SUPPORTED);
    product->bias = operand_vector(operation->bias, bias_type, product->m, 1);
    product->bias.batch_step = operation->bias_stride;
    product->aux = operand_matrix(operation->aux, aux_type, operation->aux_ld);
    product->aux.batch_step = operation->aux_stride;

    if (steps & (CUBLASLT_EPILOGUE_BIAS | EPILOGUE_BGRAD | CUBLASLT_EPILOGUE_BGRADA |
                 CUBLASLT_EPILOGUE_BGRADB))
        REQUIRE(operation->bias, INVALID_VALUE);
    if (steps & EPILOGUE_AUX)
        REQUIRE(operation->aux && operation->aux_ld >= product->m, INVALID_VALUE);
    if (steps & EPILOGUE_AUX && steps & (CUBLASLT_EPILOGUE_RELU | EPILOGUE_DRELU))
        REQUIRE(operation->aux_ld % MASK_LD_MULTIPLE == 0, INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

static description describe(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                            cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c,
                            cublasLtMatrixLayout_t d)
{
    return (description){(lt_operation *)operation, (lt_layout *)a, (lt_layout *)b,
                         (lt_layout *)(c ? c : d), (lt_layout *)d};
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t descriptor,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_size, cudaStream_t stream)
{
    description given = describe(descriptor, a_layout, b_layout, c_layout, d_layout);
    TRY(blas_check_handle(handle));
    TRY(check(&given));
    REQUIRE(workspace || !workspace_size, INVALID_VALUE);
    const lt_operation *operation = given.operation;
    matmul product = {
        .m = (int64_t)given.d->rows,
        .n = (int64_t)given.d->columns,
        .k = inner_size(&given),
        .batches = given.d->batches,
        .a = matrix_of(a, given.a, operation->transa),
        .b = matrix_of(b, given.b, operation->transb),
        .c = matrix_of(c, given.c, CUBLAS_OP_N),
        .d = matrix_of(d, given.d, CUBLAS_OP_N),
        .compute = operation->compute,
        .a_scale = scale_of(operation->a_scale),
        .b_scale = scale_of(operation->b_scale),
        .c_scale = scale_of(operation->c_scale),
        .d_scale = scale_of(operation->d_scale),
        .d_amax = operand_vector(operation->d_amax, CUDA_R_32F, 1, 1),
    };
    TRY(set_factors(&product, operation, alpha, beta));
    TRY(set_epilogue(&product, operation));
    bool named = algorithm && algorithm->data[0] == ALGORITHM_HAS_NAME;
    return matmul_launch(named ? (const char *)algorithm->data[1] : __func__, &product, stream);
}

/* There is one algorithm, and it needs no workspace. */
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t descriptor,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[], int *count)
{
    description given = describe(descriptor, a, b, c, d);
    TRY(blas_check_handle(handle));
    REQUIRE(preference && wanted > 0 && results && count, INVALID_VALUE);
    *count = 0;
    TRY(check(&given));
    results[(*count)++] = (cublasLtMatmulHeuristicResult_t){.wavesCount = 1};
    return CUBLAS_STATUS_SUCCESS;
}
