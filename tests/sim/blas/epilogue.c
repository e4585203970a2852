/* cuBLASLt's epilogues: bias, ReLU and GELU, and their gradients. */
#include <math.h>

#include "tests/sim/blas/matmul.h"

/* cuBLASLt's GELU is the tanh approximation. */
#define GELU_SCALE 0.7978845608028654
#define GELU_CUBIC 0.044715

static double gelu_tanh(double x)
{
    return tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x));
}

static double gelu(double x)
{
    return 0.5 * x * (1 + gelu_tanh(x));
}

static double gelu_slope(double x)
{
    double t = gelu_tanh(x);
    return 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x);
}

static bool add_bias(const matmul *product, double *d, int64_t batch)
{
    double *bias = sim_alloc(product->m * sizeof *bias);
    bool live = operand_load(bias, product->bias, product->m, 1, batch);
    for (int64_t i = 0; i < product->m * product->n; i++)
        d[i] += bias[i % product->m];
    free(bias);
    return live;
}

/* Writes the mask of ReLU, or applies it to a gradient. */
static bool use_mask(const matmul *product, double *d, int64_t batch, bool forward)
{
    const operand *mask = &product->aux;
    size_t bits = (product->n - 1) * mask->column_step + product->m;
    uint8_t *bytes = device_bytes(mask->address + batch * mask->batch_step / 8, (bits + 7) / 8);
    for (int64_t i = 0; bytes && i < product->m * product->n; i++) {
        int64_t position = i / product->m * mask->column_step + i % product->m;
        uint8_t *byte = &bytes[position / 8], bit = 1 << position % 8;
        if (forward)
            *byte = d[i] > 0 ? *byte | bit : *byte & ~bit;
        else if (!(*byte & bit))
            d[i] = 0;
    }
    return bytes;
}

static bool apply_relu(const matmul *product, double *d, int64_t batch)
{
    if (product->epilogue & EPILOGUE_AUX && !use_mask(product, d, batch, true))
        return false;
    for (int64_t i = 0; i < product->m * product->n; i++)
        d[i] = d[i] < 0 ? 0 : d[i];
    return true;
}

static bool apply_gelu(const matmul *product, double *d, int64_t batch)
{
    if (product->epilogue & EPILOGUE_AUX &&
        !operand_store(product->aux, d, product->m, product->n, batch))
        return false;
    for (int64_t i = 0; i < product->m * product->n; i++)
        d[i] = gelu(d[i]);
    return true;
}

static bool apply_gelu_slope(const matmul *product, double *d, int64_t batch)
{
    double *inputs = sim_alloc(product->m * product->n * sizeof *inputs);
    bool live = operand_load(inputs, product->aux, product->m, product->n, batch);
    for (int64_t i = 0; i < product->m * product->n; i++)
        d[i] *= gelu_slope(inputs[i]);
    free(inputs);
    return live;
}

/* The bias's gradient: the sum of each row of a matrix, or of each column. */
static bool store_sums(const matmul *product, const double *values, int64_t rows, int64_t columns,
                       bool of_rows, int64_t batch)
{
    int64_t count = of_rows ? rows : columns;
    double *sums = sim_alloc(count * sizeof *sums);
    for (int64_t i = 0; i < rows * columns; i++)
        sums[of_rows ? i % rows : i / rows] += values[i];
    bool live = operand_store(product->bias, sums, count, 1, batch);
    free(sums);
    return live;
}

bool matmul_epilogue(const matmul *product, double *d, const double *a, const double *b,
                     int64_t batch)
{
    unsigned steps = product->epilogue;
    int64_t m = product->m, n = product->n, k = product->k;
    bool live = true;
    if (steps & CUBLASLT_EPILOGUE_BIAS)
        live &= add_bias(product, d, batch);
    if (steps & CUBLASLT_EPILOGUE_RELU)
        live &= apply_relu(product, d, batch);
    if (steps & CUBLASLT_EPILOGUE_GELU)
        live &= apply_gelu(product, d, batch);
    if (steps & EPILOGUE_DRELU)
        live &= use_mask(product, d, batch, false);
    if (steps & EPILOGUE_DGELU)
        live &= apply_gelu_slope(product, d, batch);
    if (steps & EPILOGUE_BGRAD)
        live &= store_sums(product, d, m, n, true, batch);
    if (steps & CUBLASLT_EPILOGUE_BGRADA)
        live &= store_sums(product, a, m, k, true, batch);
    if (steps & CUBLASLT_EPILOGUE_BGRADB)
        live &= store_sums(product, b, k, n, false, batch);
    return live;
}
