// cuBLASLt against a plain reference. A scenario shows the number of wrong elements of each result.
#include <cublasLt.h>

#include "tests/sim/programs/matrix.h"

constexpr int M = 16, N = 32, K = 48;

static const Values AB = product(1, A, B, K, 0, C);

template <typename T>
static cublasLtMatrixLayoutOpaque_t layout_of(const Matrix<T> &matrix, cudaDataType type,
                                              int32_t order = CUBLASLT_ORDER_COL)
{
    cublasLtMatrixLayoutOpaque_t layout;
    bool by_rows = order == CUBLASLT_ORDER_ROW;
    int64_t stride = matrix.stride;
    MUST(cublasLtMatrixLayoutInit(&layout, type, by_rows ? matrix.columns : matrix.rows,
                                  by_rows ? matrix.rows : matrix.columns, matrix.ld));
    MUST(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, 4));
    MUST(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                          &matrix.batches, 4));
    MUST(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                          &stride, 8));
    return layout;
}

struct Operation {
    cublasLtMatmulDesc_t descriptor;

    Operation()
    {
        MUST(cublasLtMatmulDescCreate(&descriptor, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    }

    template <typename T> Operation &set(cublasLtMatmulDescAttributes_t attribute, T value)
    {
        MUST(cublasLtMatmulDescSetAttribute(descriptor, attribute, &value, sizeof value));
        return *this;
    }

    Operation &epilogue(cublasLtEpilogue_t steps, void *bias, void *aux = nullptr, int64_t ld = 0)
    {
        return set(CUBLASLT_MATMUL_DESC_EPILOGUE, steps)
            .set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias)
            .set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux)
            .set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, ld);
    }

    // D = A B, with no C.
    void run(const void *a, cublasLtMatrixLayoutOpaque_t a_layout, const void *b,
             cublasLtMatrixLayoutOpaque_t b_layout, void *d, cublasLtMatrixLayoutOpaque_t d_layout)
    {
        cublasLtHandle_t handle;
        cublasLtMatmulPreference_t preference;
        cublasLtMatmulHeuristicResult_t best;
        int count;
        float one = 1, zero = 0;
        MUST(cublasLtCreate(&handle));
        MUST(cublasLtMatmulPreferenceCreate(&preference));
        MUST(cublasLtMatmulAlgoGetHeuristic(handle, descriptor, &a_layout, &b_layout, &d_layout,
                                            &d_layout, preference, 1, &best, &count));
        MUST(cublasLtMatmul(handle, descriptor, &one, a, &a_layout, b, &b_layout, &zero, nullptr,
                            &d_layout, d, &d_layout, &best.algo, nullptr, 0, nullptr));
    }

    Matrix<float> run()
    {
        Matrix<float> a(M, K, A), b(K, N, B), d(M, N, everywhere(NAN));
        run(a.data, layout_of(a, CUDA_R_32F), b.data, layout_of(b, CUDA_R_32F), d.data,
            layout_of(d, CUDA_R_32F));
        return d;
    }
};

static Values row_sums(Values values, int columns)
{
    return product(1, values, everywhere(1), columns, 0, C);
}

static double with_bias(int row, int column, int)
{
    return AB(row, column, 0) + C(row, 0, 0);
}

static double gelu(double x)
{
    return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

SCENARIO(row_major_batches)
{
    Matrix<__half> a(K, M, transposed(A), 2), b(K, N, B, 2), d(N, M, everywhere(NAN), 2);
    Operation()
        .set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T)
        .run(a.data, layout_of(a, CUDA_R_16F, CUBLASLT_ORDER_ROW), b.data,
             layout_of(b, CUDA_R_16F, CUBLASLT_ORDER_ROW), d.data,
             layout_of(d, CUDA_R_16F, CUBLASLT_ORDER_ROW));
    d.compare("d", transposed(AB));
}

SCENARIO(relu_forward_and_backward)
{
    Matrix<float> bias(M, 1, C), bias_gradient(M, 1, everywhere(NAN));
    char *mask = on_device(std::vector<char>(128 * N / 8));
    Values positive = [](int r, int c, int) { return std::fmax(with_bias(r, c, 0), 0); };
    Values passed = [](int r, int c, int) { return with_bias(r, c, 0) > 0 ? AB(r, c, 0) : 0; };
    Operation()
        .epilogue(CUBLASLT_EPILOGUE_RELU_AUX_BIAS, bias.data, mask, 128)
        .run()
        .compare("forward", positive);
    Operation()
        .epilogue(CUBLASLT_EPILOGUE_DRELU_BGRAD, bias_gradient.data, mask, 128)
        .run()
        .compare("backward", passed);
    bias_gradient.compare("bias_gradient", row_sums(passed, N));
}

SCENARIO(gelu_forward_and_backward)
{
    Matrix<float> bias(M, 1, C), aux(M, N, everywhere(NAN));
    Values activated = [](int r, int c, int) { return gelu(with_bias(r, c, 0)); };
    Values gradient = [](int r, int c, int) {
        double x = with_bias(r, c, 0), step = 1e-5;
        return AB(r, c, 0) * (gelu(x + step) - gelu(x - step)) / (2 * step);
    };
    Operation()
        .epilogue(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, bias.data, aux.data, aux.ld)
        .run()
        .compare("forward", activated, 1e-4);
    aux.compare("aux", with_bias);
    Operation()
        .epilogue(CUBLASLT_EPILOGUE_DGELU, nullptr, aux.data, aux.ld)
        .run()
        .compare("backward", gradient, 1e-4);
}

SCENARIO(input_sums)
{
    Matrix<float> of_a(M, 1, everywhere(NAN)), of_b(N, 1, everywhere(NAN));
    Operation().epilogue(CUBLASLT_EPILOGUE_BGRADA, of_a.data).run().compare("d", AB);
    Operation().epilogue(CUBLASLT_EPILOGUE_BGRADB, of_b.data).run();
    of_a.compare("of_a", row_sums(A, K));
    of_b.compare("of_b", row_sums(transposed(B), K));
}

// The scale of D is large enough for some results to saturate.
SCENARIO(fp8_with_scales)
{
    Matrix<__nv_fp8_e4m3> a(K, M, transposed(A)), d(M, N, everywhere(0));
    Matrix<__nv_fp8_e5m2> b(K, N, B);
    float *scales = on_device<float>({0.5, 3, 7, NAN});
    Operation()
        .set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T)
        .set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scales)
        .set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scales + 1)
        .set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, scales + 2)
        .set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, scales + 3)
        .run(a.data, layout_of(a, CUDA_R_8F_E4M3), b.data, layout_of(b, CUDA_R_8F_E5M2), d.data,
             layout_of(d, CUDA_R_8F_E4M3));
    d.compare("d", product(0.5 * 3 * 7, A, B, K, 0, C));
    double amax = 0;
    for (int i = 0; i < M * N; i++)
        amax = std::fmax(amax, std::fabs(0.5 * 3 * AB(i % M, i / M, 0)));
    show("amax", on_host(scales, 4)[3] != amax);
}

// Shows every attribute's size and first value, and whether a wrong size is refused. It needs no
// GPU, so the real library can answer too.
SCENARIO(attributes)
{
    cublasLtMatrixLayoutOpaque_t layout;
    MUST(cublasLtMatrixLayoutInit(&layout, CUDA_R_16F, 3, 4, 5));
    Operation operation;
    auto show_attribute = [](const std::string &name, auto get) {
        long long value[2] = {};
        size_t size;
        MUST(get(nullptr, 0, &size));
        MUST(get(value, size, &size));
        show((name + "_size").c_str(), size);
        show((name + "_value").c_str(), value[0]);
        show((name + "_too_long").c_str(), get(value, 2 * size, &size));
    };
    for (int id = 0; id <= 8; id++) {
        show_attribute("layout" + std::to_string(id), [&](auto... rest) {
            return cublasLtMatrixLayoutGetAttribute(&layout, cublasLtMatrixLayoutAttribute_t(id),
                                                    rest...);
        });
    }
    for (int id : {0,  1,  2,  3,  4,  5,  6,  7,  8,  10, 11, 12, 13, 14, 15, 17,
                   18, 19, 20, 21, 22, 23, 24, 25, 26, 31, 32, 33, 34, 35, 36, 37}) {
        show_attribute("operation" + std::to_string(id), [&](auto... rest) {
            return cublasLtMatmulDescGetAttribute(operation.descriptor,
                                                  cublasLtMatmulDescAttributes_t(id), rest...);
        });
    }
}
