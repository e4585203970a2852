// cuBLAS against a plain reference. A scenario shows the number of wrong elements of each call.
#include "tests/sim/programs/matrix.h"

constexpr int M = 5, N = 4, K = 7, BATCHES = 3;
constexpr cublasOperation_t OP_N = CUBLAS_OP_N, OP_T = CUBLAS_OP_T;

template <typename T, typename Gemm> static void check_gemm(const char *name, Gemm gemm)
{
    T alpha = 2.0F, beta = -1.0F;
    for (int transposes = 0; transposes < 4; transposes++) {
        bool ta = transposes & 1, tb = transposes & 2;
        Matrix<T> a = ta ? Matrix<T>(K, M, transposed(A)) : Matrix<T>(M, K, A);
        Matrix<T> b = tb ? Matrix<T>(N, K, transposed(B)) : Matrix<T>(K, N, B), c(M, N, C);
        MUST(gemm(new_handle(), ta ? OP_T : OP_N, tb ? OP_T : OP_N, M, N, K, &alpha, a.data, a.ld,
                  b.data, b.ld, &beta, c.data, c.ld));
        c.compare((name + std::to_string(transposes)).c_str(), product(2, A, B, K, -1, C));
    }
}

SCENARIO(gemms)
{
    check_gemm<float>("S", cublasSgemm);
    check_gemm<double>("D", cublasDgemm_64);
    check_gemm<__half>("H", cublasHgemm);
}

SCENARIO(batches)
{
    Matrix<float> a(M, K, A, BATCHES), b(K, N, B, BATCHES), c(M, N, C, BATCHES);
    float alpha = 1, beta = 1;
    MUST(cublasSgemmBatched(new_handle(), OP_N, OP_N, M, N, K, &alpha, a.pointers(), a.ld,
                            b.pointers(), b.ld, &beta, c.pointers(), c.ld, BATCHES));
    c.compare("listed", product(1, A, B, K, 1, C));

    Matrix<__nv_bfloat16> x(M, K, A, BATCHES), shared(K, N, B), y(M, N, C, BATCHES);
    MUST(cublasGemmStridedBatchedEx_64(new_handle(), OP_N, OP_N, M, N, K, &alpha, x.data,
                                       CUDA_R_16BF, x.ld, x.stride, shared.data, CUDA_R_16BF,
                                       shared.ld, 0, &beta, y.data, CUDA_R_16BF, y.ld, y.stride,
                                       BATCHES, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    Values first_b = [](int row, int column, int) { return B(row, column, 0); };
    y.compare("strided", product(1, A, first_b, K, 1, C));
}

// Size 16 goes through cuBLASLt. C starts as NaN, which beta = 0 must ignore. The odd factor makes
// results that have to be rounded, and some that overflow.
SCENARIO(mixed_precision)
{
    for (int size : {6, 16}) {
        Matrix<__half> a(size, size, transposed(A)), b(size, size, B);
        Matrix<__half> c(size, size, everywhere(NAN));
        float alpha = 8191, beta = 0;
        MUST(cublasGemmEx(new_handle(), OP_T, OP_N, size, size, size, &alpha, a.data, CUDA_R_16F,
                          a.ld, b.data, CUDA_R_16F, b.ld, &beta, c.data, CUDA_R_16F, c.ld,
                          CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
        c.compare(std::to_string(size).c_str(), product(alpha, A, B, size, 0, C));
    }
}

SCENARIO(vectors)
{
    cublasHandle_t handle = new_handle();
    float two = 2, one = 1, result;
    Matrix<float> a(K, M, transposed(A)), x(1, K, transposed(B)), y(1, M, transposed(C));
    MUST(cublasSgemv(handle, OP_T, K, M, &two, a.data, a.ld, x.data, x.ld, &one, y.data, y.ld));
    y.compare("gemv", transposed(product(2, A, B, K, 1, C)));

    float *u = on_device<float>({1, 2, 2}), *v = on_device<float>({10, 20, 30});
    MUST(cublasSdot(handle, 3, u, 1, v, -1, &result));
    show("dot_backwards", result != 1 * 30 + 2 * 20 + 2 * 10);
    MUST(cublasSnrm2_64(handle, 3, u, 1, &result));
    show("nrm2", result != 3);
    MUST(cublasSaxpy(handle, 3, &two, u, 1, v, 1));
    MUST(cublasScalEx(handle, 2, &two, CUDA_R_32F, v, CUDA_R_32F, 2, CUDA_R_32F));
    show("axpy_and_scal", on_host(v, 3) != std::vector<float>{24, 24, 68});

    std::vector<float> spread(5);
    MUST(cublasGetVector(3, sizeof(float), u, 1, spread.data(), 2));
    show("get_vector", spread != std::vector<float>{1, 0, 2, 0, 2});
}

// Alpha is written by earlier work of the same stream.
SCENARIO(device_pointer_mode)
{
    cublasHandle_t handle = new_handle();
    cudaStream_t stream = new_stream();
    MUST(cublasSetStream(handle, stream));
    MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    Matrix<float> a(M, K, A), b(K, N, B), c(M, N, everywhere(NAN));
    float *factors = on_device<float>({NAN, 0}), *x = on_device<float>({3, 4});
    MUST(cublasSnrm2(handle, 2, x, 1, factors));
    MUST(cublasSgemm(handle, OP_N, OP_N, M, N, K, factors, a.data, a.ld, b.data, b.ld, factors + 1,
                     c.data, c.ld));
    c.compare("gemm", product(5, A, B, K, 0, C));
}

// Scaling passes every pattern of a 16-bit format through both conversions.
template <typename T> static void check_patterns(const char *name, cudaDataType type, float factor)
{
    std::vector<unsigned short> patterns(65536);
    for (size_t i = 0; i < patterns.size(); i++)
        patterns[i] = i;
    T *data = (T *)on_device(patterns);
    MUST(cublasScalEx(new_handle(), 65536, &factor, CUDA_R_32F, data, type, 1, CUDA_R_32F));
    std::vector<T> found = on_host(data, 65536);
    int wrong = 0;
    for (size_t i = 0; i < found.size(); i++) {
        float wanted = T(double(float(((T *)patterns.data())[i])) * factor);
        wrong += std::isnan(wanted) ? !std::isnan(float(found[i])) : wanted != float(found[i]);
    }
    show(name, wrong);
}

SCENARIO(every_pattern)
{
    check_patterns<__half>("fp16", CUDA_R_16F, 1.5F);
    check_patterns<__nv_bfloat16>("bf16", CUDA_R_16BF, 1.5F);
}

SCENARIO(misuse)
{
    Matrix<float> a(M, K, A), b(K, N, B), c(M, N, C);
    float one = 1;
    auto multiply = [&](int lda) {
        return cublasSgemm(new_handle(), OP_N, OP_N, M, N, K, &one, a.data, lda, b.data, b.ld, &one,
                           c.data, c.ld);
    };
    show("short_ld", multiply(M - 1));
    show("long_ld", multiply(a.ld + 1));
    show("wait", cudaDeviceSynchronize());
}

// The sum is 0, but passes through 128,000.
SCENARIO(half_sums)
{
    Values signs = [](int row, int, int) { return row < 32 ? 1 : -1; };
    Matrix<__half> a(1, 64, everywhere(4000)), b(64, 1, signs), c(1, 1, C);
    __half one = 1.0F, zero = 0.0F;
    MUST(cublasHgemm(new_handle(), OP_N, OP_N, 1, 1, 64, &one, a.data, a.ld, b.data, b.ld, &zero,
                     c.data, c.ld));
    c.compare("overflowed", everywhere(INFINITY));
}
