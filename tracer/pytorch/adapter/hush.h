/* Keeps PyTorch from telling of the ops inside one that is reported whole.
 *
 * It would box the arguments of each, and a foreach op on the host has hundreds. Turning that off
 * and on again costs as much as a few, so it is done for operators that were seen to have many. */
#pragma once

#include <ATen/record_function.h>

#include <atomic>

namespace nantrace
{

/* Counts the ops that this thread has been told of, and has ignored. */
inline thread_local unsigned inner_ops_ignored;

/* What one operator's calls have shown. Threads may lose each other's updates. */
struct InnerOps {
    std::atomic<unsigned> calls_to_hush = 0; /* before they are counted again */
};

class Hush
{
    static constexpr unsigned MANY_OPS = 8;
    static constexpr unsigned CALLS_PER_COUNT = 61;

    InnerOps &known;
    unsigned ignored_before = inner_ops_ignored;
    bool is_hushed = false;

    /* A profiler wants to hear of them all. */
    static bool nobody_else_listens()
    {
        return at::getStepCallbacks(at::RecordScope::FUNCTION).callbacks_.size() == 1;
    }

  public:
    explicit Hush(InnerOps &known) : known(known)
    {
        unsigned calls = known.calls_to_hush.load(std::memory_order_relaxed);
        if (calls == 0 || !nobody_else_listens())
            return;
        known.calls_to_hush.store(calls - 1, std::memory_order_relaxed);
        at::enableRecordFunction(false);
        is_hushed = true;
    }

    ~Hush()
    {
        if (is_hushed)
            at::enableRecordFunction(true);
        else if (inner_ops_ignored - ignored_before >= MANY_OPS)
            known.calls_to_hush.store(CALLS_PER_COUNT, std::memory_order_relaxed);
    }

    Hush(const Hush &) = delete;
};

} // namespace nantrace
