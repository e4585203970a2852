/* Names the memory of parameters, their gradients and master copies, buffers and optimizer state.
 * Names are given to byte ranges, since many parameters may lie in one flat buffer. */
#pragma once

#include <ATen/core/TensorBase.h>

#include <optional>
#include <string_view>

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
    uint64_t start = tensor.storage_offset_default() * tensor.itemsize();
    uint64_t end = start + bytes_spanned(tensor);

    /* The first one that overlaps it, or null. */
    const Region *region() const
    {
        const Region *found = known.region_from(start);
        return found != known.regions.end() && found->offset < end ? found : nullptr;
    }

    void declare(const Region &region) const
    {
        Region *first = known.region_from(region.offset), *last = first;
        if (first != known.regions.end() && *first == region)
            return;
        while (last != known.regions.end() && last->offset < region.end())
            last++;
        known.regions.insert(known.regions.erase(first, last), region);

        nt_storage storage = describe_storage(tensor.unsafe_storage(), known);
        nt_format format = format_of(c10::toRealValueType(type_of(tensor)));
        shim->declare(&storage, region.offset, region.bytes, format, region.name, region.role);
    }

    void declare(const char *name, nt_role role) const
    {
        declare({start, end - start, name, role});
    }
};

inline void declare(const c10::TensorImpl &tensor, const char *name, nt_role role)
{
    if (!is_plain(tensor))
        return;
    TablesLock lock;
    Extent{tensor}.declare(name, role);
}

/* For a name that is only a stand-in. */
inline void declare_if_nameless(const c10::TensorImpl &tensor, const char *name, nt_role role)
{
    if (!is_plain(tensor))
        return;
    TablesLock lock;
    if (Extent extent{tensor}; !extent.region())
        extent.declare(name, role);
}

/* Both texts must last. Null if `name` is. Needs the lock. */
inline const char *joined(const char *name, const char *suffix)
{
    static auto &known = immortal<ska::flat_hash_map<uint64_t, const char *>>();
    const char *&whole = known[hash_of(name, suffix)];
    if (name && !whole)
        whole = intern(name + std::string(suffix));
    return whole;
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
    if (original.numel_default() != twin.numel_default() || !is_contiguous(original) ||
        !is_contiguous(twin)) {
        if (const Region *region = from.region())
            to.declare(joined(region->name, suffix), role);
        return;
    }
    auto in_twin = [&](uint64_t offset) {
        uint64_t element =
            (std::clamp(offset, from.start, from.end) - from.start) / original.itemsize();
        return to.start + element * twin.itemsize();
    };
    for (const Region *region = from.known.region_from(from.start);
         region != from.known.regions.end() && region->offset < from.end; region++) {
        uint64_t start = in_twin(region->offset);
        to.declare({start, in_twin(region->end()) - start, joined(region->name, suffix), role});
    }
}

} // namespace nantrace
