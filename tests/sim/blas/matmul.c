/* Computes a matrix product, rounding sums to the compute type as it goes. */
#include "tests/sim/blas/matmul.h"

#include <math.h>
#include <string.h>

/* Tensor cores add this many products before they round a sum to fp16. */
#define HALF_SUM_INTERVAL 16

/* One batch, as doubles. */
typedef struct {
    double *a, *b, *c, *d;
    double *alpha, *beta, *a_scale; /* one for each row */
    double *b_scale;                /* one for each column */
} workspace;

cudaDataType matmul_scale_type(cublasComputeType_t compute)
{
    if (compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC)
        return CUDA_R_16F;
    if (compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC)
        return CUDA_R_64F;
    return CUDA_R_32F;
}

static void round_all(double *values, int64_t count, cudaDataType type)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = number_round(type, values[i]);
}

static void add_column(double *restrict sums, const double *restrict column, double factor,
                       int64_t rows, cudaDataType sum_type)
{
    if (sum_type == CUDA_R_64F) {
        for (int64_t i = 0; i < rows; i++)
            sums[i] += column[i] * factor;
    } else {
        for (int64_t i = 0; i < rows; i++)
            sums[i] = (float)(sums[i] + column[i] * factor);
    }
}

static void multiply(const matmul *product, const workspace *space)
{
    cudaDataType sum_type = matmul_scale_type(product->compute);
    int64_t m = product->m, k = product->k;
    for (int64_t column = 0; column < product->n; column++) {
        double *sums = space->d + column * m;
        for (int64_t i = 0; i < k; i++) {
            add_column(sums, space->a + i * m, space->b[i + column * k], m, sum_type);
            if (sum_type == CUDA_R_16F && ((i + 1) % HALF_SUM_INTERVAL == 0 || i + 1 == k))
                round_all(sums, m, CUDA_R_16F);
        }
    }
}

static bool load_input(double *values, const matmul *product, operand from, int64_t rows,
                       int64_t columns, int64_t batch)
{
    if (!operand_load(values, from, rows, columns, batch))
        return false;
    if (product->compute == CUBLAS_COMPUTE_32F_FAST_16F)
        round_all(values, rows * columns, CUDA_R_16F);
    if (product->compute == CUBLAS_COMPUTE_32F_FAST_16BF)
        round_all(values, rows * columns, CUDA_R_16BF);
    return true;
}

static bool load_scale(double *values, operand from, int64_t count)
{
    return scalar_load(values, (scalar){.value = 1, .source = from}, count, 0);
}

static bool any_nonzero(const double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (values[i] != 0)
            return true;
    }
    return false;
}

/* A and B are not read when alpha is 0, nor is C when beta is. */
static bool compute(const matmul *product, const workspace *space, int64_t batch)
{
    int64_t m = product->m, n = product->n, k = product->k;
    double c_scale;
    if (!scalar_load(space->alpha, product->alpha, m, batch) ||
        !scalar_load(space->beta, product->beta, m, batch) ||
        !load_scale(space->a_scale, product->a_scale, m) ||
        !load_scale(space->b_scale, product->b_scale, n) ||
        !load_scale(&c_scale, product->c_scale, 1))
        return false;

    memset(space->d, 0, m * n * sizeof *space->d);
    if (any_nonzero(space->alpha, m)) {
        if (!load_input(space->a, product, product->a, m, k, batch) ||
            !load_input(space->b, product, product->b, k, n, batch))
            return false;
        multiply(product, space);
    }
    if (any_nonzero(space->beta, m) && !operand_load(space->c, product->c, m, n, batch))
        return false;

    for (int64_t column = 0, i = 0; column < n; column++) {
        for (int64_t row = 0; row < m; row++, i++) {
            space->d[i] *= space->alpha[row] * space->a_scale[row] * space->b_scale[column];
            if (space->beta[row] != 0)
                space->d[i] += space->beta[row] * c_scale * space->c[i];
        }
    }
    return true;
}

static bool store(const matmul *product, double *d, double *amax, int64_t batch)
{
    double scale;
    if (!load_scale(&scale, product->d_scale, 1))
        return false;
    for (int64_t i = 0; i < product->m * product->n; i++) {
        *amax = fabs(d[i]) > *amax ? fabs(d[i]) : *amax;
        d[i] *= scale;
    }
    return operand_store(product->d, d, product->m, product->n, batch) &&
           (!product->d_amax.address || operand_store(product->d_amax, amax, 1, 1, 0));
}

static double *take(double **memory, int64_t count)
{
    *memory += count;
    return *memory - count;
}

static bool run_matmul(const void *parameter)
{
    const matmul *product = parameter;
    int64_t m = product->m, n = product->n, k = product->k;
    double *memory = sim_alloc((m * k + k * n + 2 * m * n + 3 * m + n) * sizeof *memory);
    double *rest = memory;
    workspace space;
    space.a = take(&rest, m * k);
    space.b = take(&rest, k * n);
    space.c = take(&rest, m * n);
    space.d = take(&rest, m * n);
    space.alpha = take(&rest, m);
    space.beta = take(&rest, m);
    space.a_scale = take(&rest, m);
    space.b_scale = take(&rest, n);

    bool live = true;
    double amax = 0;
    for (int64_t batch = 0; live && batch < product->batches; batch++)
        live = compute(product, &space, batch) &&
               matmul_epilogue(product, space.d, space.a, space.b, batch) &&
               store(product, space.d, &amax, batch);
    free(memory);
    return live;
}

cublasStatus_t matmul_launch(const char *name, matmul *product, cudaStream_t stream)
{
    REQUIRE(product->m >= 0 && product->n >= 0 && product->k >= 0 && product->batches >= 0,
            INVALID_VALUE);
    REQUIRE(number_size(product->a.type) && number_size(product->b.type) &&
                number_size(product->c.type) && number_size(product->d.type),
            NOT_SUPPORTED);
    if (!product->m || !product->n || !product->batches)
        return CUBLAS_STATUS_SUCCESS;
    return blas_launch(name, run_matmul, product, sizeof *product, stream);
}
