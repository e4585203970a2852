/* The table of ATen ops by kind. */
#include "reports/trace/op_kinds.h"

#include <ctype.h>
#include <fnmatch.h>

#include "reports/base/containers.h"
#include "reports/base/words.h"

/* Globs for stems, with spaces between. The first kind that matches wins. */
static const struct {
    nt_op_kind kind;
    const char *stems;
} table[] = {
    {NT_OP_ALLOCATE, "empty empty_* new_empty* resize resize_as"},
    {NT_OP_FILL, "fill full full_like new_full zero zeros zeros_like new_zeros ones ones_like "
                 "new_ones scalar_tensor eye"},
    {NT_OP_RANGE, "arange range linspace"},
    {NT_OP_RANDOM, "rand rand_like randn* randint* randperm random uniform normal bernoulli "
                   "exponential"},
    {NT_OP_COPY, "to to_copy copy copy_from* clone contiguous lift_fresh* local_scalar_dense item "
                 "resolve_conj resolve_neg pin_memory detach alias view tolist numpy"},
    {NT_OP_GATHER, "cat stack index index_select gather take embedding flip roll repeat "
                   "repeat_interleave *_pad_nd *_pad[123]d slice_backward select_backward "
                   "*_copy_out view_copy split_with_sizes_copy chunk_cat unsafe_index im2col "
                   "upsample_nearest[123]d pixel_*shuffle diag_embed"},
    {NT_OP_SCATTER, "index_put* index_copy index_add index_reduce scatter* *_scatter put "
                    "embedding_*backward unsafe_index_put col2im"},
    {NT_OP_SELECT, "where masked_fill masked_select index_fill fill_diagonal nan_to_num nansum "
                   "nanmean nanmedian tril triu threshold_backward"},
    {NT_OP_EXTREME, "max min amax amin aminmax maximum minimum fmax fmin cummax cummin topk sort "
                    "kthvalue median relu threshold *max_pool*"},
    {NT_OP_CLAMP, "clamp clamp_min clamp_max clip hardtanh"},
    {NT_OP_COMPARE, "eq ne lt le gt ge equal isnan isinf isfinite isposinf isneginf isclose "
                    "allclose isin any all logical_* sign sgn signbit nonzero count_nonzero "
                    "is_nonzero assert_async"},
    {NT_OP_CHOICE, "argmax argmin argsort multinomial bucketize searchsorted"},
    {NT_OP_SUM, "add"},
    {NT_OP_DIFFERENCE, "sub rsub neg abs"},
    {NT_OP_MULTIPLY, "mul addcmul lerp"},
    {NT_OP_ATTENTION, "*attention* transformer_encoder_layer_fwd"},
    {NT_OP_PRODUCT, "mm bmm addmm* baddbmm addbmm matmul linear mv addmv dot vdot addr scaled_mm "
                    "grouped_mm *convolution* conv[123]d trilinear"},
    {NT_OP_DIVIDE, "div true_divide floor_divide addcdiv reciprocal rsqrt remainder fmod"},
    {NT_OP_POWER, "pow square prod cumprod"},
    {NT_OP_ROOT, "sqrt"},
    {NT_OP_LOG, "log log2 log10 log1p logit xlogy special_xlog1py lgamma digamma"},
    {NT_OP_EXP, "exp exp2 expm1 sinh cosh"},
    {NT_OP_ARC, "acos asin acosh atanh erfinv"},
    {NT_OP_SATURATE, "tanh sigmoid hardsigmoid erf erfc atan"},
    {NT_OP_ACTIVATION, "gelu silu mish elu leaky_relu softplus hardswish glu native_dropout "
                       "log_sigmoid_forward"},
    {NT_OP_SOFTMAX, "softmax log_softmax safe_softmax masked_softmax logsumexp logcumsumexp "
                    "logaddexp*"},
    {NT_OP_REDUCE, "sum mean cumsum trace *avg_pool[123]d embedding_bag*"},
    {NT_OP_NORM, "norm linalg_vector_norm var var_mean std std_mean cdist_forward pdist_forward "
                 "euclidean_dist dist"},
    {NT_OP_NORMALIZE, "*layer_norm* *batch_norm* *group_norm* *rms_norm* weight_norm_interface"},
    {NT_OP_LOSS, "*_loss *_loss_forward nll_loss2d_forward binary_cross_entropy "
                 "binary_cross_entropy_with_logits kl_div"},
    {NT_OP_SOLVE, "linalg_* cholesky* inverse triangular_solve"},
    {NT_OP_OPTIMIZER, "fused_adam* fused_sgd fused_adagrad"},
    {NT_OP_SCALER, "amp_*"},
};

static const char *const collective_spaces[] = {"c10d::*", "_c10d_functional*::*",
                                                "c10d_functional::*"};

static const char *const nccl_calls[] = {
    "ncclAll*",    "ncclReduce*",  "ncclBroadcast*", "ncclBcast",
    "ncclGather*", "ncclScatter*", "ncclSend",       "ncclRecv",
};

/* As c10d would spell it: "allreduce", "send", "recv". */
static char *stem_of_nccl_call(const char *name)
{
    char *stem = xstrdup(name + strlen("nccl"));
    for (char *letter = stem; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return stem;
}

char *nt_op_stem(const char *name)
{
    if (NT_MATCHES(name, nccl_calls))
        return stem_of_nccl_call(name);
    const char *colon = strrchr(name, ':');
    const char *stem = colon ? colon + 1 : name;
    if (nt_starts_with(stem, "_foreach_"))
        stem += strlen("_foreach_");
    stem += strspn(stem, "_");
    size_t length = strcspn(stem, ".");
    while (length && stem[length - 1] == '_')
        length--;
    return xstrndup(stem, length);
}

static bool is_listed(const char *stem, const char *globs)
{
    for (size_t length; (length = strcspn(globs, " ")); globs += length + (globs[length] == ' ')) {
        if (fnmatch(nt_say("%.*s", (int)length, globs).text, stem, 0) == 0)
            return true;
    }
    return false;
}

nt_op_kind nt_op_kind_of(const char *name)
{
    if (NT_MATCHES(name, collective_spaces) || NT_MATCHES(name, nccl_calls))
        return NT_OP_COLLECTIVE;
    if (!nt_starts_with(name, "aten::"))
        return NT_OP_OPAQUE;

    char *stem = nt_op_stem(name);
    nt_op_kind kind = NT_OP_OPAQUE;
    for (size_t i = 0; kind == NT_OP_OPAQUE && i < NT_COUNT(table); i++) {
        if (is_listed(stem, table[i].stems))
            kind = table[i].kind;
    }
    free(stem);
    return kind;
}
