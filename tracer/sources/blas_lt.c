/* cublasLtMatmul. Its descriptors are read at each call, since they can be made and changed in
 * place. Anything in them that is not understood leaves the call unchecked. */
#include "tracer/hooks/resolve.h"
#include "tracer/sources/blas_operands.h"

/* Attributes that the headers and libraries of early CUDA 12 lack. They then read as 0. */
enum {
    LAYOUT_BATCH_MODE = 8,
    A_SCALE_MODE = 31,
    B_SCALE_MODE = 32,
    C_SCALE_MODE = 33,
    D_SCALE_MODE = 34,
};

typedef enum {
    NO_AUX,
    MASK_AUX, /* bits, which hold no numbers */
    AUX_WRITTEN,
    AUX_READ,
} aux_use;

typedef struct {
    cublasLtEpilogue_t code;
    const char *name;
    nt_access bias;
    aux_use aux;
} epilogue;

#define EPILOGUE(name, bias, aux)                                                                  \
    {                                                                                              \
        CUBLASLT_EPILOGUE_##name, #name, bias, aux                                                 \
    }

static const epilogue epilogues[] = {
    EPILOGUE(DEFAULT, 0, NO_AUX),       EPILOGUE(BIAS, NT_READ, NO_AUX),
    EPILOGUE(RELU, 0, NO_AUX),          EPILOGUE(RELU_BIAS, NT_READ, NO_AUX),
    EPILOGUE(RELU_AUX, 0, MASK_AUX),    EPILOGUE(RELU_AUX_BIAS, NT_READ, MASK_AUX),
    EPILOGUE(DRELU, 0, MASK_AUX),       EPILOGUE(DRELU_BGRAD, NT_WRITE, MASK_AUX),
    EPILOGUE(GELU, 0, NO_AUX),          EPILOGUE(GELU_BIAS, NT_READ, NO_AUX),
    EPILOGUE(GELU_AUX, 0, AUX_WRITTEN), EPILOGUE(GELU_AUX_BIAS, NT_READ, AUX_WRITTEN),
    EPILOGUE(DGELU, 0, AUX_READ),       EPILOGUE(DGELU_BGRAD, NT_WRITE, AUX_READ),
    EPILOGUE(BGRADA, NT_WRITE, NO_AUX), EPILOGUE(BGRADB, NT_WRITE, NO_AUX),
};

static const struct {
    const char *arg;
    nt_access access;
    int pointer, mode;
} scales[] = {
    {"A_scale", NT_READ, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, A_SCALE_MODE},
    {"B_scale", NT_READ, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, B_SCALE_MODE},
    {"C_scale", NT_READ, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, C_SCALE_MODE},
    {"D_scale", NT_READ, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, D_SCALE_MODE},
    {"D_amax", NT_WRITE, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, D_SCALE_MODE},
};

typedef cublasStatus_t getter(void *descriptor, int attribute, void *value, size_t size,
                              size_t *written);

typedef struct {
    nt_op *op;
    const nt_lt_matmul *matmul;
    getter *get_setting, *get_layout;
    bool unreadable;
} reader;

typedef struct {
    nt_blas_matrix matrix;
    nt_blas_shape shape; /* a row-major matrix is its transpose */
    int64_t rows, columns;
} layout;

/* The getters insist on an attribute's own size. */
static int64_t attribute(getter *get, void *descriptor, int which, size_t size, bool *failed)
{
    int64_t wide = 0;
    int32_t narrow = 0;
    size_t written;
    if (get(descriptor, which, size == sizeof wide ? (void *)&wide : &narrow, size, &written))
        *failed = true;
    return size == sizeof wide ? wide : narrow;
}

static int64_t setting(reader *from, int which, size_t size)
{
    return attribute(from->get_setting, from->matmul->description, which, size, &from->unreadable);
}

static const void *pointer_setting(reader *from, int which)
{
    return (const void *)setting(from, which, sizeof(void *));
}

static layout read_layout(reader *from, nt_lt_matrix given)
{
    bool *failed = &from->unreadable;
    bool ignored;
#define FIELD(name, size)                                                                          \
    attribute(from->get_layout, given.layout, CUBLASLT_MATRIX_LAYOUT_##name, size, failed)
    layout found = {
        .matrix = {given.data, FIELD(TYPE, 4), FIELD(LD, 8), FIELD(STRIDED_BATCH_OFFSET, 8)},
        .rows = FIELD(ROWS, 8),
        .columns = FIELD(COLS, 8)};
    int64_t order = FIELD(ORDER, 4);
    int64_t count = FIELD(BATCH_COUNT, 4);
    int64_t mode = attribute(from->get_layout, given.layout, LAYOUT_BATCH_MODE, 4, &ignored);

    *failed |= (order != CUBLASLT_ORDER_COL && order != CUBLASLT_ORDER_ROW) || mode > 1;
    bool by_rows = order == CUBLASLT_ORDER_ROW;
    found.shape = (nt_blas_shape){.rows = by_rows ? found.columns : found.rows,
                                  .columns = by_rows ? found.rows : found.columns,
                                  .batching = count == 1 ? NT_BATCH_NONE : NT_BATCH_STRIDED,
                                  .count = count};
    if (mode)
        found.shape.batching = NT_BATCH_POINTERS;
    return found;
}

static const epilogue *read_epilogue(reader *from)
{
    int64_t code = setting(from, CUBLASLT_MATMUL_DESC_EPILOGUE, 4);
    for (size_t i = 0; i < NT_COUNT(epilogues); i++) {
        if (epilogues[i].code == code)
            return &epilogues[i];
    }
    from->unreadable = true;
    return &epilogues[0];
}

static cudaDataType type_setting(reader *from, int which, cudaDataType by_default)
{
    int64_t type = setting(from, which, 4);
    return type == -1 ? by_default : (cudaDataType)type;
}

static cudaDataType default_bias_type(const layout *c, const layout *d)
{
    switch (d->matrix.type) {
    case CUDA_R_8F_E4M3:
    case CUDA_R_8F_E5M2:
        return c->matrix.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    case CUDA_R_8I:
        return CUDA_R_32F;
    default:
        return d->matrix.type;
    }
}

static void add_bias(reader *from, const epilogue *ending, const layout *c, const layout *d)
{
    const void *data = pointer_setting(from, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    cudaDataType type =
        type_setting(from, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, default_bias_type(c, d));
    int64_t stride = setting(from, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8);
    int64_t length = ending->code == CUBLASLT_EPILOGUE_BGRADB ? d->columns : d->rows;
    if (!data)
        return;
    if (stride && d->shape.count > 1)
        nt_blas_add_matrix(from->op, "bias", ending->bias, (nt_blas_matrix){data, type, stride, 0},
                           (nt_blas_shape){.rows = length, .columns = d->shape.count},
                           NT_NO_FACTOR);
    else
        nt_blas_add_vector(from->op, "bias", ending->bias, (nt_blas_vector){data, type, 1}, length,
                           NT_NO_FACTOR);
}

static void add_aux(reader *from, const epilogue *ending, const layout *d)
{
    nt_blas_matrix aux = {
        pointer_setting(from, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER),
        type_setting(from, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, d->matrix.type),
        setting(from, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, 8),
        setting(from, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, 8)};
    nt_blas_shape shape = {d->rows, d->columns, d->shape.batching, d->shape.count};
    nt_blas_add_matrix(from->op, "aux", ending->aux == AUX_READ ? NT_READ : NT_WRITE, aux, shape,
                       NT_NO_FACTOR);
}

static void add_epilogue(reader *from, const epilogue *ending, const layout *c, const layout *d)
{
    if (ending->code == CUBLASLT_EPILOGUE_DEFAULT)
        return;
    nt_op_add_text(from->op, "epilogue", ending->name);
    if (d->shape.batching == NT_BATCH_POINTERS) {
        nt_blas_give_up(from->op, "it has an epilogue over an array of pointers");
        return;
    }
    if (ending->bias)
        add_bias(from, ending, c, d);
    if (ending->aux == AUX_READ || ending->aux == AUX_WRITTEN)
        add_aux(from, ending, d);
}

static void add_scales(reader *from)
{
    for (size_t i = 0; i < NT_COUNT(scales); i++) {
        const void *data = pointer_setting(from, scales[i].pointer);
        bool ignored;
        if (!data)
            continue;
        if (attribute(from->get_setting, from->matmul->description, scales[i].mode, 4, &ignored))
            nt_op_unchecked(from->op, "its scales are not single numbers");
        else
            nt_blas_add_vector(from->op, scales[i].arg, scales[i].access,
                               (nt_blas_vector){data, CUDA_R_32F, 1}, 1, NT_NO_FACTOR);
    }
}

/* In some pointer modes a factor has an element for each row of D. */
static nt_blas_factor add_factor(reader *from, const char *arg, const void *value, int64_t mode,
                                 int64_t rows)
{
    cudaDataType type = (cudaDataType)setting(from, CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4);
    if (mode <= CUBLASLT_POINTER_MODE_DEVICE)
        return nt_blas_add_factor(from->op, arg, value, type, mode == CUBLASLT_POINTER_MODE_DEVICE);
    nt_blas_add_vector(from->op, arg, NT_READ, (nt_blas_vector){value, type, 1}, rows,
                       NT_NO_FACTOR);
    return (nt_blas_factor){.on_device = arg};
}

static nt_blas_factor add_beta(reader *from, int64_t mode, int64_t rows)
{
    if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO)
        return (nt_blas_factor){.is_zero = true};
    if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        mode = CUBLASLT_POINTER_MODE_HOST;
    return add_factor(from, "beta", from->matmul->beta, mode, rows);
}

static void describe(reader *from)
{
    const nt_lt_matmul *matmul = from->matmul;
    nt_op *op = from->op;
    layout a = read_layout(from, matmul->a);
    layout b = read_layout(from, matmul->b);
    layout d = read_layout(from, matmul->d);
    layout c = matmul->c.layout ? read_layout(from, matmul->c) : d;
    const epilogue *ending = read_epilogue(from);
    int64_t mode = setting(from, CUBLASLT_MATMUL_DESC_POINTER_MODE, 4);
    bool a_turned = setting(from, CUBLASLT_MATMUL_DESC_TRANSA, 4) != CUBLAS_OP_N;
    from->unreadable |= mode > CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
    if (from->unreadable)
        return;

    nt_blas_add_compute(op, setting(from, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4));
    nt_blas_factor alpha = add_factor(from, "alpha", matmul->alpha, mode, d.rows);
    nt_blas_factor beta = add_beta(from, mode, d.rows);
    nt_op_add_number(op, "k", (double)(a_turned ? a.rows : a.columns));
    nt_blas_add_matrix(op, "A", NT_READ, a.matrix, a.shape, alpha);
    nt_blas_add_matrix(op, "B", NT_READ, b.matrix, b.shape, alpha);
    if (matmul->c.data && matmul->c.layout)
        nt_blas_add_matrix(op, "C", NT_READ, c.matrix, c.shape, beta);
    nt_blas_add_matrix(op, "D", NT_WRITE, d.matrix, d.shape, NT_NO_FACTOR);
    add_epilogue(from, ending, &c, &d);
    add_scales(from);
}

void nt_blas_lt_matmul(nt_call *call, const nt_lt_matmul *matmul)
{
    nt_op *op = nt_call_inspect(call, NT_SOURCE_CUBLAS, call->hook->name, matmul->stream);
    if (!op)
        return;
    reader from = {.op = op,
                   .matmul = matmul,
                   .get_setting = nt_resolve_sibling(call->real, "cublasLtMatmulDescGetAttribute"),
                   .get_layout =
                       nt_resolve_sibling(call->real, "cublasLtMatrixLayoutGetAttribute")};
    from.unreadable = !from.get_setting || !from.get_layout || !matmul->description ||
                      !matmul->a.layout || !matmul->b.layout || !matmul->d.layout;
    if (!from.unreadable)
        describe(&from);
    if (from.unreadable) {
        op->operands.count = 0;
        nt_blas_give_up(op, "its descriptors hold a layout or a mode that is not known");
    }
    nt_inspection_before(&call->inspection);
}
