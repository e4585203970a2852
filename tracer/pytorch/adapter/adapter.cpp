/* The PyTorch adapter: a Python extension module that tells the shim of every op.
 * It is compiled against the user's PyTorch on first use, so it is one unit, with few includes. */
#include <Python.h>

#include <pthread.h>

#include "tracer/include/nantrace.h"
#include "tracer/pytorch/adapter/observer.h"
#include "tracer/pytorch/adapter/python_ops.h"
#include "tracer/pytorch/adapter/self_test.h"

namespace nantrace
{
namespace
{

const nantrace_api *api;

/* The child has a trace of its own, and no other thread to release a lock. */
void after_fork_in_child()
{
    tables_mutex.unlock();
    python_visitors = 0;
    storages = new Storages;
    steps = new Steps;
}

PyObject *on_exit(PyObject *, PyObject *)
{
    close_python();
    Py_RETURN_NONE;
}

bool register_on_exit()
{
    static PyMethodDef method = {"on_exit", on_exit, METH_NOARGS, nullptr};
    Object atexit(PyImport_ImportModule("atexit"));
    return atexit && Object(PyObject_CallMethod(atexit.get(), "register", "N",
                                                PyCFunction_New(&method, nullptr)));
}

/* Gives a reference that is kept for ever; or null, if this or an earlier call failed. */
PyObject *from_names(const char *attribute)
{
    return PyErr_Occurred() ? nullptr : PyObject_GetAttrString(names_module, attribute);
}

PyObject *attach(PyObject *, PyObject *arguments)
{
    if (names_module)
        return PyErr_Format(PyExc_RuntimeError, "the adapter is attached already");
    if (!PyArg_ParseTuple(arguments, "OO", &names_module, &trainer_step_callable))
        return nullptr;
    Py_INCREF(names_module);
    Py_INCREF(trainer_step_callable);
    forward_name = PyUnicode_InternFromString("forward");
    tensor_type = reinterpret_cast<PyTypeObject *>(from_names("Tensor"));
    module_type = reinterpret_cast<PyTypeObject *>(from_names("Module"));
    call_impl_code = from_names("CALL_IMPL_CODE");
    set_eval_frame = from_names("set_eval_frame");
    const char *folder = text_of(from_names("TORCH_FOLDER"));
    if (!folder || !register_on_exit())
        return nullptr;
    torch_folder = folder;

    pthread_atfork([] { tables_mutex.lock(); }, [] { tables_mutex.unlock(); }, after_fork_in_child);
    start_observing();
    Py_RETURN_NONE;
}

/* Between traced blocks, ops cost what they would untraced. Each block counts steps anew. */
PyObject *trace_block(PyObject *, PyObject *begins)
{
    if (PyObject_IsTrue(begins) > 0) {
        steps = new Steps;
        std::for_each(observers.begin(), observers.end(), at::reenableCallback);
    } else {
        std::for_each(observers.begin(), observers.end(), at::disableCallback);
    }
    Py_RETURN_NONE;
}

PyObject *dump_with(PyObject *, PyObject *callable)
{
    dump_callable = Py_NewRef(callable);
    Py_RETURN_NONE;
}

PyObject *self_test(PyObject *, PyObject *)
{
    return passes_self_test() ? Py_NewRef(Py_True) : nullptr;
}

PyObject *mark_step(PyObject *, PyObject *arguments)
{
    long long number;
    if (!PyArg_ParseTuple(arguments, "L", &number))
        return nullptr;
    steps->on_marked_step();
    api->step(number);
    Py_RETURN_NONE;
}

/* Runs `action` on a Python tensor. A wrong argument is the program's error; nothing else is. */
template <class Action> PyObject *with_tensor(PyObject *object, Action action)
{
    const c10::TensorImpl *tensor = tensor_of(object);
    if (!tensor)
        return nullptr;
    guarded([&] { action(*tensor); });
    Py_RETURN_NONE;
}

PyObject *assert_finite(const char *op, PyObject *object, const char *name, nt_role role)
{
    return with_tensor(object, [&](const c10::TensorImpl &tensor) {
        Caller caller(1); /* without the frame of the `nantrace` module */
        if (!caller.is(COMPILING))
            record_assertion(tensor, name, role, site_of(caller.place(op)), steps->phase());
    });
}

PyObject *mark_loss(PyObject *, PyObject *tensor)
{
    return assert_finite("nantrace.loss", tensor, "loss", NT_ROLE_LOSS);
}

PyObject *check(PyObject *, PyObject *arguments)
{
    PyObject *tensor, *name;
    if (!PyArg_ParseTuple(arguments, "OU", &tensor, &name))
        return nullptr;
    return assert_finite("nantrace.check", tensor, text_of(name), NT_NO_ROLE);
}

PyObject *name(PyObject *, PyObject *arguments)
{
    PyObject *object, *given;
    const char *role_name;
    if (!PyArg_ParseTuple(arguments, "OUz", &object, &given, &role_name))
        return nullptr;
    std::optional<nt_role> role = role_named(role_name ? role_name : "");
    if (!role)
        return PyErr_Format(PyExc_ValueError,
                            "'%s' is no role; use loss, parameter, gradient, optimizer-state or "
                            "module-buffer",
                            role_name);
    return with_tensor(
        object, [&](const c10::TensorImpl &tensor) { declare(tensor, text_of(given), *role); });
}

PyObject *pause(PyObject *, PyObject *paused)
{
    shim->pause(PyObject_IsTrue(paused) > 0);
    Py_RETURN_NONE;
}

PyObject *warn(PyObject *, PyObject *arguments)
{
    PyObject *text;
    if (!PyArg_ParseTuple(arguments, "U", &text))
        return nullptr;
    shim->warn(text_of(text));
    Py_RETURN_NONE;
}

PyMethodDef methods[] = {
    {"attach", attach, METH_VARARGS, "attach(names, trainer_step): reports every op from now on."},
    {"self_test", self_test, METH_NOARGS, "Returns True if a known op is read rightly, or raises."},
    {"mark_step", mark_step, METH_VARARGS, "mark_step(number)"},
    {"mark_loss", mark_loss, METH_O, "mark_loss(tensor)"},
    {"name", name, METH_VARARGS, "name(tensor, name, role or None)"},
    {"check", check, METH_VARARGS, "check(tensor, name)"},
    {"trace_block", trace_block, METH_O, "trace_block(begins)"},
    {"dump_with", dump_with, METH_O, "dump_with(offer)"},
    {"pause", pause, METH_O, "pause(paused)"},
    {"new_kernel", new_kernel, METH_VARARGS, "new_kernel(name, fused or None, frames)"},
    {"as_op", as_op, METH_VARARGS, "as_op(method, describe): a method whose calls are ops."},
    {"call_failed", call_failed, METH_VARARGS, "call_failed(name, arguments, frames)"},
    {"warn", warn, METH_VARARGS, "warn(message)"},
    {},
};

PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_nantrace_adapter", nullptr, -1, methods, {}, {}, {}, {},
};

} // namespace
} // namespace nantrace

PyMODINIT_FUNC PyInit__nantrace_adapter()
{
    /* By its name, since `nantrace.trace()` keeps its symbols out of the global scope. */
    void *library = dlopen("libnantrace.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return PyErr_Format(PyExc_ImportError, "the adapter works only under `nantrace run`");
    nantrace::shim = static_cast<const nt_bridge *>(dlsym(library, NT_BRIDGE_SYMBOL));
    nantrace::api = static_cast<const nantrace_api *>(dlsym(library, "nantrace_api_v1"));
    return PyModule_Create(&nantrace::definition);
}
