/* The little of CPython's API that the shim uses. The shim serves every version of Python and
 * programs that have none, so it finds these by name, and all are the same from 3.8 on. */
#ifndef NT_CPYTHON_H
#define NT_CPYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct py_object py_object;

typedef int py_audit_hook(const char *event, py_object *arguments, void *data);

typedef struct {
    const char *name;
    py_object *(*call)(py_object *module, py_object *arguments);
    int flags;
    const char *doc;
} py_method;

typedef struct {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
} py_allocator;

enum {
    PY_METH_VARARGS = 1,
    PY_FILE_INPUT = 257,
    PY_RAW_DOMAIN = 0,
};

typedef struct {
    int (*PySys_AddAuditHook)(py_audit_hook *hook, void *data);
    py_object *(*PySys_GetObject)(const char *name);
    py_object *(*PyRun_StringFlags)(const char *source, int start, py_object *globals,
                                    py_object *locals, void *flags);
    py_object *(*PyObject_CallMethod)(py_object *object, const char *name, const char *format, ...);
    py_object *(*PyModule_New)(const char *name);
    int (*PyModule_AddFunctions)(py_object *module, py_method *methods);
    py_object *(*PyDict_GetItemString)(py_object *dict, const char *key);
    py_object *(*PyTuple_GetItem)(py_object *tuple, ssize_t position);
    int (*PyUnicode_CompareWithASCIIString)(py_object *text, const char *other);
    int (*PyObject_IsInstance)(py_object *object, py_object *type);
    int (*PyArg_ParseTuple)(py_object *arguments, const char *format, ...);
    py_object *(*Py_BuildValue)(const char *format, ...);
    void (*Py_DecRef)(py_object *object);
    int (*PyErr_ExceptionMatches)(py_object *type);
    void (*PyErr_Clear)(void);
    void (*PyMem_GetAllocator)(int domain, py_allocator *allocator);
    void (*PyMem_SetAllocator)(int domain, py_allocator *allocator);
    py_object *PyUnicode_Type;
    py_object **PyExc_Exception;
} nt_cpython;

extern nt_cpython nt_python;

/* Fills `nt_python`. False, after one lookup, if this program is not Python. */
bool nt_python_find(void);

#endif
