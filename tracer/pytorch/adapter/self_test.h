/* Checks that the adapter reads this PyTorch and this Python rightly. One built for another would
 * load without complaint. Nothing is recorded, and no random number is drawn. */
#pragma once

#include "tracer/pytorch/adapter/observer.h"

namespace nantrace
{

constexpr const char *SELF_TEST_SOURCE =
    "import torch\n"
    "def subtract(x): return torch.sub(x, x, alpha=3)\n"
    "whole = torch.arange(6, dtype=torch.float32, device='cpu')\n"
    "subtract(whole.view(2, 3)[:, 1:])\n";

inline bool self_test_saw_inputs, self_test_saw_result;

inline bool is_test_tensor(const Argument &argument, uint64_t offset, int64_t stride, float first)
{
    nt_tensor seen{};
    return argument.data && describe_layout(argument.impl(), seen) && seen.format == NT_FP32 &&
           seen.rank == 2 && seen.sizes[0] == 2 && seen.sizes[1] == 2 &&
           seen.strides[0] == stride && seen.offset == offset &&
           static_cast<const float *>(argument.data)[offset / sizeof(float)] == first;
}

inline bool is_test_frame(const Frame &frame, const Argument &argument)
{
    Gil gil;
    Object address(self_of(frame) ? PyObject_GetAttrString(self_of(frame), "_cdata") : nullptr);
    return address && PyLong_AsVoidPtr(address.get()) == &argument.impl() &&
           PyCode_Addr2Line(frame.code, frame.offset) == 2;
}

struct SelfTestRange : at::ObserverContext {
    Call call;

    SelfTestRange(const Operator &op, Values inputs) : call(op, inputs)
    {
    }
};

inline std::unique_ptr<at::ObserverContext> on_self_test_start(const at::RecordFunction &range)
{
    const Operator *op = operator_of(range, range.name());
    if (!op || strcmp(op->name, "aten::sub") != 0)
        return nullptr;
    auto test = std::make_unique<SelfTestRange>(*op, range.inputs());
    const Call &call = test->call;
    Frames frames;
    read_frames(frames);
    self_test_saw_inputs = !op->is_transparent(dispatch_keys(range.inputs())) &&
                           call.arguments.size() == 2 &&
                           strcmp(call.arguments[1].name, "other") == 0 &&
                           is_test_tensor(call.arguments[1], sizeof(float), 3, 1) &&
                           call.scalars.size() == 1 && call.scalars[0].number == 3 &&
                           !frames.empty() && is_test_frame(frames[0], call.arguments[0]);
    return test;
}

inline void on_self_test_end(const at::RecordFunction &range, at::ObserverContext *context)
{
    if (!context)
        return;
    const Call &call = static_cast<SelfTestRange *>(context)->call;
    Arguments results = results_of(call.op, call.arguments, outputs_of(range));
    self_test_saw_result = results.size() == 1 && is_test_tensor(results[0], 0, 2, -2);
}

/* Needs the GIL. If it fails, an error is set. */
inline bool passes_self_test()
{
    self_test_saw_inputs = self_test_saw_result = false;
    bool was_muted = std::exchange(muted, true);
    at::CallbackHandle callback =
        at::addThreadLocalCallback(at::RecordFunctionCallback(on_self_test_start, on_self_test_end)
                                       .needsInputs(true)
                                       .needsOutputs(true)
                                       .scopes({at::RecordScope::FUNCTION}));
    Object globals(PyDict_New());
    Object result(globals
                      ? PyRun_String(SELF_TEST_SOURCE, Py_file_input, globals.get(), globals.get())
                      : nullptr);
    at::removeCallback(callback);
    muted = was_muted;
    if (result && !(self_test_saw_inputs && self_test_saw_result))
        PyErr_SetString(PyExc_RuntimeError, "it misread a known op");
    return !PyErr_Occurred();
}

} // namespace nantrace
