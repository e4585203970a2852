#include "tracer/pytorch/cpython.h"

#include <dlfcn.h>

#include "tracer/base/array.h"
#include "tracer/base/loader.h"

nt_cpython nt_python;

#define SYMBOL(name)                                                                               \
    {                                                                                              \
#name, (void **)&nt_python.name                                                            \
    }

static const struct {
    const char *name;
    void **address;
} symbols[] = {
    SYMBOL(PySys_AddAuditHook),
    SYMBOL(PySys_GetObject),
    SYMBOL(PyRun_StringFlags),
    SYMBOL(PyObject_CallMethod),
    SYMBOL(PyModule_New),
    SYMBOL(PyModule_AddFunctions),
    SYMBOL(PyDict_GetItemString),
    SYMBOL(PyTuple_GetItem),
    SYMBOL(PyUnicode_CompareWithASCIIString),
    SYMBOL(PyObject_IsInstance),
    SYMBOL(PyArg_ParseTuple),
    SYMBOL(Py_BuildValue),
    SYMBOL(Py_DecRef),
    SYMBOL(PyErr_ExceptionMatches),
    SYMBOL(PyErr_Clear),
    SYMBOL(PyMem_GetAllocator),
    SYMBOL(PyMem_SetAllocator),
    SYMBOL(PyUnicode_Type),
    SYMBOL(PyExc_Exception),
};

bool nt_python_find(void)
{
    for (size_t i = 0; i < NT_COUNT(symbols); i++) {
        *symbols[i].address = nt_loader_symbol(RTLD_DEFAULT, symbols[i].name);
        if (!*symbols[i].address)
            return false;
    }
    return true;
}
