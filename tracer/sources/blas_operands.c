#include "tracer/sources/blas_operands.h"

static const struct {
    cudaDataType type;
    nt_format format;
} formats[] = {
    {CUDA_R_16F, NT_FP16}, {CUDA_R_16BF, NT_BF16},        {CUDA_R_32F, NT_FP32},
    {CUDA_R_64F, NT_FP64}, {CUDA_R_8F_E4M3, NT_FP8_E4M3}, {CUDA_R_8F_E5M2, NT_FP8_E5M2},
    {CUDA_R_8I, NT_INT8},  {CUDA_R_8U, NT_UINT8},         {CUDA_R_32I, NT_INT32},
};

/* Old callers give a data type in place of a compute type. Any other computes in fp32. */
static const struct {
    int compute;
    cudaDataType scale;
    const char *name;
} computes[] = {
    {CUBLAS_COMPUTE_16F, CUDA_R_16F, "16F"},
    {CUBLAS_COMPUTE_16F_PEDANTIC, CUDA_R_16F, "16F"},
    {CUDA_R_16F, CUDA_R_16F, "16F"},
    {CUBLAS_COMPUTE_32F_FAST_16F, CUDA_R_32F, "32F_FAST_16F"},
    {CUBLAS_COMPUTE_32F_FAST_16BF, CUDA_R_32F, "32F_FAST_16BF"},
    {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, "32F_FAST_TF32"},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, "64F"},
    {CUBLAS_COMPUTE_64F_PEDANTIC, CUDA_R_64F, "64F"},
    {CUDA_R_64F, CUDA_R_64F, "64F"},
    {CUBLAS_COMPUTE_32I, CUDA_R_32I, "32I"},
    {CUBLAS_COMPUTE_32I_PEDANTIC, CUDA_R_32I, "32I"},
};

static nt_format format_of(cudaDataType type)
{
    for (size_t i = 0; i < NT_COUNT(formats); i++) {
        if (formats[i].type == type)
            return formats[i].format;
    }
    return NT_NO_FORMAT;
}

void nt_blas_give_up(nt_op *op, const char *why)
{
    nt_op_unchecked(op, why);
    op->writes_anywhere = true;
}

static void add(nt_op *op, nt_operand *operand, nt_blas_factor factor)
{
    if (factor.is_zero)
        operand->access &= ~NT_READ;
    if (!operand->access)
        return;
    if (operand->format == NT_NO_FORMAT) {
        nt_blas_give_up(op, "it works on complex numbers, or in a format that is not known");
        return;
    }
    operand->factor = factor.on_device;
    operand->unscanned = !nt_format_is_float(operand->format);
    nt_op_add(op, operand);
}

nt_blas_factor nt_blas_add_factor(nt_op *op, const char *arg, const void *value, cudaDataType type,
                                  bool on_device)
{
    nt_format format = format_of(type);
    if (!value || format == NT_NO_FORMAT)
        return NT_NO_FACTOR;
    if (on_device) {
        nt_blas_add_vector(op, arg, NT_READ, (nt_blas_vector){value, type, 1}, 1, NT_NO_FACTOR);
        return (nt_blas_factor){.on_device = arg};
    }
    double number = nt_format_decode(format, value);
    nt_op_add_number(op, arg, number);
    return (nt_blas_factor){.is_zero = number == 0};
}

void nt_blas_add_matrix(nt_op *op, const char *arg, nt_access access, nt_blas_matrix matrix,
                        nt_blas_shape shape, nt_blas_factor factor)
{
    if (shape.rows > 0 && shape.columns > 1 && matrix.leading < shape.rows) {
        nt_blas_give_up(op, "a leading dimension is too small");
        return;
    }
    nt_operand operand = {.arg = arg,
                          .access = access,
                          .address = (uintptr_t)matrix.data,
                          .format = format_of(matrix.type),
                          .indirect = shape.batching == NT_BATCH_POINTERS};
    if (shape.batching != NT_BATCH_NONE) {
        uint64_t span = (uint64_t)(shape.columns - 1) * matrix.leading + shape.rows;
        operand.sizes[operand.rank] = shape.count;
        operand.strides[operand.rank++] = operand.indirect ? (int64_t)span : matrix.batch_stride;
    }
    operand.sizes[operand.rank] = shape.columns;
    operand.strides[operand.rank++] = matrix.leading;
    operand.sizes[operand.rank] = shape.rows;
    operand.strides[operand.rank++] = 1;
    add(op, &operand, factor);
}

void nt_blas_add_vector(nt_op *op, const char *arg, nt_access access, nt_blas_vector vector,
                        int64_t length, nt_blas_factor factor)
{
    nt_operand operand =
        nt_operand_flat(arg, access, (uintptr_t)vector.data, format_of(vector.type), length);
    operand.strides[0] = vector.increment;

    /* With a negative increment, the pointer is to the last element. */
    if (vector.increment < 0)
        operand.address -=
            (uint64_t)(length - 1) * vector.increment * nt_format_bytes(operand.format);
    add(op, &operand, factor);
}

cudaDataType nt_blas_add_compute(nt_op *op, cublasComputeType_t compute)
{
    for (size_t i = 0; i < NT_COUNT(computes); i++) {
        if (computes[i].compute == (int)compute) {
            nt_op_add_text(op, "compute", computes[i].name);
            return computes[i].scale;
        }
    }
    nt_op_add_text(op, "compute", "32F");
    return CUDA_R_32F;
}
