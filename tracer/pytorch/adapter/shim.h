/* The adapter's hold on the shim, and the lock on the adapter's own tables. */
#pragma once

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

inline const char *intern(const std::string &text)
{
    return shim->name(text.c_str());
}

inline uint64_t hash_more(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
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
        report_trouble(error.what());
    }
}

} // namespace nantrace
