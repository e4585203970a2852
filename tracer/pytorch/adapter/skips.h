/* Notices a step that is given up with no call of an optimizer or of torch.amp. Any loss scaler
 * must read a verdict on the gradients or the loss, and must then throw the gradients away. */
#pragma once

#include "tracer/pytorch/adapter/locations.h"
#include "tracer/pytorch/adapter/trainer.h"

namespace nantrace
{

class Skips
{
  public:
    std::atomic<bool> accumulated = false; /* the last backward pass wrote to some `.grad` */
    bool gradients_zeroed = false, gradients_judged = false;
    const Location *loss_judged_at = nullptr;

    bool has_seen_gradients() const
    {
        return seen_gradients;
    }

    void watch_gradient(std::optional<WeakStorage> gradient)
    {
        some_gradient = std::move(gradient);
        seen_gradients |= some_gradient.has_value();
    }

    bool gradients_are_gone() const
    {
        bool dropped = seen_gradients && (!some_gradient || some_gradient->expired());
        return accumulated && (gradients_zeroed || dropped);
    }

    /* As in `if not isfinite(loss): continue`. */
    bool gave_up_on_loss(const Location *now) const
    {
        return now != loss_judged_at && came_round(now, loss_judged_at);
    }

    /* Many loops clear the gradients only after the next forward pass. So a verdict on them is
     * taken to end the step, until that has once proved wrong. */
    bool verdict_ends_step() const
    {
        return gradients_judged && !verdicts_mislead;
    }

    void on_step(bool on_verdict)
    {
        began_on_verdict = on_verdict;
        gradients_judged = false;
        loss_judged_at = nullptr;
    }

    void on_backward()
    {
        if (began_on_verdict)
            verdicts_mislead = !gradients_are_gone();
        began_on_verdict = gradients_zeroed = accumulated = false;
        loss_judged_at = nullptr;
    }

  private:
    std::optional<WeakStorage> some_gradient;
    bool seen_gradients = false, verdicts_mislead = false, began_on_verdict = false;
};

} // namespace nantrace
