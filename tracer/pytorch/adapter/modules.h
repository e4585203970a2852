/* Which module an op runs in, told from the frames: hooks would change what PyTorch does. */
#pragma once

#include <c10/util/flat_hash_map.h>

#include "tracer/pytorch/adapter/frames.h"

namespace nantrace
{

inline PyTypeObject *module_type;
inline PyObject *call_impl_code; /* of Module._call_impl */
inline PyObject *forward_name;   /* interned, as the names of code objects are */

struct KnownModule {
    const char *path;
    PyObject *watcher; /* a weak reference that takes the entry away */
};

inline auto &known_modules = immortal<ska::flat_hash_map<const void *, KnownModule>>();

inline uint64_t modules_learnt; /* goes up whenever paths may have changed; needs the GIL */

/* The module that this frame is a call of, by `module(x)` or `module.forward(x)`; or null. */
inline PyObject *module_called_by(const Frame &frame)
{
    if (reinterpret_cast<PyObject *>(frame.code) != call_impl_code &&
        frame.code->co_name != forward_name)
        return nullptr;
    PyObject *self = self_of(frame);
    return self && PyObject_TypeCheck(self, module_type) ? self : nullptr;
}

struct ModuleCalls {
    PyObject *innermost = nullptr, *root = nullptr;
    size_t root_frame = 0;

    explicit ModuleCalls(const Frames &frames)
    {
        for (size_t i = 0; i < frames.size(); i++) {
            if (PyObject *module = module_called_by(frames[i])) {
                innermost = innermost ? innermost : module;
                root = module;
                root_frame = i;
            }
        }
    }
};

/* Whether a model is being built: its ops may then need gradients, and still be no step. Other
 * constructors count only nearby, since a whole program may run inside one, as a fork does. */
inline bool is_constructing(const Frames &frames)
{
    constexpr size_t NEARBY = 3;
    Gil gil;
    for (size_t i = 0; gil && i < frames.size(); i++) {
        if (PyUnicode_CompareWithASCIIString(frames[i].code->co_name, "__init__") != 0)
            continue;
        PyObject *self = self_of(frames[i]);
        if (i < NEARBY || (self && PyObject_TypeCheck(self, module_type)))
            return true;
    }
    return false;
}

inline PyObject *forget_module(PyObject *address, PyObject *watcher)
{
    {
        TablesLock lock;
        known_modules.erase(PyLong_AsVoidPtr(address));
    }
    Py_DECREF(watcher);
    Py_RETURN_NONE;
}

/* Needs the GIL. */
inline void remember_module(PyObject *module, const char *path)
{
    static PyMethodDef forget = {"forget_module", forget_module, METH_O, nullptr};
    {
        TablesLock lock;
        if (auto found = known_modules.find(module); found != known_modules.end()) {
            found->second.path = path;
            return;
        }
    }
    Object address(PyLong_FromVoidPtr(module));
    Object callback(address ? PyCFunction_New(&forget, address.get()) : nullptr);
    PyObject *watcher = callback ? PyWeakref_NewRef(module, callback.get()) : nullptr;
    if (!watcher)
        return absorb_error();
    TablesLock lock;
    known_modules[module] = {path, watcher};
}

inline const char *known_path(const ModuleCalls &calls)
{
    TablesLock lock;
    auto found = known_modules.find(calls.innermost);
    bool known = found != known_modules.end() && known_modules.count(calls.root);
    return known ? found->second.path : nullptr;
}

/* Null outside any module. */
inline const char *module_path(const ModuleCalls &calls, const Frames &frames)
{
    if (!calls.innermost)
        return nullptr;
    if (const char *path = known_path(calls))
        return path;
    if (Gil gil; gil) {
        modules_learnt++;
        each_row(ask_names("module_paths", selves_of(frames).get()),
                 [](PyObject **row) { remember_module(row[0], text_of(row[1])); });
    }
    const char *path = known_path(calls);
    return path ? path : "";
}

} // namespace nantrace
