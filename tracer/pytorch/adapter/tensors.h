/* Describes a tensor in the bridge's terms.
 *
 * Its shape is read by the `_default` methods. The others may call a subclass's Python, which
 * could lie about the memory, or run an op while the lock is held. */
#pragma once

#include <dlfcn.h>

#include <c10/core/TensorImpl.h>

#include "tracer/pytorch/adapter/storages.h"

namespace nantrace
{

using c10::DispatchKey;
using c10::ScalarType;

/* These keys send an op on to other ops, which get the tensors that hold the data. */
constexpr c10::DispatchKeySet WRAPPER_KEYS({
    DispatchKey::Python,
    DispatchKey::Functionalize,
    DispatchKey::Batched,
    DispatchKey::FuncTorchBatched,
    DispatchKey::FuncTorchGradWrapper,
    DispatchKey::FuncTorchDynamicLayerFrontMode,
});

constexpr std::pair<ScalarType, nt_format> FORMATS[] = {
    {ScalarType::Float, NT_FP32},
    {ScalarType::Half, NT_FP16},
    {ScalarType::BFloat16, NT_BF16},
    {ScalarType::Long, NT_INT64},
    {ScalarType::Bool, NT_BOOL},
    {ScalarType::Double, NT_FP64},
    {ScalarType::Int, NT_INT32},
    {ScalarType::Short, NT_INT16},
    {ScalarType::Char, NT_INT8},
    {ScalarType::Byte, NT_UINT8},
    {ScalarType::Float8_e4m3fn, NT_FP8_E4M3},
    {ScalarType::Float8_e5m2, NT_FP8_E5M2},
};

inline nt_format format_of(ScalarType type)
{
    static constexpr auto by_type = [] {
        std::array<uint8_t, static_cast<size_t>(ScalarType::NumOptions)> formats{};
        for (auto [known, format] : FORMATS)
            formats[static_cast<size_t>(known)] = format;
        return formats;
    }();
    return static_cast<nt_format>(by_type.at(static_cast<size_t>(type)));
}

inline const char *name_of(ScalarType type)
{
#define NT_NAME_OF_FORMAT(id, name, ...) name,
    static const char *const names[] = {nullptr, NT_FORMATS(NT_NAME_OF_FORMAT)};
    const char *name = names[format_of(type)];
    return name ? name : c10::toString(type);
}

inline ScalarType type_of(const c10::TensorImpl &tensor)
{
    return c10::typeMetaToScalarType(tensor.dtype());
}

/* The method of this name is virtual. */
inline bool has_storage(const c10::TensorImpl &tensor)
{
    return static_cast<bool>(tensor.unsafe_storage());
}

inline bool is_contiguous(const c10::TensorImpl &tensor)
{
    return tensor.is_contiguous_default(c10::MemoryFormat::Contiguous);
}

inline bool is_on(c10::DeviceType type, const c10::TensorImpl &tensor)
{
    return has_storage(tensor) && tensor.unsafe_storage().device_type() == type;
}

/* Not so for undefined, meta, fake, zero and empty tensors, nor for wrappers. A subclass may. */
inline bool holds_data(const c10::TensorImpl &tensor)
{
    c10::DispatchKeySet keys = tensor.key_set();
    if (keys.empty() || keys.has_any(WRAPPER_KEYS.remove(DispatchKey::Python)) ||
        tensor._is_zerotensor() || tensor.has_symbolic_sizes_strides())
        return false;
    if (!has_storage(tensor))
        return !keys.has(DispatchKey::Python) && !tensor.is_meta();
    bool has_elements = tensor.is_nested() || tensor.numel_default() > 0;
    return !is_on(c10::kMeta, tensor) && tensor.unsafe_storage().data() && has_elements;
}

/* Why a tensor that holds data cannot be scanned; or null. */
inline const char *obstacle_in(const c10::TensorImpl &tensor)
{
    if (tensor.is_nested())
        return "a nested tensor";
    if (!has_storage(tensor))
        return "a sparse or opaque tensor";
    if (!is_on(c10::kCPU, tensor) && !is_on(c10::kCUDA, tensor))
        return "a tensor on a device that is neither the CPU nor CUDA";
    if (format_of(c10::toRealValueType(type_of(tensor))) == NT_NO_FORMAT)
        return "a tensor of an unknown format";
    return nullptr;
}

/* Whether it is dense, real and of no subclass, as nearly all are. */
inline bool is_ordinary(const c10::TensorImpl &tensor)
{
    constexpr c10::DispatchKeySet odd_keys =
        WRAPPER_KEYS | c10::DispatchKeySet({DispatchKey::ZeroTensor, DispatchKey::NestedTensor});
    return !tensor.key_set().has_any(odd_keys) &&
           (is_on(c10::kCPU, tensor) || is_on(c10::kCUDA, tensor)) &&
           !tensor.has_symbolic_sizes_strides() && format_of(type_of(tensor)) != NT_NO_FORMAT &&
           tensor.unsafe_storage().data() && tensor.numel_default() > 0;
}

inline bool is_plain(const c10::TensorImpl &tensor)
{
    return is_ordinary(tensor) || (holds_data(tensor) && !obstacle_in(tensor));
}

/* The adapter does not link to CUDA, so that it builds with no toolkit. */
inline void *current_stream(int device)
{
    using Getter = int32_t (*)(int32_t device, void **stream);
    static const auto getter = [] {
        void *library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = library ? dlsym(library, "aoti_torch_get_current_cuda_stream") : nullptr;
        return reinterpret_cast<Getter>(symbol);
    }();
    void *stream = nullptr;
    if (!getter || getter(device, &stream) != 0)
        throw std::runtime_error("this PyTorch does not tell its current CUDA stream");
    return stream;
}

struct Dimension {
    int64_t size, stride;
};
using Dimensions = c10::SmallVector<Dimension, NT_OPERAND_RANK>;

/* The same elements in as few dimensions as will do. */
inline Dimensions merged(Dimensions dimensions)
{
    std::sort(dimensions.begin(), dimensions.end(),
              [](Dimension a, Dimension b) { return a.stride > b.stride; });
    Dimensions fewer;
    for (Dimension next : dimensions) {
        if (next.size == 1 || next.stride == 0)
            continue;
        if (!fewer.empty() && fewer.back().stride == next.size * next.stride)
            fewer.back() = {fewer.back().size * next.size, next.stride};
        else
            fewer.push_back(next);
    }
    return fewer;
}

/* For a complex tensor, or one of many dimensions. False if it has too many. */
inline bool describe_odd_shape(const c10::TensorImpl &tensor, nt_tensor &described)
{
    int64_t parts = c10::isComplexType(type_of(tensor)) ? 2 : 1;
    Dimensions dimensions;
    auto sizes = tensor.sizes_default(), strides = tensor.strides_default();
    for (size_t i = 0; i < sizes.size(); i++)
        dimensions.push_back({sizes[i], strides[i] * parts});
    if (parts > 1)
        dimensions.push_back({parts, 1});
    if (dimensions.size() > NT_OPERAND_RANK)
        dimensions = merged(dimensions);
    if (dimensions.size() > NT_OPERAND_RANK)
        return false;

    described.rank = dimensions.size();
    for (size_t i = 0; i < dimensions.size(); i++) {
        described.sizes[i] = dimensions[i].size;
        described.strides[i] = dimensions[i].stride;
    }
    return true;
}

/* Fills in all that a plain tensor says of itself. False if it has too many dimensions. */
inline bool describe_layout(const c10::TensorImpl &tensor, nt_tensor &described)
{
    described.format = format_of(c10::toRealValueType(type_of(tensor)));
    described.offset = tensor.storage_offset_default() * tensor.itemsize();
    auto sizes = tensor.sizes_default(), strides = tensor.strides_default();
    if (sizes.size() > NT_OPERAND_RANK || c10::isComplexType(type_of(tensor)))
        return describe_odd_shape(tensor, described);
    described.rank = sizes.size();
    for (size_t i = 0; i < sizes.size(); i++) {
        described.sizes[i] = sizes[i];
        described.strides[i] = strides[i];
    }
    return true;
}

/* The const `data` is used, since asking for mutable data would end copy-on-write. */
inline nt_storage describe_storage(const c10::Storage &storage, KnownStorage &known)
{
    int device = storage.device_type() == c10::kCUDA ? storage.device().index() : -1;
    const c10::StorageImpl *owner = storage.unsafeGetStorageImpl();
    return {known.id,           known.data,    known.bytes, device,
            is_shared(storage), &known.buffer, owner,       is_live};
}

/* From its first byte to its last. */
inline uint64_t bytes_spanned(const c10::TensorImpl &tensor)
{
    if (is_contiguous(tensor))
        return tensor.numel_default() * tensor.itemsize();
    int64_t last = 0;
    auto sizes = tensor.sizes_default(), strides = tensor.strides_default();
    for (size_t i = 0; i < sizes.size(); i++)
        last += (sizes[i] - 1) * strides[i];
    return (last + 1) * tensor.itemsize();
}

} // namespace nantrace
