/* Calls Python from inside an op, without the program noticing. */
#pragma once

#include <Python.h>

#include <ATen/PythonTorchFunctionTLS.h>
#include <c10/core/TensorImpl.h>

#include <memory>
#include <thread>

#include "tracer/pytorch/adapter/shim.h"

namespace nantrace
{

struct Decref {
    void operator()(PyObject *object) const
    {
        Py_DECREF(object);
    }
};
using Object = std::unique_ptr<PyObject, Decref>;

/* What `attach` was given. */
inline PyObject *names_module, *trainer_step_callable, *set_eval_frame;
inline PyTypeObject *tensor_type;

/* Set while this thread's ops are the adapter's own doing. */
inline thread_local bool muted;

inline std::atomic<bool> python_is_closing;
inline std::atomic<int> python_visitors;

/* A thread that waits for the GIL while Python finalises is killed in a way that PyTorch turns
 * into an abort. So this runs first, from `atexit`, and lets those that wait have their turn. */
inline void close_python()
{
    python_is_closing = true;
    PyThreadState *state = PyEval_SaveThread();
    while (python_visitors > 0)
        std::this_thread::yield();
    PyEval_RestoreThread(state);
}

/* Holds the GIL, if it converts to true. Threads that run no Python never ask for it. */
class Gil
{
  public:
    Gil()
    {
        python_visitors++;
        held = !python_is_closing && PyGILState_GetThisThreadState();
        if (!held)
            return;
        state = PyGILState_Ensure();
        PyErr_Fetch(&error_type, &error, &traceback);
    }

    ~Gil()
    {
        if (held) {
            PyErr_Restore(error_type, error, traceback);
            PyGILState_Release(state);
        }
        python_visitors--;
    }

    Gil(const Gil &) = delete;

    explicit operator bool() const
    {
        return held;
    }

  private:
    bool held;
    PyGILState_STATE state{};
    PyObject *error_type{}, *error{}, *traceback{};
};

/* Takes a mutex whose holder may be waiting for the GIL. */
inline std::unique_lock<std::mutex> lock_without_gil(std::mutex &mutex)
{
    std::unique_lock lock(mutex, std::try_to_lock);
    if (lock)
        return lock;
    python_visitors++;
    PyThreadState *state = !python_is_closing && PyGILState_Check() ? PyEval_SaveThread() : nullptr;
    lock.lock();
    if (state)
        PyEval_RestoreThread(state);
    python_visitors--;
    return lock;
}

/* Interns a str; gives null for anything else. */
inline const char *text_of(PyObject *object)
{
    if (!object || !PyUnicode_Check(object))
        return nullptr;
    Object bytes(PyUnicode_AsEncodedString(object, "utf-8", "backslashreplace"));
    return bytes ? shim->name(PyBytes_AS_STRING(bytes.get())) : nullptr;
}

/* Keeps tensor subclasses and function modes from seeing what the adapter reads. */
class WithoutTorchFunction
{
    using Setting = at::impl::PythonTorchFunctionTLS;
    at::impl::TorchFunctionDisabledState before = Setting::get_disabled_state();

  public:
    WithoutTorchFunction()
    {
        Setting::set_disabled_state(at::impl::ALL_DISABLED);
    }

    ~WithoutTorchFunction()
    {
        Setting::set_disabled_state(before);
    }
};

/* Null, with an error set, if it is no tensor. The layout of a tensor's Python object differs
 * between releases, and the header that gives it would double the time to compile. */
inline const c10::TensorImpl *tensor_of(PyObject *object)
{
    static PyObject *attribute = PyUnicode_InternFromString("_cdata");
    WithoutTorchFunction plain;
    if (!tensor_type || !PyObject_TypeCheck(object, tensor_type)) {
        PyErr_Format(PyExc_TypeError, "nantrace needs a tensor, not %s", Py_TYPE(object)->tp_name);
        return nullptr;
    }
    Object address(PyObject_GetAttr(object, attribute));
    return address ? static_cast<c10::TensorImpl *>(PyLong_AsVoidPtr(address.get())) : nullptr;
}

inline int raise_later(void *exception)
{
    Object error(static_cast<PyObject *>(exception));
    PyErr_SetObject(reinterpret_cast<PyObject *>(Py_TYPE(error.get())), error.get());
    return -1;
}

/* Clears the error. Ctrl-C, or a signal handler's exit, belongs to the program and is passed on. */
inline void absorb_error()
{
    bool is_ours = PyErr_ExceptionMatches(PyExc_Exception);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    Object owned_type(type), error(value), owned_traceback(traceback);
    if (!error)
        return;
    if (is_ours) {
        const char *text = text_of(Object(PyObject_Repr(error.get())).get());
        report_trouble(text ? text : "Python raised an exception");
    } else {
        Py_AddPendingCall(raise_later, error.release());
    }
    PyErr_Clear();
}

/* Needs the GIL. Gives null on failure. The call's ops are not recorded, and Dynamo, which would
 * otherwise compile it, is turned off for it. */
inline Object call_unseen(PyObject *callable, PyObject *argument = nullptr)
{
    Object dynamo(callable ? PyObject_CallOneArg(set_eval_frame, Py_None) : nullptr);
    if (!dynamo) {
        absorb_error();
        return nullptr;
    }
    WithoutTorchFunction plain;
    bool was_muted = std::exchange(muted, true);
    Object result(PyObject_CallFunctionObjArgs(callable, argument, nullptr));
    if (!result)
        absorb_error();
    muted = was_muted;
    if (!Object(PyObject_CallOneArg(set_eval_frame, dynamo.get())))
        absorb_error();
    return result;
}

/* Calls a function of names.py. */
inline Object ask_names(const char *function, PyObject *argument = nullptr)
{
    return call_unseen(Object(PyObject_GetAttrString(names_module, function)).get(), argument);
}

/* Visits the items of each tuple in a list that names.py returned. */
template <class Visit> void each_row(const Object &list, Visit visit)
{
    for (Py_ssize_t i = 0; list && i < PyList_GET_SIZE(list.get()); i++)
        visit(&PyTuple_GET_ITEM(PyList_GET_ITEM(list.get(), i), 0));
}

} // namespace nantrace
