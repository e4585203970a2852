// Operands for cuBLAS. The gaps in each are full of NaN, and it ends at its allocation's last byte.
#ifndef E2E_MATRIX_H
#define E2E_MATRIX_H

#include <cfloat>

#include <cublas_v2.h>

#include "tests/e2e/programs/scenario.h"

template <typename T> constexpr double greatest = DBL_MAX;
template <> constexpr double greatest<float> = FLT_MAX;
template <> constexpr double greatest<half> = 65504;

// In a faulty run its square overflows.
template <typename T> double large()
{
    return faulty ? 2 * sqrt(greatest<T>) : 2;
}

struct Shape {
    int rows, columns, batches = 1, gap = 8;
};

// One element of the last batch.
struct Spike {
    int row = 0, column = 0;
    double value = 1;
};

template <typename T> struct Matrix {
    Shape shape;
    int ld;
    long long stride;
    size_t span;
    T *data;

    explicit Matrix(Shape shape, Spike spike = {}, double others = 1)
        : shape(shape), ld(shape.rows + shape.gap), stride(ld * shape.columns),
          span(stride * shape.batches - shape.gap)
    {
        std::vector<T> values(span, T(double(NAN)));
        for (size_t i = 0; i < span; i++) {
            if (int(i % ld) < shape.rows)
                values[i] = T(others);
        }
        values[(shape.batches - 1) * stride + spike.column * ld + spike.row] = T(spike.value);
        data = on_device(values);
    }

    static Matrix of_nan(Shape shape)
    {
        return Matrix(shape, {0, 0, NAN}, NAN);
    }

    // Its `ld` is its increment.
    static Matrix vector(int length, int at = 0, double spike = 1, double others = 1)
    {
        return Matrix({1, length, 1, 2}, {0, at, spike}, others);
    }

    template <typename Element = T> Element **pointers() const
    {
        std::vector<Element *> each;
        for (int i = 0; i < shape.batches; i++)
            each.push_back(data + i * stride);
        return on_device(each);
    }

    void show() const
    {
        read_back(data, span);
    }
};

inline cublasHandle_t new_handle(cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST)
{
    cublasHandle_t handle;
    MUST(cublasCreate(&handle));
    MUST(cublasSetPointerMode(handle, mode));
    return handle;
}

#endif
