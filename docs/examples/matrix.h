// Matrices of fp16 in one arena of device memory, and their products through cuBLAS.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cublas_v2.h>
#include <cuda_fp16.h>

#define CHECK(call) check((call), #call, __FILE__, __LINE__)

inline void check(int status, const char *call, const char *file, int line)
{
    if (status != 0) {
        fprintf(stderr, "%s:%d: error %d from %s\n", file, line, status, call);
        exit(2);
    }
}

// Hands out zeroed pieces of a single allocation, as hand-written trainers do.
class Arena
{
  public:
    explicit Arena(size_t capacity) : capacity(capacity)
    {
        CHECK(cudaMalloc(&base, capacity));
        CHECK(cudaMemset(base, 0, capacity));
    }

    template <typename T> T *take(size_t count)
    {
        T *piece = reinterpret_cast<T *>(base + used);
        used += (count * sizeof(T) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        CHECK(used <= capacity ? cudaSuccess : cudaErrorMemoryAllocation);
        return piece;
    }

  private:
    static constexpr size_t ALIGNMENT = 256;
    char *base = nullptr;
    size_t capacity;
    size_t used = 0;
};

// A batch of row-major matrices.
struct Matrix {
    half *data;
    int batch, rows, columns;
    cublasOperation_t operation = CUBLAS_OP_N;

    Matrix(Arena &arena, int batch, int rows, int columns)
        : data(arena.take<half>(batch * rows * columns)), batch(batch), rows(rows), columns(columns)
    {
    }

    int size() const
    {
        return batch * rows * columns;
    }

    // A lone matrix, such as a weight, serves every member of a batch.
    long long stride() const
    {
        return batch == 1 ? 0 : rows * columns;
    }

    // The length of a row as a product sees it.
    int width() const
    {
        return operation == CUBLAS_OP_N ? columns : rows;
    }
};

inline Matrix transposed(Matrix matrix)
{
    matrix.operation = CUBLAS_OP_T;
    return matrix;
}

// The members of a batch, one below the other.
inline Matrix stacked(Matrix matrix)
{
    matrix.rows *= matrix.batch;
    matrix.batch = 1;
    return matrix;
}

inline cublasHandle_t cublas()
{
    static cublasHandle_t handle;
    if (!handle)
        CHECK(cublasCreate(&handle));
    return handle;
}

inline const float ZERO = 0, ONE = 1;

// c = a b + beta c, summed in fp32 and stored in fp16. cuBLAS is column-major, so b goes first.
// It is a macro so that an error names the line that asked for the product.
#define GEMM(c, a, b, beta)                                                                        \
    CHECK(cublasGemmStridedBatchedEx(                                                              \
        cublas(), (b).operation, (a).operation, (c).columns, (c).rows, (a).width(), &ONE,          \
        (b).data, CUDA_R_16F, (b).columns, (b).stride(), (a).data, CUDA_R_16F, (a).columns,        \
        (a).stride(), &(beta), (c).data, CUDA_R_16F, (c).columns, (c).stride(), (c).batch,         \
        CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT))

#define MULTIPLY(c, a, b)     GEMM(c, a, b, ZERO)
#define MULTIPLY_ADD(c, a, b) GEMM(c, a, b, ONE)
