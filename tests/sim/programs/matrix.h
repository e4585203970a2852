// Matrices of small integers, on which every cuBLAS result is exact, and a plain product of them.
// Values are converted by CUDA's own headers, so the stand-ins' conversions are checked too.
#ifndef SIM_PROGRAMS_MATRIX_H
#define SIM_PROGRAMS_MATRIX_H

#include <cmath>
#include <functional>

#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "tests/sim/programs/scenario.h"

using Values = std::function<double(int row, int column, int batch)>;

inline Values small_integers(int salt)
{
    return [=](int row, int column, int batch) {
        return (row * 7 + column * 3 + row * column + batch * 11 + salt) % 5 - 2;
    };
}

inline Values everywhere(double value)
{
    return [=](int, int, int) { return value; };
}

inline Values transposed(Values values)
{
    return [=](int row, int column, int batch) { return values(column, row, batch); };
}

inline Values product(double alpha, Values a, Values b, int k, double beta, Values c)
{
    return [=](int row, int column, int batch) {
        double sum = 0;
        for (int i = 0; i < k; i++)
            sum += a(row, i, batch) * b(i, column, batch);
        return alpha * sum + beta * c(row, column, batch);
    };
}

// Column-major on the device. The gaps between columns hold NaN, and the last element ends the
// allocation, so that a stray read or write shows.
template <typename T> struct Matrix {
    int rows, columns, batches, ld, stride;
    T *data;

    Matrix(int rows, int columns, Values values, int batches = 1, int gap = 16)
        : rows(rows), columns(columns), batches(batches), ld(rows + gap), stride(ld * columns)
    {
        std::vector<T> host(size(), T(NAN));
        for (size_t i = 0; i < host.size(); i++) {
            if (i % ld < rows)
                host[i] = T(values(i % ld, i % stride / ld, i / stride));
        }
        data = on_device(host);
    }

    size_t size() const
    {
        return stride * batches - (ld - rows);
    }

    T **pointers() const
    {
        std::vector<T *> starts;
        for (int batch = 0; batch < batches; batch++)
            starts.push_back(data + batch * stride);
        return on_device(starts);
    }

    // Shows how many elements differ, gaps included.
    void compare(const char *name, Values expected, double tolerance = 0) const
    {
        std::vector<T> host = on_host(data, size());
        int wrong = 0;
        for (size_t i = 0; i < host.size(); i++) {
            double found = double(host[i]);
            if (i % ld >= rows) {
                wrong += !std::isnan(found);
                continue;
            }
            double wanted = double(T(expected(i % ld, i % stride / ld, i / stride)));
            wrong += !(found == wanted || std::fabs(found - wanted) <= tolerance);
        }
        show(name, wrong);
    }
};

inline cublasHandle_t new_handle()
{
    cublasHandle_t handle;
    MUST(cublasCreate(&handle));
    return handle;
}

static const Values A = small_integers(0), B = small_integers(1), C = small_integers(2);

#endif
