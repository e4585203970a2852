/* Decides which of PyTorch's nested calls are reported: the outermost that is not transparent. */
#pragma once

#include "tracer/pytorch/adapter/dump.h"
#include "tracer/pytorch/adapter/list_walk.h"

namespace nantrace
{

class OpRange : public MakerRange
{
  public:
    OpRange(const Operator &op, Values inputs, bool is_transparent) : call(op, inputs)
    {
        if (is_transparent) {
            nesting.blank = nullptr;
        } else if (Caller caller; !caller.is(COMPILING)) {
            report.emplace(call, caller);
        }
        nesting.ops++;
        nesting.in_whole_op = !is_transparent && op.hides_inner_ops();
        if (nesting.in_whole_op)
            prepare_for_inner_ops();
    }

    void finish(const at::RecordFunction &range) override
    {
        hush.reset();
        nesting.walk = nullptr;
        nesting.ops--;
        nesting.in_whole_op = false;
        claim_nodes(range, report ? &report->place : nullptr);

        bool has_raised = std::uncaught_exceptions() > exceptions;
        if (!report && (has_raised ? !error_is_reported : wrote_by_itself(outputs_of(range)))) {
            if (Caller caller; !caller.is(COMPILING))
                report.emplace(call, caller);
        }
        if (report && !has_raised)
            report->returned(outputs_of(range));
        else if (report && !error_is_reported)
            report->raised();
        error_is_reported = has_raised && nesting.ops > 0;
    }

  private:
    /* An error leaves through every op that is open, and belongs to the innermost. */
    static inline thread_local bool error_is_reported;

    int exceptions = std::uncaught_exceptions();
    Call call;
    std::optional<Report> report;
    std::optional<Hush> hush;
    std::optional<ListWalk> walk;

    /* A collective is not hushed: it hands this thread's settings on to another. */
    void prepare_for_inner_ops()
    {
        size_t length = report && call.op.has(WALKS_LISTS) ? ListWalk::length_in(call) : 0;
        if (length)
            nesting.walk = &walk.emplace(call, *report, length);
        else if (call.op.is_aten)
            hush.emplace(call.op.inner_ops);
    }

    /* A few transparent ops, such as max_pool1d, fill a tensor with no further op. */
    bool wrote_by_itself(Values outputs) const
    {
        if (!nesting.blank || call.op.has(ALLOCATES))
            return false;
        Arguments results = results_of(call.op, call.arguments, outputs);
        return !results.empty() && results[0].data == nesting.blank;
    }
};

inline c10::DispatchKeySet dispatch_keys(Values inputs)
{
    c10::impl::LocalDispatchKeySet local = c10::impl::tls_local_dispatch_key_set();
    c10::DispatchKeySet keys = local.included_;
    for (const c10::IValue &input : inputs)
        each_tensor(
            input, [&](const at::TensorBase &tensor, unsigned) { keys = keys | tensor.key_set(); });
    return keys - local.excluded_;
}

/* `torch.tensor` fills the memory that it allocates with no op, and hides that from all modes. */
inline bool is_for_python_to_fill(const Operator &op)
{
    constexpr c10::DispatchKeySet modes({DispatchKey::Python, DispatchKey::Functionalize,
                                         DispatchKey::FuncTorchDynamicLayerFrontMode});
    return op.has(ALLOCATES) && c10::impl::tls_local_dispatch_key_set().excluded_.has_all(modes);
}

inline bool is_worth_reporting(const Operator &op, Values inputs)
{
    if (op.has(EXPOSES)) /* PyTorch calls it for its own ends too */
        return nesting.ops == 0 && !nesting.node;
    if (op.has(ADOPTS)) /* not NumPy's memory, which may be a whole data set on disk */
        return inputs[0].toTensor().has_storage() && !is_shared(inputs[0].toTensor().storage());
    return op.touches_data() && !is_for_python_to_fill(op);
}

/* `torch.load` hands its storages to `set_`. An id given now shows later how old they are. */
inline void date_loaded_storage(Values inputs)
{
    if (inputs.size() < 2 || !inputs[1].isStorage())
        return;
    c10::Storage storage = inputs[1].toStorage();
    TablesLock lock;
    if (storage && (storage.device_type() == c10::kCPU || storage.device_type() == c10::kCUDA))
        (void)(*storages)[storage];
}

/* With gradients off, no op makes a node. */
inline std::unique_ptr<Range> open_maker()
{
    return c10::GradMode::is_enabled() ? std::make_unique<MakerRange>() : nullptr;
}

inline std::unique_ptr<Range> open_function(const at::RecordFunction &range)
{
    const char *name = range.name();
    Values inputs = range.inputs();
    if (inputs.empty() && std::string_view(name).starts_with(NodeRange::PREFIX))
        return Caller().is(COMPILING) ? nullptr : std::make_unique<NodeRange>(name);
    const Operator *op = operator_of(range, name);
    if (op)
        date_loaded_storage(inputs);
    if (!op || !is_worth_reporting(*op, inputs))
        return open_maker();
    dump_if_due(range, *op);
    return std::make_unique<OpRange>(*op, inputs, op->is_transparent(dispatch_keys(inputs)));
}

inline std::unique_ptr<Range> open_range(const at::RecordFunction &range)
{
    switch (range.scope()) {
    case at::RecordScope::FUNCTION:
        return open_function(range);
    case at::RecordScope::BACKWARD_FUNCTION:
        if (nesting.node)
            nesting.node->differentiates(range.forwardThreadId(), range.seqNr());
        return nullptr;
    default:
        if (std::string_view(range.name()).starts_with(OptimizerRange::PREFIX))
            return std::make_unique<OptimizerRange>();
        return nullptr;
    }
}

inline void report_failure(const at::RecordFunction &range, const std::exception &error)
{
    report_trouble(range.name() + (": " + message_of(error)));
}

inline std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction &range)
{
    if (muted || nesting.in_whole_op) {
        inner_ops_ignored++;
        if (nesting.walk && range.scope() == at::RecordScope::FUNCTION)
            guarded([&] { nesting.walk->on_inner_op(range.inputs()); });
        return nullptr;
    }
    try {
        return open_range(range);
    } catch (const std::exception &error) {
        report_failure(range, error);
        return nullptr;
    }
}

inline void on_end(const at::RecordFunction &range, at::ObserverContext *context)
{
    try {
        if (context)
            static_cast<Range *>(context)->finish(range);
    } catch (const std::exception &error) {
        report_failure(range, error);
    }
}

inline std::array<at::CallbackHandle, 2> observers;

/* Only ops are asked for their values, which PyTorch must then gather. */
inline void start_observing()
{
    using at::RecordScope;
    at::RecordFunctionCallback of_ops(on_start, on_end), of_the_rest(on_start, on_end);
    of_ops.needsInputs(true).needsOutputs(true).scopes({RecordScope::FUNCTION});
    of_the_rest.scopes({RecordScope::BACKWARD_FUNCTION, RecordScope::USER_SCOPE});
    observers = {at::addGlobalCallback(of_ops), at::addGlobalCallback(of_the_rest)};
    shim->locate_calls_with(locate_cuda_call);
}

} // namespace nantrace
