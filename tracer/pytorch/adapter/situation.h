/* Situates what this thread is doing: an op, or a CUDA call that is made inside none. */
#pragma once

#include "tracer/pytorch/adapter/ranges.h"

namespace nantrace
{

/* Empty outside the backward pass. */
inline std::optional<Timing> timing_in_backward(const Caller &caller)
{
    if (!nesting.node && !caller.is(SEEDING_BACKWARD | RUNNING_BACKWARD))
        return std::nullopt;
    return steps->on_backward(nesting.node ? nullptr : &caller);
}

/* A backward op has the place of its forward op, unless Python is running that anew. */
inline const nt_site *site_in_pass(Place place)
{
    if (!nesting.node)
        return site_of(place);
    const NodeRange::Identity &node = nesting.node->identity();
    if (c10::GradMode::is_enabled() && place.location && !place.location->is_engine_call)
        return site_of(place, nullptr, node.name);
    if (!node.maker.name) {
        place.location = place.location ? place.location : steps->backward_call();
        return site_of(place, nullptr, node.name);
    }
    place.location = node.maker.location;
    place.module = node.maker.module;
    return site_of(place, node.maker_site, node.name);
}

/* An nt_locator: it gives an extension's kernel the line, module and step that an op would have. */
inline bool locate_cuda_call(nt_source source, const char *name, nt_situation *situation) noexcept
try {
    if (muted)
        return false;
    Caller caller;
    if (caller.is(COMPILING))
        return false;
    if (!caller.location && !nesting.node)
        return true;

    Place place = caller.place(name);
    place.source = source;
    std::optional<Timing> timing = timing_in_backward(caller);
    if (!timing) {
        steps->on_return_from_backward();
        timing = steps->on_op(caller, Clues());
    }
    *situation = {site_in_pass(place), timing->phase, timing->micro_batch};
    return true;
} catch (const std::exception &error) {
    report_trouble(message_of(error));
    return true;
}

} // namespace nantrace
