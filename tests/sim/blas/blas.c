/* Handles, statuses, launches, and bounds-checked access to operands. */
#include "tests/sim/blas/blas.h"

static const sim_services *_Atomic services;

cublasStatus_t blas_check_handle(const void *handle)
{
    REQUIRE(handle, NOT_INITIALIZED);
    if (*(const uint32_t *)handle == HANDLE_MAGIC)
        return CUBLAS_STATUS_SUCCESS;
    sim_say("cuBLAS %d was given a handle that it did not make, or that was destroyed",
            CUBLAS_VER_MAJOR);
    return CUBLAS_STATUS_NOT_INITIALIZED;
}

const char *blas_status_name(cublasStatus_t status)
{
#define NAMED(name) [CUBLAS_STATUS_##name] = "CUBLAS_STATUS_" #name
    static const char *const names[] = {
        NAMED(SUCCESS),          NAMED(NOT_INITIALIZED), NAMED(ALLOC_FAILED),  NAMED(INVALID_VALUE),
        NAMED(EXECUTION_FAILED), NAMED(MAPPING_ERROR),   NAMED(NOT_SUPPORTED),
    };
    return status < COUNT_OF(names) && names[status] ? names[status] : "<unknown>";
}

cublasStatus_t blas_launch(const char *name, native_kernel *body, void *parameter, size_t size,
                           cudaStream_t stream)
{
    REQUIRE(link_bind() == CUDA_SUCCESS, EXECUTION_FAILED);
    if (!services) {
        const void *table;
        REQUIRE(legacy_driver.GetExportTable(&table, &SIM_SERVICES_ID) == CUDA_SUCCESS,
                NOT_INITIALIZED);
        services = table;
    }
    CUfunction kernel;
    CUresult status = services->make_kernel(&kernel, name, body, size);
    if (status == CUDA_SUCCESS)
        status = legacy_driver.LaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, NULL);
    return status == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

operand operand_matrix(const void *pointer, cudaDataType type, int64_t leading_dimension)
{
    return (operand){(CUdeviceptr)pointer, type, .row_step = 1, .column_step = leading_dimension};
}

operand operand_transposed(operand matrix)
{
    operand transposed = matrix;
    transposed.row_step = matrix.column_step;
    transposed.column_step = matrix.row_step;
    return transposed;
}

operand operand_vector(const void *pointer, cudaDataType type, int64_t length, int64_t increment)
{
    CUdeviceptr address = (CUdeviceptr)pointer;
    if (increment < 0 && length > 0)
        address += (1 - length) * increment * number_size(type);
    return (operand){address, type, .row_step = increment};
}

scalar scalar_at(const void *pointer, cudaDataType type, bool on_device)
{
    if (on_device)
        return (scalar){.source = {.address = (CUdeviceptr)pointer, .type = type}};
    return (scalar){.value = number_load(type, pointer)};
}

void *device_bytes(CUdeviceptr address, size_t size)
{
    return services->bytes(address, size);
}

/* The bytes of element (0, 0), if all from the first element to the last is live. */
static uint8_t *locate(operand matrix, int64_t rows, int64_t columns, int64_t batch)
{
    int64_t size = (int64_t)number_size(matrix.type);
    CUdeviceptr origin = matrix.address + batch * matrix.batch_step * size;
    if (matrix.is_pointer_array) {
        const CUdeviceptr *entry =
            device_bytes(matrix.address + batch * sizeof *entry, sizeof *entry);
        if (!entry)
            return NULL;
        origin = *entry;
    }
    int64_t down = (rows - 1) * matrix.row_step, across = (columns - 1) * matrix.column_step;
    int64_t before = (down < 0 ? -down : 0) + (across < 0 ? -across : 0);
    uint8_t *first = device_bytes(origin - before * size, (labs(down) + labs(across) + 1) * size);
    return first ? first + before * size : NULL;
}

static int64_t offset_of(const operand *matrix, int64_t row, int64_t column)
{
    return (row * matrix->row_step + column * matrix->column_step) *
           (int64_t)number_size(matrix->type);
}

bool operand_load(double *values, operand from, int64_t rows, int64_t columns, int64_t batch)
{
    if (!rows || !columns)
        return true;
    const uint8_t *origin = locate(from, rows, columns, batch);
    for (int64_t column = 0; origin && column < columns; column++) {
        for (int64_t row = 0; row < rows; row++)
            *values++ = number_load(from.type, origin + offset_of(&from, row, column));
    }
    return origin;
}

bool operand_store(operand to, const double *values, int64_t rows, int64_t columns, int64_t batch)
{
    if (!rows || !columns)
        return true;
    uint8_t *origin = locate(to, rows, columns, batch);
    for (int64_t column = 0; origin && column < columns; column++) {
        for (int64_t row = 0; row < rows; row++)
            number_store(to.type, origin + offset_of(&to, row, column), *values++);
    }
    return origin;
}

bool scalar_load(double *values, scalar from, int64_t count, int64_t batch)
{
    if (from.source.address)
        return operand_load(values, from.source, count, 1, batch);
    for (int64_t i = 0; i < count; i++)
        values[i] = from.value;
    return true;
}
