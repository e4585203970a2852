/* Gives each storage an id that is never reused, and keeps what is known about it.
 * Addresses recur at once, so a storage is held by a weak reference: that pins the key alone. */
#pragma once

#include <c10/core/Storage.h>

#include <algorithm>
#include <vector>

#include "tracer/pytorch/adapter/shim.h"

namespace nantrace
{

using WeakStorage = c10::weak_intrusive_ptr<c10::StorageImpl>;

struct Region {
    uint64_t bytes;
    const char *name;
    nt_role role;

    bool operator==(const Region &) const = default;
};

struct KnownStorage {
    WeakStorage storage;
    uint64_t id = 0;
    const void *data = nullptr;
    uint64_t bytes = 0;
    PooledMap<uint64_t, Region> regions{}; /* by offset; they do not overlap */
    uint64_t from_gradients_of = 0;        /* the backward pass that it was computed from */

    /* The first region that ends after `offset`. */
    auto region_from(uint64_t offset)
    {
        auto next = regions.upper_bound(offset);
        if (next == regions.begin())
            return next;
        auto previous = std::prev(next);
        return previous->first + previous->second.bytes > offset ? previous : next;
    }
};

inline bool is_in_use(c10::StorageImpl *storage)
{
    return c10::raw::intrusive_ptr::use_count(storage) > 0;
}

class Storages
{
    static constexpr int64_t SLACK = 256;
    PooledHashMap<const c10::StorageImpl *, KnownStorage> known;
    std::vector<c10::StorageImpl *> keys; /* the same, to be swept with no chain of loads */
    std::atomic<int64_t> until_sweep = SLACK;

    /* A dead storage's key lies beside its data in the heap, and keeps that hole from merging with
     * the next. So the work on large host tensors pays for sweeps too. */
    static constexpr int64_t HOST_BYTES_PER_ENTRY = 16 << 10;

  public:
    /* Needs the lock, as does any use of the result. */
    KnownStorage &operator[](const c10::Storage &storage)
    {
        auto found = known.find(storage.unsafeGetStorageImpl());
        if (found == known.end()) {
            KnownStorage entry{storage.getWeakStorageImpl()};
            found = known.emplace(storage.unsafeGetStorageImpl(), std::move(entry)).first;
            keys.push_back(storage.unsafeGetStorageImpl());
            until_sweep--;
        }
        if (storage.device_type() == c10::kCPU && storage.nbytes() >= HOST_BYTES_PER_ENTRY)
            until_sweep -= static_cast<int64_t>(storage.nbytes()) / HOST_BYTES_PER_ENTRY;
        KnownStorage &entry = found->second;
        if (!entry.id || entry.data != storage.data() || entry.bytes != storage.nbytes()) {
            if (entry.id)
                shim->storage_freed(entry.id);
            entry.id = shim->new_storage_id();
            entry.data = storage.data();
            entry.bytes = storage.nbytes();
            entry.regions.clear();
        }
        return entry;
    }

    /* Forgets the dead, once enough storages have been added to pay for the search. */
    void sweep_if_due()
    {
        if (until_sweep > 0)
            return;
        std::vector<WeakStorage> dead; /* dropped after the lock: that can take the GIL */
        TablesLock lock;
        auto first_dead = std::partition(keys.begin(), keys.end(), is_in_use);
        dead.reserve(keys.end() - first_dead);
        for (auto key = first_dead; key != keys.end(); ++key) {
            auto entry = known.extract(*key);
            shim->storage_freed(entry.mapped().id);
            dead.push_back(std::move(entry.mapped().storage));
        }
        keys.erase(first_dead, keys.end());
        until_sweep = static_cast<int64_t>(known.size()) / 2 + SLACK;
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
