/* An op's place in the program, and the link from an autograd node to the op that made it. */
#pragma once

#include <c10/util/flat_hash_map.h>

#include "tracer/pytorch/adapter/locations.h"
#include "tracer/pytorch/adapter/modules.h"

namespace nantrace
{

/* What a compiler says of a kernel that it made. Lasts for ever. */
struct Fusion {
    const char *ops = nullptr;
    std::vector<nt_python_frame> frames; /* that were compiled away, innermost first */
};

/* Its strings are interned, so their addresses identify them. */
struct Place {
    const char *name = nullptr;
    const Location *location = nullptr;
    const char *module = nullptr;
    nt_source source = NT_SOURCE_ATEN;
    const Fusion *fusion = nullptr;
};

/* What this thread's Python code is doing now. */
struct Caller {
    Frames frames;
    ModuleCalls modules;
    const Location *location;

    explicit Caller(size_t frames_left_out = 0)
        : frames(current_frames(frames_left_out)), modules(frames), location(location_of(frames))
    {
    }

    explicit Caller(Frames given)
        : frames(std::move(given)), modules(frames), location(location_of(frames))
    {
    }

    bool is(unsigned activity) const
    {
        return location && location->is(activity);
    }

    Place place(const char *name) const
    {
        return {name, location, module_path(modules, frames)};
    }

  private:
    static Frames current_frames(size_t left_out)
    {
        Frames frames;
        read_frames(frames);
        frames.erase(frames.begin(), frames.begin() + std::min(left_out, frames.size()));
        return frames;
    }
};

inline std::vector<nt_python_frame> stack_of(const Place &place)
{
    auto stack = place.location ? place.location->stack : std::vector<nt_python_frame>();
    if (!place.fusion || place.fusion->frames.empty())
        return stack;

    /* The function that was compiled still has a frame, though not at the line that matters. */
    const auto &inner = place.fusion->frames;
    if (!stack.empty() && stack[0].file == inner.back().file &&
        stack[0].function == inner.back().function)
        stack.erase(stack.begin());
    stack.insert(stack.begin(), inner.begin(), inner.end());
    return stack;
}

inline const nt_site *site_of(const Place &place, const nt_site *forward = nullptr,
                              const char *node = nullptr)
{
    static auto &known = immortal<ska::flat_hash_map<uint64_t, const nt_site *>>();
    uint64_t hash = hash_of(place.name, place.location, place.module, place.fusion, forward, node);
    hash = hash_more(hash, place.source);

    TablesLock lock;
    const nt_site *&site = known[hash];
    if (!site) {
        std::vector<nt_python_frame> stack = stack_of(place);
        nt_place whole = {.source = place.source,
                          .name = place.name,
                          .fused = place.fusion ? place.fusion->ops : nullptr,
                          .module = place.module,
                          .forward = forward,
                          .node = node,
                          .stack = stack.data(),
                          .depth = static_cast<unsigned>(stack.size())};
        site = shim->site(&whole);
    }
    return site;
}

/* The makers of the latest autograd nodes. A node is known by its thread and sequence number. */
class NodeMakers
{
    static constexpr uint64_t CAPACITY = 1 << 17; /* only what is used becomes resident */

    struct Entry {
        uint64_t key;
        Place maker;
    };
    Entry *entries = static_cast<Entry *>(calloc(CAPACITY, sizeof(Entry)));

    static uint64_t key_of(uint64_t thread, uint64_t sequence)
    {
        return hash_more(0, thread) + sequence;
    }

  public:
    /* Ops end innermost first, and the first to claim a node keeps it. */
    void claim(uint64_t thread, uint64_t first, uint64_t end, const Place &maker)
    {
        TablesLock lock;
        for (uint64_t sequence = first; entries && sequence < end; sequence++) {
            uint64_t key = key_of(thread, sequence);
            if (entries[key % CAPACITY].key != key)
                entries[key % CAPACITY] = {key, maker};
        }
    }

    bool has_all(uint64_t thread, uint64_t first, uint64_t end) const
    {
        while (first < end && find(thread, first).name)
            first++;
        return first == end;
    }

    /* Has no name if it is not known. */
    Place find(uint64_t thread, uint64_t sequence) const
    {
        TablesLock lock;
        uint64_t key = key_of(thread, sequence);
        bool known = entries && entries[key % CAPACITY].key == key;
        return known ? entries[key % CAPACITY].maker : Place{};
    }
};

inline NodeMakers node_makers;

} // namespace nantrace
