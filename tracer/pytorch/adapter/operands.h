/* Gathers an op's tensors, and turns them into the bridge's operands. */
#pragma once

#include "tracer/pytorch/adapter/roles.h"
#include "tracer/pytorch/adapter/scalars.h"

namespace nantrace
{

using Values = c10::ArrayRef<const c10::IValue>;

inline Values outputs_of(const at::RecordFunction &range)
{
    return Values(range.outputs().data(), range.outputs().size());
}

/* Visits each defined tensor in an argument, with its position from 1 in a list, or else 0. */
template <class Visit> void each_tensor(const c10::IValue &value, Visit visit)
{
    if (value.isTensor() && value.toTensor().defined())
        visit(value.toTensor(), 0u);
    if (!value.isList())
        return;
    unsigned position = 0;
    auto visit_item = [&](const c10::IValue &item) {
        position++;
        if (item.isTensor() && item.toTensor().defined())
            visit(item.toTensor(), position);
    };
    for (const c10::IValue &item : value.toListRef()) {
        if (item.isList())
            std::for_each(item.toListRef().begin(), item.toListRef().end(), visit_item);
        else
            visit_item(item);
    }
}

/* A tensor is held until its op ends, and no longer: PyTorch's list of inputs is dead by then. */
struct Argument {
    at::TensorBase tensor;
    const char *name;
    unsigned position;
    Use use;
    const void *data = nullptr; /* of its storage, when the op began */
    size_t bytes = 0;

    Argument(const at::TensorBase &tensor, const char *name, unsigned position, Use use)
        : tensor(tensor), name(name), position(position), use(use)
    {
        if (is_plain(impl())) {
            data = impl().unsafe_storage().data();
            bytes = impl().unsafe_storage().nbytes();
        }
    }

    const c10::TensorImpl &impl() const
    {
        return *tensor.unsafeGetTensorImpl();
    }

    bool is_read() const
    {
        return use == Use::READ || use == Use::UPDATED;
    }

    bool is_written() const
    {
        return use == Use::WRITTEN || use == Use::UPDATED;
    }

    bool is_where_it_was() const
    {
        return !data || (has_storage(impl()) && impl().unsafe_storage().data() == data);
    }
};

using Arguments = c10::SmallVector<Argument, 4>;

/* The tensors of a long list are in no cache, and it is quicker to wait for them all at once. */
inline void prefetch_storages(const Arguments &arguments)
{
    constexpr size_t LONG = 8;
    if (arguments.size() < LONG)
        return;
    TablesLock lock;
    for (const Argument &argument : arguments)
        storages->prefetch(argument.impl().unsafe_storage());
}

inline bool is_set(const c10::IValue *flag)
{
    return flag && number_in(*flag).value_or(0) != 0;
}

inline Use use_in_call(const Operator &op, size_t index, Values inputs)
{
    Use use = op.arguments[index].use;
    if (use == Use::UPDATED_IN_TRAINING)
        return is_set(op.argument("training", inputs)) ? Use::UPDATED : Use::READ;
    if (index == 0 && op.has(SCALES_SELF) && !is_set(op.argument("beta", inputs)))
        return use == Use::UPDATED ? Use::WRITTEN : Use::UNREAD;
    return use;
}

inline Arguments arguments_of(const Operator &op, Values inputs)
{
    Arguments arguments;
    for (size_t i = 0; i < inputs.size(); i++) {
        if (op.arguments[i].content == Content::INTEGERS)
            continue;
        each_tensor(inputs[i], [&](const at::TensorBase &tensor, unsigned position) {
            if (!wrapped_number(*tensor.unsafeGetTensorImpl()))
                arguments.emplace_back(tensor, op.arguments[i].name, position,
                                       use_in_call(op, i, inputs));
        });
    }
    return arguments;
}

/* All that is kept of an op's inputs. */
struct Call {
    const Operator &op;
    Arguments arguments;
    Scalars scalars;
    bool copies_to_host = false, is_non_blocking = false, scatters = false;

    /* For a call that the dispatcher does not see. */
    explicit Call(const Operator &op) : op(op)
    {
    }

    Call(const Operator &op, Values inputs) : op(op), arguments(arguments_of(op, inputs))
    {
        scatters = op.has(SCATTERS) && !is_set(op.argument("accumulate", inputs)) &&
                   !op.argument("reduce", inputs) && !op.argument("value", inputs);
        for (size_t i = 0; i < inputs.size(); i++)
            add_scalar(scalars, op.arguments[i], inputs[i]);
        if (op.has(COPIES) && !arguments.empty() && is_on(c10::kCUDA, arguments.back().impl())) {
            const c10::IValue *device = op.argument("device", inputs);
            copies_to_host = device ? device->isDevice() && device->toDevice().is_cpu()
                                    : is_on(c10::kCPU, arguments.front().impl());
            is_non_blocking = is_set(op.argument("non_blocking", inputs));
        }
    }

    /* A list of results is likely to be as long as the lists that are given. */
    size_t outputs_expected() const
    {
        size_t written = 0, longest_list = 1;
        for (const Argument &argument : arguments) {
            written += argument.use == Use::WRITTEN;
            longest_list = std::max<size_t>(longest_list, argument.position);
        }
        return written + op.new_results * (op.has(PAIRWISE) ? longest_list : 1);
    }

    bool tests_one_number() const
    {
        bool compares_with_itself = op.has(COMPARES) && arguments.size() == 2 &&
                                    arguments[0].tensor.is_same(arguments[1].tensor);
        return (op.has(TESTS_FINITE) || compares_with_itself) && !arguments.empty() &&
               arguments[0].data && arguments[0].impl().numel_default() == 1;
    }
};

/* The tensors that an op returned, but for views of its arguments that the schema does not own to.
 * A boxed call's outputs are the whole stack, which ends with the results. */
inline Arguments results_of(const Operator &op, const Arguments &arguments, Values outputs)
{
    Arguments results;
    for (size_t i = 0; outputs.size() >= op.results.size() && i < op.results.size(); i++) {
        if (op.results[i].use != Use::WRITTEN)
            continue;
        const c10::IValue &value = outputs[outputs.size() - op.results.size() + i];
        each_tensor(value, [&](const at::TensorBase &tensor, unsigned position) {
            Argument result(tensor, op.results[i].name, position, Use::WRITTEN);
            auto is_viewed = [&](const Argument &argument) { return argument.data == result.data; };
            if (!result.data || std::none_of(arguments.begin(), arguments.end(), is_viewed))
                results.push_back(std::move(result));
        });
    }
    return results;
}

/* One list of operands for the bridge. */
struct Operands {
    c10::SmallVector<nt_tensor, 6> list;
    const char *why_unchecked = nullptr;

    /* Null if it holds no data or cannot be described. Needs the lock. */
    nt_tensor *add(const c10::TensorImpl &tensor, const char *arg, nt_access access,
                   nt_tensor_use use = NT_TENSOR_PLAIN)
    {
        if (!is_plain(tensor)) {
            why_unchecked = holds_data(tensor) ? obstacle_in(tensor) : why_unchecked;
            return nullptr;
        }
        list.resize_for_overwrite(list.size() + 1);
        nt_tensor &operand = list.back();
        if (const char *obstacle = describe(tensor, operand)) {
            why_unchecked = obstacle;
            list.pop_back();
            return nullptr;
        }
        operand.arg = arg;
        operand.list_position = 0;
        operand.access = access;
        operand.use = use;
        return &operand;
    }

    nt_tensor *add(const Argument &argument, nt_access access, nt_tensor_use use = NT_TENSOR_PLAIN)
    {
        nt_tensor *operand = add(argument.impl(), argument.name, access, use);
        if (operand)
            operand->list_position = argument.position;
        return operand;
    }

    /* The current one on the first GPU among them. This may call CUDA, so the lock must be free. */
    void *stream() const
    {
        for (const nt_tensor &operand : list) {
            if (operand.storage.device >= 0)
                return current_stream(operand.storage.device);
        }
        return nullptr;
    }

    nt_op_start start(const nt_site *site, nt_phase phase) const
    {
        nt_op_start start{};
        start.site = site;
        start.phase = phase;
        start.tensors = list.data();
        start.tensor_count = list.size();
        start.stream = stream();
        return start;
    }

  private:
    /* Says why not, if it cannot. A tensor that spans many regions, as a flat buffer does, has the
     * role of the first and no name. */
    static const char *describe(const c10::TensorImpl &tensor, nt_tensor &operand)
    {
        if (!describe_layout(tensor, operand))
            return "a tensor with too many dimensions";
        Extent extent{tensor};
        if (extent.end > extent.known.bytes)
            return "a tensor that is larger than its storage";
        const Region *region = extent.region();
        bool is_within = region && region->offset <= extent.start && extent.end <= region->end();
        operand.name = is_within ? region->name : nullptr;
        operand.role = region ? region->role : NT_NO_ROLE;
        operand.storage = describe_storage(tensor.unsafe_storage(), extent.known);
        return nullptr;
    }
};

/* Records that the program asserts a tensor to be finite. */
inline void record_assertion(const c10::TensorImpl &tensor, const char *name, nt_role role,
                             const nt_site *site, nt_phase phase)
{
    Operands operands;
    if (TablesLock lock;
        nt_tensor *operand = operands.add(tensor, "tensor", NT_READ, NT_TENSOR_ASSERTED)) {
        operand->name = name ? name : operand->name;
        operand->role = role ? role : operand->role;
    }
    nt_op_start start = operands.start(site, phase);
    nt_op_end end{};
    end.why_unchecked = operands.why_unchecked;
    end.inputs_intact = end.updates_intact = true;
    if (nt_bridge_op op; site && shim->begin(&op, &start))
        shim->end(&op, &end);
}

} // namespace nantrace
