/* Follows a call of `Optimizer.step`, and names the state that it makes. */
#pragma once

#include "tracer/pytorch/adapter/clues.h"
#include "tracer/pytorch/adapter/trainer.h"

namespace nantrace
{

class OptimizerCall
{
  public:
    bool is_open() const
    {
        return depth > 0;
    }

    void enter()
    {
        if (depth++ == 0)
            is_new = true;
    }

    /* True if that was the outermost call: they nest through `super().step()`. */
    bool leave(const Caller &caller)
    {
        if (depth == 0 || --depth > 0)
            return false;
        if (std::exchange(state_is_new, false))
            declare_optimizer(caller);
        return true;
    }

    /* A closure runs the model inside the call, until its backward pass. */
    bool is_in_closure(bool begins_one)
    {
        return in_closure = is_open() && (in_closure || begins_one);
    }

    void on_backward()
    {
        in_closure = false;
    }

    /* An optimizer makes its state in its first step, just before it first updates it. */
    void on_own_op(const Caller &caller, const Clues &clues)
    {
        if (std::exchange(is_new, false)) {
            declare_optimizer(caller);
            note_fact("learning_rate");
        } else if (clues.updates_nameless && std::exchange(state_is_new, false)) {
            declare_optimizer(caller);
        }
        state_is_new |= clues.makes_state;
    }

  private:
    unsigned depth = 0;
    bool is_new = false, state_is_new = false, in_closure = false;
};

} // namespace nantrace
