/* Tells the shim of one op: where and when it runs, what it reads, and then what it wrote. */
#pragma once

#include "tracer/pytorch/adapter/clues.h"
#include "tracer/pytorch/adapter/situation.h"

namespace nantrace
{

class Report
{
  public:
    Place place; /* as Python sees it, even in the backward pass */

    Report(const Call &call, const Caller &caller)
        : Report(call, caller, caller.place(call.op.name))
    {
    }

    Report(const Call &call, const Caller &caller, const Place &place)
        : place(place), call(call), is_recomputing(caller.is(RECOMPUTING) && nesting.node)
    {
        storages->sweep_if_due();
        prefetch_storages(call.arguments);
        if (call.op.has(COLLECTIVE) && !nesting.node)
            note_rank_once();
        std::optional<Timing> in_backward = timing_in_backward(caller);
        Timing timing = in_backward ? *in_backward : time_op(caller);

        Operands inputs = describe_inputs(caller);
        why_unchecked = inputs.why_unchecked;
        has_inputs = !inputs.list.empty();
        nt_op_start start = inputs.start(site_in_pass(place), timing.phase);
        start.micro_batch = timing.micro_batch;
        start.pairwise = call.op.has(PAIRWISE);
        start.scalars = call.scalars.data();
        start.scalar_count = call.scalars.size();
        start.outputs_expected = call.outputs_expected();
        is_open = start.site && shim->begin(&open, &start);
    }

    ~Report()
    {
        if (is_open)
            shim->discard(&open);
    }

    Report(const Report &) = delete;

    void returned(Values returns)
    {
        if (call.op.has(SHOWS) && !returns.empty() && !place.module && !nesting.node)
            note_verdict(call, returns.back(), place.location, from_gradients);
        wrote(results_of(call.op, call.arguments, returns));
    }

    void wrote(const Arguments &results)
    {
        Operands outputs = describe_outputs(results);
        nesting.blank = call.op.has(ALLOCATES) && !results.empty() ? results[0].data : nullptr;
        if (from_gradients)
            mark_as_from_gradients(call, results, from_gradients);

        why_unchecked = why_unchecked ? why_unchecked : outputs.why_unchecked;
        if (why_unchecked || !outputs.list.empty() || (has_inputs && needs_no_outputs()))
            end(outputs, false);
    }

    /* The op is done with this argument, and with all before it, which it also updates. */
    void has_updated(size_t index)
    {
        if (is_open && !why_unchecked && call.arguments[index].is_where_it_was())
            shim->scan_early(&open, index);
    }

    void distrust_early_scans()
    {
        wrote_again = true;
    }

    /* Checkpointing ends a recomputation by raising from its last op. */
    void raised()
    {
        if (!is_recomputing)
            end({}, true);
    }

  private:
    const Call &call;
    bool is_recomputing;
    nt_bridge_op open;
    bool is_open = false;
    const char *why_unchecked = nullptr;
    bool has_inputs = false, wrote_again = false;
    uint64_t from_gradients = 0; /* of which backward pass */

    Timing time_op(const Caller &caller)
    {
        steps->on_return_from_backward();
        if (steps->gradients_in_use())
            name_what_is_trained(call);
        Clues clues = clues_in(call, steps->gradients_in_use());
        Timing timing = steps->on_op(caller, clues);
        from_gradients = clues.uses_gradients ? steps->gradients_in_use() : 0;
        return timing;
    }

    nt_tensor_use use_of_input(const Caller &caller) const
    {
        if (call.op.has(SEEDS))
            return NT_TENSOR_ASSERTED;
        if (call.op.has(SHOWS | EXPOSES) || call.copies_to_host || call.tests_one_number())
            return NT_TENSOR_READ_BACK;
        if (call.op.has(CHOOSES) && !caller.modules.root && !nesting.node)
            return NT_TENSOR_SAMPLED;
        return NT_TENSOR_PLAIN;
    }

    /* What a collective updates is given as read now and written later. */
    Operands describe_inputs(const Caller &caller) const
    {
        Operands inputs;
        inputs.list.reserve(call.arguments.size());
        bool is_loss = call.op.has(SEEDS) && caller.is(SEEDING_BACKWARD);
        nt_tensor_use use = use_of_input(caller);
        TablesLock lock;
        for (const Argument &argument : call.arguments) {
            if (!argument.is_read() && !is_loss)
                continue;
            bool updates = argument.use == Use::UPDATED && !call.op.has(COLLECTIVE);
            nt_tensor *input = inputs.add(argument, updates ? NT_UPDATE : NT_READ, use);
            if (input && is_loss)
                input->role = NT_ROLE_LOSS;
            if (input && updates && call.scatters)
                input->use = NT_TENSOR_SCATTERED;
        }
        return inputs;
    }

    Operands describe_outputs(const Arguments &results) const
    {
        bool is_late = call.op.has(COLLECTIVE) || (call.copies_to_host && call.is_non_blocking);
        nt_tensor_use use = call.op.has(ALLOCATES) ? NT_TENSOR_BLANK
                            : is_late              ? NT_TENSOR_PENDING
                                                   : NT_TENSOR_PLAIN;
        Operands outputs;
        outputs.list.reserve(results.size());
        TablesLock lock;
        if (call.op.has(RESIZES))
            add_growth(outputs, call.arguments.front());
        for (const Argument &argument : call.arguments) {
            /* An op in place may resize its argument, as addbmm_ does, and so write it anew. */
            bool is_rewritten = argument.use == Use::UPDATED &&
                                (call.op.has(COLLECTIVE) || !argument.is_where_it_was());
            if (argument.use == Use::WRITTEN || is_rewritten)
                outputs.add(argument, NT_WRITE, use);
        }
        for (const Argument &result : results)
            outputs.add(result, NT_WRITE, use);
        return outputs;
    }

    /* The part of a resized tensor's storage that is new. Needs the lock. */
    static void add_growth(Operands &outputs, const Argument &resized)
    {
        const c10::TensorImpl &tensor = resized.impl();
        if (!is_plain(tensor) ||
            tensor.unsafe_storage().nbytes() < resized.bytes + tensor.itemsize())
            return;
        nt_tensor *growth = outputs.add(resized, NT_WRITE, NT_TENSOR_BLANK);
        if (!growth || resized.bytes == 0)
            return;
        growth->offset = resized.bytes;
        growth->rank = 1;
        growth->sizes[0] =
            static_cast<int64_t>((growth->storage.bytes - resized.bytes) /
                                 c10::elementSize(c10::toRealValueType(type_of(tensor))));
        growth->strides[0] = 1;
    }

    /* Any other op with no outputs has turned out to be a view. */
    bool needs_no_outputs() const
    {
        auto is_updated = [](const Argument &argument) { return argument.use == Use::UPDATED; };
        return call.op.has(SHOWS | EXPOSES | ADOPTS | ONLY_CHECKS | COLLECTIVE) ||
               std::any_of(call.arguments.begin(), call.arguments.end(), is_updated);
    }

    bool are_intact(Use use) const
    {
        return std::all_of(call.arguments.begin(), call.arguments.end(), [&](auto &argument) {
            return argument.use != use || argument.is_where_it_was();
        });
    }

    void end(const Operands &outputs, bool has_raised)
    {
        nt_op_end end = {.outputs = outputs.list.data(),
                         .output_count = outputs.list.size(),
                         .stream = outputs.stream(),
                         .why_unchecked = why_unchecked,
                         .raised = has_raised,
                         .wrote_again = wrote_again,
                         .inputs_intact = are_intact(Use::READ),
                         .updates_intact = are_intact(Use::UPDATED)};
        if (std::exchange(is_open, false))
            shim->end(&open, &end);
    }
};

} // namespace nantrace
