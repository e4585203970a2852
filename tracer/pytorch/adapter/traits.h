/* What the schemas of PyTorch's ops do not say, or say wrongly. */
#pragma once

#include <string_view>

namespace nantrace
{

enum Trait : unsigned {
    IGNORED = 1 << 0,      /* touches no data */
    WHOLE = 1 << 1,        /* reported as one op, though it is made of others */
    ALLOCATES = 1 << 2,    /* its result is not written */
    RESIZES = 1 << 3,      /* what it adds to `self` is not written */
    PAIRWISE = 1 << 4,     /* works on lists, item by item */
    COLLECTIVE = 1 << 5,   /* writes after it returns */
    COPIES = 1 << 6,       /* perhaps from a device to the host */
    SHOWS = 1 << 7,        /* hands its input to the program */
    EXPOSES = 1 << 8,      /* the only sign of `tolist` and `numpy` on the host */
    TESTS_FINITE = 1 << 9, /* as in `if not isfinite(loss)` */
    COMPARES = 1 << 10,    /* the same, as in `if loss != loss` */
    CHOOSES = 1 << 11,     /* turns scores into indices */
    ADOPTS = 1 << 12,      /* takes in a tensor that Python filled */
    SEEDS = 1 << 13,       /* makes the gradient that a backward pass starts from */
    ZEROES = 1 << 14,      /* may be clearing gradients */
    SCALER = 1 << 15,      /* GradScaler runs it at the end of a step */
    SCALES_SELF = 1 << 16, /* does not read `self` if `beta` is 0 */
    MAKES_STATE = 1 << 17, /* optimizers make their state with it */
    ONLY_CHECKS = 1 << 18, /* reads its inputs, though it returns no tensor */
    SCATTERS = 1 << 19,    /* moves elements into a part of `self`, unless it accumulates */
    WALKS_LISTS = 1 << 20, /* on the host it is one inner op for each item, in order */
};

struct TraitRule {
    unsigned traits;
    std::string_view ops; /* a name with no namespace is ATen's; one `*` matches anything */
};

constexpr TraitRule TRAIT_RULES[] = {
    {IGNORED, "profiler::* c10d::barrier c10d::monitored_barrier_ _c10d_functional::wait_tensor* "
              "record_stream set_data _unsafe_view unsafe_split* lift _efficientzerotensor"},
    {ALLOCATES, "empty empty_like empty_strided empty_permuted new_empty new_empty_strided"},
    {RESIZES, "resize_ resize_as_ _resize_output_"},
    {PAIRWISE,
     "_foreach_* _fused_adam* _fused_adagrad* _fused_sgd* _amp_foreach_* c10d::allreduce_ "
     "c10d::allreduce_coalesced_ c10d::broadcast_"},
    {WALKS_LISTS, "_foreach_*"},
    {COLLECTIVE, "c10d::* _c10d_functional::*"},
    {COPIES, "copy_ _to_copy _foreach_copy_"},
    {SHOWS, "_local_scalar_dense"},
    {EXPOSES | WHOLE, "resolve_conj"},
    {TESTS_FINITE | WHOLE, "isfinite isnan isinf isposinf isneginf"},
    {COMPARES, "ne eq"},
    {CHOOSES, "argmax argmin topk sort multinomial"},
    {ADOPTS, "lift_fresh"},
    {SEEDS, "ones_like"},
    {ZEROES, "zero_ fill_ _foreach_zero_"},
    {SCALER, "_amp_update_scale_ _amp_foreach_non_finite_check_and_unscale_"},
    {SCALES_SELF, "addmm addmm_ addmv addmv_ addr addr_ addbmm addbmm_ baddbmm baddbmm_"},
    {MAKES_STATE, "zeros zeros_like new_zeros full full_like ones_like clone"},
    {SCATTERS, "index_copy_ index_put_ _index_put_impl_ put_ scatter_ masked_scatter_"},
    {ONLY_CHECKS, "equal allclose _assert_async"},
};

/* How an op uses a tensor argument or result. */
enum class Use {
    UNREAD, /* only its shape matters, or it holds garbage by design */
    READ,
    WRITTEN,
    UPDATED,
    UPDATED_IN_TRAINING, /* else only read */
};

struct UseRule {
    Use use;
    std::string_view arguments, ops;
};

constexpr UseRule USE_RULES[] = {
    {Use::UNREAD, "self", "*_like new_* resize_ resize_as_ _resize_output_"},
    {Use::UNREAD, "the_template", "resize_as_"},
    {Use::WRITTEN, "self",
     "copy_ fill_ zero_ normal_ uniform_ bernoulli_ random_ exponential_ cauchy_ geometric_ "
     "log_normal_ _foreach_copy_ _foreach_zero_"},
    {Use::WRITTEN, "noise", "rrelu_with_noise*"},
    {Use::UPDATED_IN_TRAINING, "running_mean running_var",
     "native_batch_norm _native_batch_norm_legit cudnn_batch_norm miopen_batch_norm"},
    {Use::UPDATED, "running_mean running_var", "batch_norm_update_stats batch_norm_gather_stats*"},

    {Use::WRITTEN, "output*", "c10d::*"},
    {Use::WRITTEN, "tensors", "c10d::recv*"},
    {Use::UPDATED, "tensors",
     "c10d::allreduce_ c10d::allreduce_coalesced_ c10d::broadcast_ c10d::reduce_"},
    {Use::UNREAD, "result*", "c10d::*"},

    /* Workspaces and padded statistics, as results and then as the backward op's inputs. */
    {Use::UNREAD, "log_sumexp logsumexp softmax_logsumexp",
     "_scaled_dot_product_efficient_attention* _efficient_attention_* _flash_attention_*"},
    {Use::UNREAD, "philox_* rng_state unused debug_attn_mask", "_scaled_dot_product_*"},
    {Use::UNREAD, "philox_* rng_state unused debug_attn_mask",
     "_efficient_attention_* _flash_attention_*"},
    {Use::UNREAD, "result1", "_ctc_loss"},
    {Use::UNREAD, "log_alpha", "_ctc_loss_backward"},
    {Use::UNREAD, "result3", "_cudnn_rnn mkldnn_rnn_layer cudnn_batch_norm"},
    {Use::UNREAD, "reserve reserveSpace workspace",
     "_cudnn_rnn_backward mkldnn_rnn_layer_backward cudnn_batch_norm_backward"},
    {Use::UNREAD, "result1 result2 result3", "_embedding_bag _embedding_bag_forward_only"},
};

inline bool matches(std::string_view pattern, std::string_view name)
{
    size_t star = pattern.find('*');
    if (star == pattern.npos)
        return name == pattern;
    return name.starts_with(pattern.substr(0, star)) &&
           name.substr(star).ends_with(pattern.substr(star + 1));
}

/* Whether a list of patterns, set apart by spaces, has this op or argument. */
inline bool lists(std::string_view patterns, std::string_view name)
{
    constexpr std::string_view aten = "aten::";
    if (name.starts_with(aten))
        name.remove_prefix(aten.size());
    bool has_namespace = name.find(':') != name.npos;
    while (!patterns.empty()) {
        std::string_view pattern = patterns.substr(0, patterns.find(' '));
        if ((pattern.find(':') != pattern.npos) == has_namespace && matches(pattern, name))
            return true;
        patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
    }
    return false;
}

} // namespace nantrace
