// Faults in cuBLAS and cuBLASLt calls.
#include <cublasLt.h>

#include "tests/e2e/programs/matrix.h"
#include "tracer/include/nantrace.h"

// A product is ROWS by COLUMNS, and overflows in its last batch at (ROW, COLUMN) alone.
constexpr int ROWS = 32, COLUMNS = 16, DEPTH = 24, BATCHES = 3, ROW = 11, COLUMN = 5;
constexpr cublasOperation_t PLAIN = CUBLAS_OP_N, TURNED = CUBLAS_OP_T;
constexpr cudaDataType FP16 = CUDA_R_16F, FP32 = CUDA_R_32F;
static const float one = 1, zero = 0;

template <typename T, int batches = 1, int depth = DEPTH> struct Product {
    Matrix<T> a{{ROWS, depth, batches}, {ROW, 2, large<T>()}};
    Matrix<T> b{{depth, COLUMNS, batches}, {2, COLUMN, large<T>()}};
    Matrix<T> out = Matrix<T>::of_nan({ROWS, COLUMNS, batches});
    T alpha = 1.0, beta = 0.0;
};

template <typename T> using Batch = Product<T, BATCHES>;

// An array of pointers does not tell the tracer which memory holds T, so this one declares it.
template <typename T> struct Declared : Batch<T> {
    Declared()
    {
        const nantrace_format by_size[] = {NANTRACE_FP16, NANTRACE_FP32, NANTRACE_FP64};
        int64_t span = this->out.span;
        nantrace_tensor("out", this->out.data, by_size[sizeof(T) / 4], NANTRACE_NO_ROLE, 1, &span);
    }
};

template <typename T> struct Vectors {
    Matrix<T> a{{ROWS, ROWS}, {ROW, ROW, large<T>()}};
    Matrix<T> x = Matrix<T>::vector(ROWS, ROW, large<T>());
    Matrix<T> out = Matrix<T>::vector(ROWS, ROW, large<T>());
    T alpha = 1.0, beta = 0.0, factor = large<T>(), result;
    float wide_factor = large<half>();
};

template <typename T> struct Norm {
    Matrix<T> out = Matrix<T>::vector(ROWS, 0, 1, faulty ? greatest<T> / 2 : 1);
    T result;
};

// Calls a function, and then its 64-bit twin, each on a new problem `p`.
#define CALL(Problem, function, ...)                                                               \
    {                                                                                              \
        Problem p;                                                                                 \
        GUILTY(MUST(function(handle, __VA_ARGS__)));                                               \
        if (shown)                                                                                 \
            p.out.show();                                                                          \
    }
#define BOTH(Problem, function, ...)                                                               \
    CALL(Problem, function, __VA_ARGS__) CALL(Problem, function##_64, __VA_ARGS__)

#define SIZES PLAIN, PLAIN, ROWS, COLUMNS, DEPTH
#define GEMM  SIZES, &p.alpha, p.a.data, p.a.ld, p.b.data, p.b.ld, &p.beta, p.out.data, p.out.ld
#define STRIDED                                                                                    \
    SIZES, &p.alpha, p.a.data, p.a.ld, p.a.stride, p.b.data, p.b.ld, p.b.stride, &p.beta,          \
        p.out.data, p.out.ld, p.out.stride, BATCHES
#define POINTERS                                                                                   \
    SIZES, &p.alpha, p.a.pointers(), p.a.ld, p.b.pointers(), p.b.ld, &p.beta, p.out.pointers(),    \
        p.out.ld, BATCHES
#define TYPED(type)                                                                                \
    &one, p.a.data, type, p.a.ld, p.b.data, type, p.b.ld, &zero, p.out.data, type, p.out.ld
#define IN_FP32 CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT

static void call_every_product(cublasHandle_t handle, bool shown)
{
    BOTH(Product<half>, cublasHgemm, GEMM);
    BOTH(Product<float>, cublasSgemm_v2, GEMM);
    BOTH(Product<double>, cublasDgemm_v2, GEMM);
    BOTH(Batch<half>, cublasHgemmStridedBatched, STRIDED);
    BOTH(Batch<float>, cublasSgemmStridedBatched, STRIDED);
    BOTH(Batch<double>, cublasDgemmStridedBatched, STRIDED);
    BOTH(Declared<half>, cublasHgemmBatched, POINTERS);
    BOTH(Declared<float>, cublasSgemmBatched, POINTERS);
    BOTH(Declared<double>, cublasDgemmBatched, POINTERS);
    BOTH(Product<half>, cublasSgemmEx, SIZES, TYPED(FP16));
    BOTH(Product<half>, cublasGemmEx, SIZES, TYPED(FP16), IN_FP32);
    BOTH(Batch<half>, cublasGemmStridedBatchedEx, SIZES, &one, p.a.data, FP16, p.a.ld, p.a.stride,
         p.b.data, FP16, p.b.ld, p.b.stride, &zero, p.out.data, FP16, p.out.ld, p.out.stride,
         BATCHES, IN_FP32);
    BOTH(Declared<half>, cublasGemmBatchedEx, SIZES, &one, p.a.pointers<void>(), FP16, p.a.ld,
         p.b.pointers<void>(), FP16, p.b.ld, &zero, p.out.pointers<void>(), FP16, p.out.ld, BATCHES,
         IN_FP32);
}

#define X      p.x.data, p.x.ld
#define OUT    p.out.data, p.out.ld
#define X_EX   p.x.data, FP16, p.x.ld
#define OUT_EX p.out.data, FP16, p.out.ld
#define GEMV   PLAIN, ROWS, ROWS, &p.alpha, p.a.data, p.a.ld, X, &p.beta, OUT

static void call_every_vector_function(cublasHandle_t handle, bool shown)
{
    BOTH(Vectors<float>, cublasSgemv_v2, GEMV);
    BOTH(Vectors<double>, cublasDgemv_v2, GEMV);
    BOTH(Vectors<float>, cublasSdot_v2, ROWS, X, OUT, &p.result);
    BOTH(Vectors<double>, cublasDdot_v2, ROWS, X, OUT, &p.result);
    BOTH(Vectors<half>, cublasDotEx, ROWS, X_EX, OUT_EX, &p.result, FP16, FP32);
    BOTH(Norm<float>, cublasSnrm2_v2, ROWS, OUT, &p.result);
    BOTH(Norm<double>, cublasDnrm2_v2, ROWS, OUT, &p.result);
    BOTH(Norm<half>, cublasNrm2Ex, ROWS, OUT_EX, &p.result, FP16, FP32);
    BOTH(Vectors<float>, cublasSaxpy_v2, ROWS, &p.factor, X, OUT);
    BOTH(Vectors<double>, cublasDaxpy_v2, ROWS, &p.factor, X, OUT);
    BOTH(Vectors<half>, cublasAxpyEx, ROWS, &p.wide_factor, FP32, X_EX, OUT_EX, FP32);
    BOTH(Vectors<float>, cublasSscal_v2, ROWS, &p.factor, OUT);
    BOTH(Vectors<double>, cublasDscal_v2, ROWS, &p.factor, OUT);
    BOTH(Vectors<half>, cublasScalEx, ROWS, &p.wide_factor, FP32, OUT_EX, FP32);
}

SCENARIO(every_function)
{
    call_every_product(new_handle(), true);
    call_every_vector_function(new_handle(), true);
}

SCENARIO(every_function_unread)
{
    call_every_product(new_handle(), false);
    call_every_vector_function(new_handle(), false);
}

SCENARIO(transposes)
{
    Matrix<float> a({DEPTH, ROWS}, {2, ROW, large<float>()});
    Matrix<float> b({COLUMNS, DEPTH}, {COLUMN, 2, large<float>()}), c({ROWS, COLUMNS});
    GUILTY(MUST(cublasSgemm(new_handle(), TURNED, TURNED, ROWS, COLUMNS, DEPTH, &one, a.data, a.ld,
                            b.data, b.ld, &zero, c.data, c.ld)));
    c.show();
}

SCENARIO(transposed_gemv)
{
    Matrix<float> a({DEPTH, ROWS}, {2, ROW, large<float>()});
    auto x = Matrix<float>::vector(DEPTH, 2, large<float>()), y = Matrix<float>::vector(ROWS);
    GUILTY(MUST(cublasSgemv(new_handle(), TURNED, DEPTH, ROWS, &one, a.data, a.ld, x.data, x.ld,
                            &zero, y.data, y.ld)));
    y.show();
}

// The library passes a product of these sizes on to cublasLtMatmul, which launches a kernel.
SCENARIO(nested_calls)
{
    Product<half, 1, 32> p;
    GUILTY(MUST(cublasGemmEx(new_handle(), PLAIN, PLAIN, ROWS, COLUMNS, 32, TYPED(FP16), IN_FP32)));
    p.out.show();
}

SCENARIO(half_accumulator)
{
    Product<half> p;
    p.alpha = 1.0 / 1024;
    GUILTY(MUST(cublasHgemm(new_handle(), GEMM)));
    p.out.show();
}

// C holds NaN, which does harm only if beta is not 0.
static void accumulate_onto_nan(cublasPointerMode_t mode)
{
    Matrix<float> a({ROWS, DEPTH}), b({DEPTH, COLUMNS});
    float *c = allocate_dirty<float>(ROWS * COLUMNS);
    std::vector<float> on_host = {1, faulty ? 1.0F : 0.0F};
    float *factors = mode == CUBLAS_POINTER_MODE_HOST ? on_host.data() : on_device(on_host);
    GUILTY(MUST(cublasSgemm(new_handle(mode), SIZES, factors, a.data, a.ld, b.data, b.ld,
                            factors + 1, c, ROWS)));
    read_back(c, ROWS * COLUMNS);
}

SCENARIO(beta_on_the_host)
{
    accumulate_onto_nan(CUBLAS_POINTER_MODE_HOST);
}

SCENARIO(beta_on_the_device)
{
    accumulate_onto_nan(CUBLAS_POINTER_MODE_DEVICE);
}

SCENARIO(alpha_on_the_device)
{
    Matrix<float> a({ROWS, DEPTH}, {ROW, 2, large<float>()}), b({DEPTH, 1});
    auto c = Matrix<float>::of_nan({ROWS, 1});
    float *factors = on_device<float>({float(large<float>()), 0});
    GUILTY(MUST(cublasSgemm(new_handle(CUBLAS_POINTER_MODE_DEVICE), PLAIN, PLAIN, ROWS, 1, DEPTH,
                            factors, a.data, a.ld, b.data, b.ld, factors + 1, c.data, c.ld)));
    c.show();
}

SCENARIO(result_on_the_device)
{
    Vectors<float> p;
    float *result = allocate<float>(1);
    GUILTY(MUST(cublasSdot(new_handle(CUBLAS_POINTER_MODE_DEVICE), ROWS, X, OUT, result)));
    read_back(result, 1);
}

SCENARIO(infinite_alpha)
{
    Matrix<float> x({ROWS, 1});
    float alpha = faulty ? INFINITY : 2;
    GUILTY(MUST(cublasSscal(new_handle(), ROWS, &alpha, x.data, 1)));
    x.show();
}

SCENARIO(negative_increments)
{
    auto x = Matrix<float>::vector(ROWS, ROWS - 1 - ROW, large<float>());
    auto y = Matrix<float>::vector(ROWS);
    float alpha = large<float>();
    GUILTY(MUST(cublasSaxpy(new_handle(), ROWS, &alpha, x.data, -x.ld, y.data, -y.ld)));
    y.show();
}

SCENARIO(broadcast_batch)
{
    Batch<float> p;
    p.b = Product<float>().b;
    p.b.stride = 0;
    GUILTY(MUST(cublasSgemmStridedBatched(new_handle(), STRIDED)));
    p.out.show();
}

SCENARIO(undeclared_pointer_arrays)
{
    Batch<float> p;
    GUILTY(MUST(cublasSgemmBatched(new_handle(), POINTERS)));
    p.out.show();
}

// The value passes through a second product before the host sees it.
SCENARIO(chained_pointer_arrays)
{
    cublasHandle_t handle = new_handle();
    Batch<float> p;
    Matrix<float> weights({COLUMNS, COLUMNS, BATCHES}), last = Declared<float>().out;
    GUILTY(MUST(cublasSgemmBatched(handle, POINTERS)));
    MUST(cublasSgemmBatched(handle, PLAIN, PLAIN, ROWS, COLUMNS, COLUMNS, &one, p.out.pointers(),
                            p.out.ld, weights.pointers(), weights.ld, &zero, last.pointers(),
                            last.ld, BATCHES));
    last.show();
}

SCENARIO(zero_sizes)
{
    cublasHandle_t handle = new_handle();
    auto nan = Matrix<float>::of_nan({ROWS, ROWS}), c = Matrix<float>::of_nan({ROWS, COLUMNS});
    float *p = nan.data, result = 1;
    MUST(cublasSgemm(handle, PLAIN, PLAIN, 0, COLUMNS, DEPTH, &one, p, ROWS, p, ROWS, &one, p,
                     ROWS));
    MUST(cublasSgemm(handle, PLAIN, PLAIN, ROWS, COLUMNS, 0, &one, p, ROWS, p, ROWS, &zero, c.data,
                     c.ld));
    MUST(cublasSgemmBatched(handle, SIZES, &one, nullptr, ROWS, nullptr, DEPTH, &one, nullptr, ROWS,
                            0));
    MUST(cublasSaxpy(handle, 0, &one, p, 1, p, 1));
    MUST(cublasSdot(handle, 0, p, 1, p, 1, &result));
    show_bits(&result, sizeof result);
    c.show();
}

SCENARIO(refused_calls)
{
    cublasHandle_t handle = new_handle();
    Product<float> p;
    float *a = p.a.data, *b = p.b.data, *c = p.out.data;
    float **wild = on_device(std::vector<float *>(BATCHES, (float *)16));
    const cublasStatus_t statuses[] = {
        cublasSgemm(handle, SIZES, &one, a, ROWS - 1, b, p.b.ld, &one, c, p.out.ld),
        cublasSgemm(handle, PLAIN, PLAIN, -1, 1, 1, &one, a, 1, b, 1, &one, c, 1),
        cublasSgemm(nullptr, GEMM),
        cublasSgemmBatched(handle, SIZES, &one, wild, ROWS, wild, DEPTH, &one, wild, 1, BATCHES),
    };
    for (cublasStatus_t status : statuses)
        printf("status %d\n", status);
    MUST(cublasSgemm(handle, GEMM));
    p.out.show();
}

struct LtProduct {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t description;
    cublasLtOrder_t order = CUBLASLT_ORDER_COL;

    LtProduct()
    {
        MUST(cublasLtCreate(&handle));
        MUST(cublasLtMatmulDescCreate(&description, CUBLAS_COMPUTE_32F, FP32));
    }

    template <typename T> void set(cublasLtMatmulDescAttributes_t attribute, T value)
    {
        MUST(cublasLtMatmulDescSetAttribute(description, attribute, &value, sizeof value));
    }

    // In row order, the memory of a Matrix holds its transpose.
    cublasLtMatrixLayout_t layout_of(const Matrix<half> &matrix) const
    {
        cublasLtMatrixLayout_t layout;
        Shape shape = matrix.shape;
        if (order == CUBLASLT_ORDER_ROW)
            std::swap(shape.rows, shape.columns);
        MUST(cublasLtMatrixLayoutCreate(&layout, FP16, shape.rows, shape.columns, matrix.ld));
        MUST(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, 4));
        return layout;
    }

    void run(const Matrix<half> &a, const Matrix<half> &b, float beta, const Matrix<half> &c,
             const Matrix<half> &d) const
    {
        GUILTY(MUST(cublasLtMatmul(handle, description, &one, a.data, layout_of(a), b.data,
                                   layout_of(b), &beta, c.data, layout_of(c), d.data, layout_of(d),
                                   nullptr, nullptr, 0, nullptr)));
    }
};

// These leave a product finite, and let 60,000 more push one of its elements over the limit.
static Matrix<half> nearly_too_large_a()
{
    return Matrix<half>({ROWS, DEPTH}, {ROW, 2, 100});
}

static Matrix<half> nearly_too_large_b()
{
    return Matrix<half>({DEPTH, COLUMNS}, {2, COLUMN, 100});
}

SCENARIO(lt_plain)
{
    Product<half> p;
    LtProduct().run(p.a, p.b, 0, p.out, p.out);
    p.out.show();
}

SCENARIO(lt_row_order)
{
    Product<half> p;
    LtProduct product;
    product.order = CUBLASLT_ORDER_ROW;
    product.run(p.b, p.a, 0, p.out, p.out);
    p.out.show();
}

SCENARIO(lt_separate_c)
{
    Matrix<half> c({ROWS, COLUMNS}, {ROW, COLUMN, faulty ? 60000.0 : 1});
    auto d = Matrix<half>::of_nan(c.shape);
    LtProduct().run(nearly_too_large_a(), nearly_too_large_b(), 1, c, d);
    d.show();
}

SCENARIO(lt_bias)
{
    Matrix<half> bias({ROWS, 1}, {ROW, 0, faulty ? 60000.0 : 1}), d({ROWS, COLUMNS});
    LtProduct product;
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    product.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
    product.run(nearly_too_large_a(), nearly_too_large_b(), 0, d, d);
    d.show();
}

// GELU makes 0 of the large negative sum, which overflows only where it is kept for later.
SCENARIO(lt_aux)
{
    Product<half> p;
    Matrix<half> a({ROWS, DEPTH}, {ROW, 2, -large<half>()}), aux({ROWS, COLUMNS});
    LtProduct product;
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_AUX);
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.data);
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(aux.ld));
    product.run(a, p.b, 0, p.out, p.out);
    aux.show();
}

SCENARIO(lt_bias_gradient)
{
    Matrix<half> a({ROWS, DEPTH}, {}, faulty ? 4000 : 1), b({DEPTH, COLUMNS}, {0, 0, 0}, 0.125);
    auto sums = Matrix<half>::of_nan({ROWS, 1}), d = Matrix<half>::of_nan({ROWS, COLUMNS});
    LtProduct product;
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BGRADA);
    product.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, sums.data);
    product.run(a, b, 0, d, d);
    sums.show();
}
