/* Reads from an op's tensors what it says about the course of training. */
#pragma once

#include <c10/core/GradMode.h>

#include "tracer/pytorch/adapter/operands.h"

namespace nantrace
{

/* What an op in the program's own code, outside the backward pass, says about steps. */
struct Clues {
    bool builds_graph = false;
    bool is_scaler = false;
    bool tests_loss = false;
    bool uses_gradients = false; /* or what was computed from them */
    bool zeroes_gradients = false;
    bool updates_parameter = false;
    bool updates_nameless = false;
    bool makes_state = false;
};

/* Needs the lock. */
inline nt_role role_of(const Extent &extent)
{
    const Region *region = extent.region();
    return region ? region->role : NT_NO_ROLE;
}

/* `pass` is the backward pass whose gradients are being used, or 0. */
inline Clues clues_in(const Call &call, uint64_t pass)
{
    Clues clues;
    bool needs_gradient = false;
    TablesLock lock;
    for (const Argument &argument : call.arguments) {
        if (!argument.data || argument.use == Use::UNREAD)
            continue;
        Extent extent{argument.impl()};
        nt_role role = role_of(extent);
        needs_gradient |= argument.tensor.requires_grad();
        clues.uses_gradients |=
            pass && (role == NT_ROLE_GRADIENT || extent.known.from_gradients_of == pass);
        clues.zeroes_gradients |= role == NT_ROLE_GRADIENT && call.op.has(ZEROES);
        clues.updates_parameter |= role == NT_ROLE_PARAMETER && argument.is_written();
        clues.updates_nameless |= role == NT_NO_ROLE && argument.is_written();
    }
    clues.tests_loss = needs_gradient && call.tests_one_number();
    clues.builds_graph = needs_gradient && c10::GradMode::is_enabled() && !clues.tests_loss &&
                         !call.op.has(SHOWS | EXPOSES);
    clues.is_scaler = call.op.has(SCALER);
    clues.makes_state = call.op.has(MAKES_STATE);
    return clues;
}

inline void mark_as_from_gradients(const Call &call, const Arguments &results, uint64_t pass)
{
    TablesLock lock;
    for (const Arguments *tensors : {&call.arguments, &results}) {
        for (const Argument &written : *tensors) {
            if (!written.is_written() || !is_plain(written.impl()))
                continue;
            if (Extent extent{written.impl()}; !extent.region())
                extent.known.from_gradients_of = pass;
        }
    }
}

/* A master copy is an optimizer's parameter that is copied into a module's, in another format. */
inline void name_master_copy(const Argument &model, const Argument &master)
{
    if (!model.data || !master.data || model.impl().itemsize() >= master.impl().itemsize())
        return;
    {
        TablesLock lock;
        if (role_of(Extent{model.impl()}) != NT_ROLE_PARAMETER ||
            role_of(Extent{master.impl()}) != NT_ROLE_PARAMETER)
            return;
    }
    declare_after(model.impl(), master.impl(), ".master", NT_ROLE_PARAMETER);
}

/* For an op that follows a backward pass. */
inline void name_what_is_trained(const Call &call)
{
    size_t pairs = call.op.has(COPIES) ? call.arguments.size() / 2 : 0;
    for (size_t i = 0; i < pairs; i++)
        name_master_copy(call.arguments[i], call.arguments[pairs + i]);

    /* As in `w -= rate * w.grad`, with no module and no optimizer. */
    for (const Argument &argument : call.arguments) {
        if (argument.is_written() && argument.tensor.requires_grad() && argument.tensor.is_leaf())
            declare_if_nameless(argument.impl(), nullptr, NT_ROLE_PARAMETER);
    }
}

} // namespace nantrace
