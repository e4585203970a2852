/* Hands the op that `bisect --dump` asks for to reproducer.py, before it runs. */
#pragma once

#include "tracer/pytorch/adapter/scalars.h"
#include "tracer/pytorch/adapter/situation.h"

namespace nantrace
{

/* Takes a tuple of the op's name, its overload and its arguments. Null unless a dump is wanted. */
inline PyObject *dump_callable;

/* A tensor becomes a capsule of its address. What Python could not pass back becomes None. */
inline PyObject *python_value(const c10::IValue &value)
{
    if (value.isBool())
        return PyBool_FromLong(value.toBool());
    if (value.isInt())
        return PyLong_FromLongLong(value.toInt());
    if (value.isDouble())
        return PyFloat_FromDouble(value.toDouble());
    if (value.isString())
        return PyUnicode_FromString(value.toStringRef().c_str());
    if (value.isDevice())
        return PyUnicode_FromString(value.toDevice().is_cpu() ? "cpu" : "cuda");
    if (value.isTensor() && value.toTensor().defined())
        return PyCapsule_New(value.toTensor().unsafeGetTensorImpl(), nullptr, nullptr);
    return Py_NewRef(Py_None);
}

template <class List> PyObject *python_values(const List &values);

inline PyObject *python_argument(const c10::IValue &value)
{
    if (value.isList())
        return python_values(value.toListRef());
    const c10::TensorImpl *tensor =
        value.isTensor() ? value.toTensor().unsafeGetTensorImpl() : nullptr;
    std::optional<double> number = tensor ? wrapped_number(*tensor) : std::nullopt;
    if (!number)
        return python_value(value);
    return type_of(*tensor) == ScalarType::Double ? PyFloat_FromDouble(*number)
                                                  : PyLong_FromDouble(*number);
}

template <class List> PyObject *python_values(const List &values)
{
    Object list(PyList_New(0));
    for (const c10::IValue &value : values) {
        Object item(list ? python_argument(value) : nullptr);
        if (!item || PyList_Append(list.get(), item.get()) != 0)
            return nullptr;
    }
    return list.release();
}

inline void dump_if_due(const at::RecordFunction &range, const Operator &op)
{
    if (!dump_callable || !op.is_aten)
        return;
    Caller caller;
    if (caller.is(COMPILING) || !shim->dump_is_due(site_in_pass(caller.place(op.name))))
        return;
    std::string overload = range.operator_name().value().overload_name;
    Gil gil;
    if (!gil)
        return;
    Object call(Py_BuildValue("ssN", op.name, overload.c_str(), python_values(range.inputs())));
    if (call)
        call_unseen(dump_callable, call.get());
    else
        absorb_error();
}

} // namespace nantrace
