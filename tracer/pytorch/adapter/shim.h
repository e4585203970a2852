/* The adapter's hold on the shim, and the lock on the adapter's own tables. */
#pragma once

#include <c10/util/Exception.h>

#include <atomic>
#include <mutex>
#include <string>

#include "tracer/pytorch/bridge.h"

namespace nantrace
{

inline const nt_bridge *shim;

/* Its holder must never wait for the GIL, and so must not drop a tensor or a storage. */
inline std::mutex tables_mutex;

struct TablesLock : std::lock_guard<std::mutex> {
    TablesLock() : lock_guard(tables_mutex)
    {
    }
};

/* Ops can run on other threads while the process exits, so no table is ever destroyed. */
template <class T> T &immortal()
{
    return *new T;
}

/* For what outlasts an op, and so should stay out of the program's heap. */
struct Pooled {
    static void *operator new(size_t bytes)
    {
        if (void *block = shim->allocate(bytes))
            return block;
        throw std::bad_alloc();
    }

    static void operator delete(void *block)
    {
        shim->free(block);
    }
};

inline const char *intern(const std::string &text)
{
    return shim->name(text.c_str());
}

inline uint64_t hash_more(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

template <class... Types> uint64_t hash_of(const Types *...addresses)
{
    uint64_t hash = 0;
    ((hash = hash_more(hash, reinterpret_cast<uintptr_t>(addresses))), ...);
    return hash;
}

/* Its first line. PyTorch's `what` works out a backtrace, which is slow, and aborts if it fails. */
inline std::string message_of(const std::exception &error)
{
    const auto *from_torch = dynamic_cast<const c10::Error *>(&error);
    std::string message = from_torch ? from_torch->what_without_backtrace() : error.what();
    return message.substr(0, message.find('\n'));
}

/* Says so the first time only: one fault is likely to recur at every op. */
inline void report_trouble(const std::string &cause)
{
    static std::atomic<bool> said;
    if (!said.exchange(true))
        shim->warn(("some PyTorch ops or names may be missing from the trace: " + cause).c_str());
}

/* Our trouble is never the program's. */
template <class Action> void guarded(Action action)
{
    try {
        action();
    } catch (const std::exception &error) {
        report_trouble(message_of(error));
    }
}

} // namespace nantrace
