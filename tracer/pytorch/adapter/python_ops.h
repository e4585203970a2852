/* Ops that the dispatcher never sees, and that nantrace_torch/python_ops.py describes instead:
 * Triton's launches, compiled regions, and an extension's call that raised. */
#pragma once

#include "tracer/pytorch/adapter/observer.h"

namespace nantrace
{

/* What stays the same from call to call. Python holds it in a capsule; it lasts for ever. */
struct Kernel {
    static constexpr const char *CAPSULE = "nantrace kernel";

    Operator op;
    Fusion fusion;
};

/* All of these need the GIL, and throw if Python gave them something else than they expect. */
inline void require(bool is_right)
{
    if (is_right)
        return;
    PyErr_Clear();
    throw std::runtime_error("a compiled kernel or an extension's call was described wrongly");
}

inline at::TensorBase held(PyObject *object)
{
    auto *tensor = const_cast<c10::TensorImpl *>(tensor_of(object));
    require(tensor);
    return at::TensorBase(
        c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::reclaim_copy(tensor));
}

/* `rows` is a list of python_ops.Argument. */
inline Call call_of(const Operator &op, PyObject *rows)
{
    constexpr Use USES[] = {Use::UNREAD, Use::READ, Use::WRITTEN, Use::UPDATED}; /* by nt_access */
    Call call(op);
    require(PyList_Check(rows));
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(rows); i++) {
        PyObject *name, *value;
        unsigned position, access;
        require(
            PyArg_ParseTuple(PyList_GET_ITEM(rows, i), "UIOI", &name, &position, &value, &access) &&
            access <= NT_UPDATE);
        if (PyFloat_Check(value))
            call.scalars.push_back({text_of(name), nullptr, PyFloat_AS_DOUBLE(value)});
        else
            call.arguments.emplace_back(held(value), text_of(name), position, USES[access]);
    }
    return call;
}

/* One call of a kernel. What it does inside, autotuning included, is no op of its own. */
class KernelRun
{
  public:
    KernelRun(const Kernel &kernel, PyObject *rows, const Caller &caller)
        : call(call_of(kernel.op, rows))
    {
        Place place = caller.place(kernel.op.name);
        place.source = NT_SOURCE_LAUNCH;
        place.fusion = &kernel.fusion;
        report.emplace(call, caller, place);
        let_go_of_inputs();
        nesting.in_whole_op = true;
    }

    ~KernelRun()
    {
        nesting.in_whole_op = false;
    }

    /* Null if it raised. */
    void finish(PyObject *returned)
    {
        if (returned)
            report->wrote(results_in(returned));
        else
            report->raised();
    }

  private:
    Call call;
    std::optional<Report> report;
    std::vector<WeakStorage> inputs;

    /* A compiled region frees each input as soon as it has done with it. */
    void let_go_of_inputs()
    {
        for (Argument &argument : call.arguments) {
            if (argument.data)
                inputs.push_back(argument.impl().unsafe_storage().getWeakStorageImpl());
            if (argument.use == Use::READ)
                argument.tensor.reset();
        }
    }

    /* A forward region hands back the inputs that its backward region needs. A backward region
     * may write its results over its inputs. */
    bool is_handed_back(const c10::TensorImpl &result) const
    {
        auto holds_result = [&](const WeakStorage &input) {
            return input._unsafe_get_target() == result.unsafe_storage().unsafeGetStorageImpl();
        };
        return !nesting.node && result.has_storage() &&
               std::any_of(inputs.begin(), inputs.end(), holds_result);
    }

    Arguments results_in(PyObject *returned) const
    {
        Arguments results;
        bool is_sequence = PyList_Check(returned) || PyTuple_Check(returned);
        for (Py_ssize_t i = 0; is_sequence && i < PySequence_Fast_GET_SIZE(returned); i++) {
            PyObject *item = PySequence_Fast_GET_ITEM(returned, i);
            if (!PyObject_TypeCheck(item, tensor_type))
                continue;
            Argument result(held(item), "result", i + 1, Use::WRITTEN);
            if (!is_handed_back(result.impl()))
                results.push_back(std::move(result));
        }
        return results;
    }
};

inline void begin_run(std::optional<KernelRun> &run, PyObject *describe, PyObject *arguments,
                      PyObject *keywords)
{
    Object given(PyTuple_Pack(2, arguments, keywords ? keywords : Py_None));
    require(given != nullptr);
    Object description = call_unseen(describe, given.get());
    if (!description || description.get() == Py_None)
        return;
    PyObject *capsule, *rows;
    require(PyArg_ParseTuple(description.get(), "OO", &capsule, &rows));
    auto *kernel = static_cast<const Kernel *>(PyCapsule_GetPointer(capsule, Kernel::CAPSULE));
    require(kernel);
    if (Caller caller; !caller.is(COMPILING))
        run.emplace(*kernel, rows, caller);
}

/* Stands in for a method, and adds no frame to the program's stacks. */
inline PyObject *call_as_op(PyObject *pair, PyObject *arguments, PyObject *keywords)
{
    PyObject *method = PyTuple_GET_ITEM(pair, 0), *describe = PyTuple_GET_ITEM(pair, 1);
    std::optional<KernelRun> run;
    if (!muted && !nesting.in_whole_op)
        guarded([&] { begin_run(run, describe, arguments, keywords); });
    PyObject *returned = PyObject_Call(method, arguments, keywords);
    if (run) {
        Gil keeps_the_error;
        guarded([&] { run->finish(returned); });
        run.reset();
    }
    return returned;
}

inline PyObject *as_op(PyObject *, PyObject *pair)
{
    static PyMethodDef definition = {
        "call_as_op", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_as_op)),
        METH_VARARGS | METH_KEYWORDS, nullptr};
    PyObject *method, *describe;
    if (!PyArg_ParseTuple(pair, "OO", &method, &describe))
        return nullptr;
    Object function(PyCFunction_New(&definition, pair));
    return function ? PyInstanceMethod_New(function.get()) : nullptr;
}

inline PyObject *new_kernel(PyObject *, PyObject *arguments)
{
    PyObject *name, *fused, *frames;
    if (!PyArg_ParseTuple(arguments, "UOO!", &name, &fused, &PyList_Type, &frames))
        return nullptr;
    Fusion fusion{text_of(fused), {}};
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(frames); i++) {
        PyObject *file, *function;
        int line;
        if (!PyArg_ParseTuple(PyList_GET_ITEM(frames, i), "UiU", &file, &line, &function))
            return nullptr;
        fusion.frames.push_back({text_of(file), text_of(function), line});
    }
    return PyCapsule_New(new Kernel{Operator(text_of(name)), fusion}, Kernel::CAPSULE, nullptr);
}

/* `rows` holds the code, instruction and first argument of each call in a traceback. */
inline Frames frames_in(PyObject *rows)
{
    Frames frames;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(rows); i++) {
        Frame &frame = frames.emplace_back();
        require(PyArg_ParseTuple(PyList_GET_ITEM(rows, i), "O!iO", &PyCode_Type, &frame.code,
                                 &frame.offset, &frame.first_argument));
    }
    return frames;
}

inline void record_failure(const Call &call, const Caller &caller)
{
    Operands inputs;
    for (TablesLock lock; const Argument &argument : call.arguments)
        inputs.add(argument, NT_READ);
    nt_phase phase = caller.is(RUNNING_BACKWARD) ? NT_PHASE_BACKWARD : steps->phase();
    nt_op_start start = inputs.start(site_of(caller.place(call.op.name)), phase);
    nt_op_end end = {.why_unchecked = inputs.why_unchecked, .raised = true};
    if (nt_bridge_op op; start.site && shim->begin(&op, &start))
        shim->end(&op, &end);
}

inline PyObject *call_failed(PyObject *, PyObject *arguments)
{
    PyObject *name, *rows, *frames;
    if (!PyArg_ParseTuple(arguments, "UOO!", &name, &rows, &PyList_Type, &frames))
        return nullptr;
    guarded([&] {
        Operator op(text_of(name));
        record_failure(call_of(op, rows), Caller(frames_in(frames)));
    });
    Py_RETURN_NONE;
}

} // namespace nantrace
