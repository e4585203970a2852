/* Names the memory of parameters, their gradients and master copies, buffers and optimizer state.
 * Names are given to byte ranges, since many parameters may lie in one flat buffer. */
#pragma once

#include <ATen/core/TensorBase.h>

#include <optional>
#include <string_view>

#include "tracer/pytorch/adapter/python.h"
#include "tracer/pytorch/adapter/tensors.h"

namespace nantrace
{

constexpr std::string_view ROLE_NAMES[NT_ROLE_COUNT] = {
    "", "loss", "parameter", "gradient", "optimizer-state", "module-buffer",
};

inline std::optional<nt_role> role_named(std::string_view name)
{
    auto found = std::find(std::begin(ROLE_NAMES), std::end(ROLE_NAMES), name);
    if (found == std::end(ROLE_NAMES))
        return std::nullopt;
    return static_cast<nt_role>(found - std::begin(ROLE_NAMES));
}

/* The bytes of a plain tensor, from its first to its last. Needs the lock. */
struct Extent {
    const c10::TensorImpl &tensor;
    KnownStorage &known = (*storages)[tensor.unsafe_storage()];
    uint64_t start = tensor.storage_offset() * tensor.itemsize();
    uint64_t end = start + bytes_spanned(tensor);

    /* The first one that overlaps it, or null. */
    const Region *region() const
    {
        auto found = known.region_from(start);
        return found != known.regions.end() && found->first < end ? &found->second : nullptr;
    }

    void declare(uint64_t offset, const Region &region) const
    {
        auto first = known.region_from(offset);
        if (first != known.regions.end() && first->first == offset && first->second == region)
            return;
        known.regions.erase(first, known.regions.lower_bound(offset + region.bytes));
        known.regions[offset] = region;

        nt_storage storage = describe_storage(tensor.unsafe_storage(), known.id);
        nt_format format = format_of(c10::toRealValueType(type_of(tensor)));
        shim->declare(&storage, offset, region.bytes, format, region.name, region.role);
    }
};

inline void declare(const c10::TensorImpl &tensor, const char *name, nt_role role)
{
    if (!is_plain(tensor))
        return;
    TablesLock lock;
    Extent extent{tensor};
    extent.declare(extent.start, {extent.end - extent.start, name, role});
}

/* For a name that is only a stand-in. */
inline void declare_if_nameless(const c10::TensorImpl &tensor, const char *name, nt_role role)
{
    if (!is_plain(tensor))
        return;
    TablesLock lock;
    if (Extent extent{tensor}; !extent.region())
        extent.declare(extent.start, {extent.end - extent.start, name, role});
}

/* Names `twin` after the parameters in `original`, range by range if the two are laid out alike. */
inline void declare_after(const c10::TensorImpl &original, const c10::TensorImpl &twin,
                          const char *suffix, nt_role role)
{
    if (!is_plain(original) || !is_plain(twin) ||
        twin.unsafe_storage().is_alias_of(original.unsafe_storage()))
        return;
    TablesLock lock;
    Extent from{original}, to{twin};
    auto named = [&](const Region &region, uint64_t bytes) {
        return Region{bytes, region.name ? intern(region.name + std::string(suffix)) : nullptr,
                      role};
    };
    if (original.numel() != twin.numel() || !original.is_contiguous() || !twin.is_contiguous()) {
        if (const Region *region = from.region())
            to.declare(to.start, named(*region, to.end - to.start));
        return;
    }
    auto in_twin = [&](uint64_t offset) {
        uint64_t element =
            (std::clamp(offset, from.start, from.end) - from.start) / original.itemsize();
        return to.start + element * twin.itemsize();
    };
    auto end = from.known.regions.lower_bound(from.end);
    for (auto entry = from.known.region_from(from.start); entry != end; ++entry) {
        uint64_t start = in_twin(entry->first);
        to.declare(start,
                   named(entry->second, in_twin(entry->first + entry->second.bytes) - start));
    }
}

/* Null if it has none that can be scanned. Python's `.grad` would make an object for it. */
inline const c10::TensorImpl *gradient_of(const c10::TensorImpl &parameter)
{
    if (!parameter.requires_grad())
        return nullptr;
    const auto &gradient = reinterpret_cast<const at::TensorBase &>(parameter.grad());
    return is_plain(*gradient.unsafeGetTensorImpl()) ? gradient.unsafeGetTensorImpl() : nullptr;
}

/* Needs the GIL. Declares what a function of names.py lists, and gives one of the gradients. */
inline std::optional<WeakStorage> declare_listed(const Object &list)
{
    std::optional<WeakStorage> some_gradient;
    each_row(list, [&](PyObject **row) {
        const c10::TensorImpl *tensor = tensor_of(row[0]);
        const char *name = text_of(row[1]);
        auto role = role_named(PyUnicode_AsUTF8(row[2]));
        const c10::TensorImpl *owner = row[3] == Py_None ? nullptr : tensor_of(row[3]);
        if (PyErr_Occurred() || !tensor || !name || !role)
            return absorb_error();

        if (owner == tensor)
            declare_if_nameless(*tensor, name, *role);
        else if (owner)
            declare_after(*owner, *tensor, name, *role);
        else
            declare(*tensor, name, *role);

        if (const auto *gradient = role == NT_ROLE_PARAMETER ? gradient_of(*tensor) : nullptr) {
            declare_after(*tensor, *gradient, ".grad", NT_ROLE_GRADIENT);
            if (!some_gradient)
                some_gradient = gradient->unsafe_storage().getWeakStorageImpl();
        }
    });
    return some_gradient;
}

} // namespace nantrace
