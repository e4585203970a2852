/* Gives each storage an id that is never reused, and keeps what is known about it.
 * Addresses recur at once, so a storage is held by a weak reference: that pins the key alone. */
#pragma once

#include <c10/core/Storage.h>
#include <c10/util/SmallVector.h>
#include <c10/util/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "tracer/pytorch/adapter/shim.h"

namespace nantrace
{

using WeakStorage = c10::weak_intrusive_ptr<c10::StorageImpl>;

struct Region {
    uint64_t offset, bytes;
    const char *name;
    nt_role role;

    uint64_t end() const
    {
        return offset + bytes;
    }

    bool operator==(const Region &) const = default;
};

struct KnownStorage : Pooled {
    WeakStorage storage;
    uint64_t id = 0;
    const void *data = nullptr;
    uint64_t bytes = 0;
    nt_buffer *buffer = nullptr;         /* the shim's */
    uint64_t from_gradients_of = 0;      /* the backward pass that it was computed from */
    c10::SmallVector<Region, 1> regions; /* in order; they do not overlap */

    explicit KnownStorage(const c10::Storage &storage) : storage(storage.getWeakStorageImpl())
    {
    }

    /* The first region that ends after `offset`. */
    Region *region_from(uint64_t offset)
    {
        return std::partition_point(regions.begin(), regions.end(),
                                    [&](const Region &region) { return region.end() <= offset; });
    }
};

inline bool is_in_use(c10::StorageImpl *storage)
{
    return c10::raw::intrusive_ptr::use_count(storage) > 0;
}

class Storages
{
    static constexpr int64_t SLACK = 256;
    ska::flat_hash_map<const c10::StorageImpl *, KnownStorage *> known;
    std::vector<c10::StorageImpl *> keys; /* the same, to be swept with no chain of loads */
    int64_t until_sweep = SLACK;
    std::atomic<bool> sweep_is_due = false;

    /* A dead storage's key lies beside its data in the heap, and keeps that hole from merging with
     * the next. So new large host tensors pay for sweeps too. */
    static constexpr int64_t HOST_BYTES_PER_ENTRY = 16 << 10;

    KnownStorage &add(const c10::Storage &storage)
    {
        auto entry = std::make_unique<KnownStorage>(storage);
        keys.reserve(std::bit_ceil(keys.size() + 1));
        known.emplace(storage.unsafeGetStorageImpl(), entry.get());
        keys.push_back(storage.unsafeGetStorageImpl());
        return *entry.release();
    }

    void renew(KnownStorage &entry, const c10::Storage &storage)
    {
        nt_buffer **old = &entry.buffer;
        if (entry.id)
            shim->storages_freed(&old, 1);
        entry.id = shim->new_storage_id();
        entry.data = storage.data();
        entry.bytes = storage.nbytes();
        entry.regions.clear();

        auto host_bytes =
            static_cast<int64_t>(storage.device_type() == c10::kCPU ? entry.bytes : 0);
        until_sweep -= 1 + host_bytes / HOST_BYTES_PER_ENTRY;
        if (until_sweep <= 0)
            sweep_is_due = true;
    }

    void sweep()
    {
        std::vector<std::unique_ptr<KnownStorage>>
            dead; /* dropped after the lock: that can take the GIL */
        std::vector<nt_buffer **> entries;
        TablesLock lock;
        auto first_dead = std::partition(keys.begin(), keys.end(), is_in_use);
        dead.reserve(keys.end() - first_dead);
        entries.reserve(dead.capacity());
        for (auto key = first_dead; key != keys.end(); ++key) {
            auto found = known.find(*key);
            __builtin_prefetch(found->second);
            entries.push_back(&dead.emplace_back(found->second)->buffer);
            known.erase(found);
        }
        shim->storages_freed(entries.data(), entries.size());
        keys.erase(first_dead, keys.end());
        until_sweep = static_cast<int64_t>(known.size()) / 2 + SLACK;
        sweep_is_due = false;
    }

  public:
    /* Needs the lock, as does any use of the result. */
    KnownStorage &operator[](const c10::Storage &storage)
    {
        auto found = known.find(storage.unsafeGetStorageImpl());
        KnownStorage &entry = found != known.end() ? *found->second : add(storage);
        if (!entry.id || entry.data != storage.data() || entry.bytes != storage.nbytes())
            renew(entry, storage);
        return entry;
    }

    /* Needs the lock. */
    void prefetch(const c10::Storage &storage) const
    {
        if (auto found = known.find(storage.unsafeGetStorageImpl()); found != known.end()) {
            __builtin_prefetch(&found->second->id);
            __builtin_prefetch(reinterpret_cast<char *>(found->second + 1) - 1);
        }
    }

    /* Forgets the dead, once enough storages have been added to pay for the search. */
    void sweep_if_due()
    {
        if (sweep_is_due)
            sweep();
    }
};

inline Storages *storages = new Storages; /* a forked child starts anew */

/* An nt_liveness_test. The weak reference in the table keeps `owner` readable. */
inline bool is_live(const void *owner, const void *data) noexcept
try {
    auto *storage = static_cast<c10::StorageImpl *>(const_cast<void *>(owner));
    return is_in_use(storage) && storage->data() == data;
} catch (const std::exception &) { /* a CUDA graph has taken its memory back */
    return false;
}

/* NumPy's use of a storage fixes its size. Mapped and borrowed memory has a context of its own. */
inline bool is_shared(const c10::Storage &storage)
{
    return !storage.resizable() || (storage.device_type() == c10::kCPU &&
                                    storage.data() != storage.data_ptr().get_context());
}

} // namespace nantrace
