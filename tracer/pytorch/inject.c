/* Gets into a Python program through an audit hook, which no option of Python's turns off.
 * No Python code of ours runs until the program imports PyTorch or the `nantrace` module. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/array.h"
#include "tracer/core/tracer.h"
#include "tracer/include/nantrace.h"
#include "tracer/pytorch/bridge.h"
#include "tracer/pytorch/cpython.h"

#define BOOTSTRAP "nantrace_torch.bootstrap"

extern const nt_bridge nantrace_bridge;
extern const nantrace_api nantrace_api_v1;

static char shim_path[PATH_MAX];

/* Imports the bootstrap from beside the shim, with no change to sys.path and no __pycache__. */
static const char load_bootstrap[] =
    "import importlib.util, os, sys\n"
    "home = os.path.join(os.path.dirname(os.fsdecode(shim_path)), 'nantrace', 'python')\n"
    "file = os.path.join(home, 'nantrace_torch', '__init__.py')\n"
    "spec = importlib.util.spec_from_file_location('nantrace_torch', file)\n"
    "sys.modules['_nantrace_shim'] = shim\n"
    "sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)\n"
    "saved, sys.dont_write_bytecode = sys.dont_write_bytecode, True\n"
    "try:\n"
    "    spec.loader.exec_module(package)\n"
    "    importlib.import_module('" BOOTSTRAP "')\n"
    "finally:\n"
    "    sys.dont_write_bytecode = saved\n";

static py_object *none(void)
{
    return nt_python.Py_BuildValue("");
}

static py_object *pass_text(py_object *arguments, void (*receiver)(const char *))
{
    const char *text = NULL;
    if (!nt_python.PyArg_ParseTuple(arguments, "y", &text))
        return NULL;
    receiver(text);
    return none();
}

static py_object *shim_warn(py_object *module, py_object *arguments)
{
    (void)module;
    return pass_text(arguments, nantrace_bridge.warn);
}

static py_object *shim_died(py_object *module, py_object *arguments)
{
    (void)module;
    return pass_text(arguments, nantrace_bridge.died);
}

static py_object *shim_mark_step(py_object *module, py_object *arguments)
{
    (void)module;
    long long number = 0;
    if (!nt_python.PyArg_ParseTuple(arguments, "L", &number))
        return NULL;
    nantrace_api_v1.step(number);
    return none();
}

static py_object *shim_pause(py_object *module, py_object *arguments)
{
    (void)module;
    int paused = 0;
    if (!nt_python.PyArg_ParseTuple(arguments, "p", &paused))
        return NULL;
    nantrace_bridge.pause(paused);
    return none();
}

static py_object *shim_trace_block(py_object *module, py_object *arguments)
{
    (void)module;
    int begins = 0;
    if (!nt_python.PyArg_ParseTuple(arguments, "p", &begins))
        return NULL;
    (begins ? nt_tracer_begin_block : nt_tracer_end_block)();
    return none();
}

/* `_nantrace_shim`: what Python can ask of the shim even when there is no adapter. */
static py_object *new_shim_module(void)
{
    static py_method methods[] = {
        {"warn", shim_warn, PY_METH_VARARGS, NULL},
        {"died", shim_died, PY_METH_VARARGS, NULL},
        {"mark_step", shim_mark_step, PY_METH_VARARGS, NULL},
        {"pause", shim_pause, PY_METH_VARARGS, NULL},
        {"trace_block", shim_trace_block, PY_METH_VARARGS, NULL},
        {0},
    };
    py_object *module = nt_python.PyModule_New("_nantrace_shim");
    if (module && nt_python.PyModule_AddFunctions(module, methods) < 0) {
        nt_python.Py_DecRef(module);
        return NULL;
    }
    return module;
}

static py_object *loaded_bootstrap(void)
{
    py_object *modules = nt_python.PySys_GetObject("modules");
    return modules ? nt_python.PyDict_GetItemString(modules, BOOTSTRAP) : NULL;
}

/* Drops the result of a call. The program sees no failure of ours, but does see a Ctrl-C. */
static int finish(py_object *result)
{
    if (result) {
        nt_python.Py_DecRef(result);
        return 0;
    }
    if (!nt_python.PyErr_ExceptionMatches(*nt_python.PyExc_Exception))
        return -1;
    nt_python.PyErr_Clear();
    return 0;
}

static int import_bootstrap(void)
{
    py_object *globals =
        nt_python.Py_BuildValue("{sysN}", "shim_path", shim_path, "shim", new_shim_module());
    if (!globals)
        return finish(NULL);
    int status =
        finish(nt_python.PyRun_StringFlags(load_bootstrap, PY_FILE_INPUT, globals, globals, NULL));
    nt_python.Py_DecRef(globals);
    if (status == 0 && !loaded_bootstrap())
        nantrace_bridge.warn("PyTorch's ops are not checked, only CUDA calls: cannot load the "
                             "folder nantrace/python beside libnantrace.so; install it again");
    return status;
}

static int tell_bootstrap(const char *function, py_object *arguments)
{
    py_object *bootstrap = loaded_bootstrap();
    if (!bootstrap)
        return 0;
    return finish(nt_python.PyObject_CallMethod(bootstrap, function, "(O)", arguments));
}

/* Any code may raise an event, with any arguments. */
static bool argument_is(py_object *arguments, ssize_t position, const char *text)
{
    py_object *argument = nt_python.PyTuple_GetItem(arguments, position);
    int is_text = argument ? nt_python.PyObject_IsInstance(argument, nt_python.PyUnicode_Type) : -1;
    if (is_text < 0)
        nt_python.PyErr_Clear();
    return is_text > 0 && nt_python.PyUnicode_CompareWithASCIIString(argument, text) == 0;
}

static int on_import(py_object *arguments)
{
    /* importlib.import_module("torch") raises no event, but torch's own imports do. */
    const char *function = argument_is(arguments, 0, "torch._C")   ? "on_torch_import"
                           : argument_is(arguments, 0, "nantrace") ? "on_nantrace_import"
                                                                   : NULL;
    if (!function)
        return 0;
    if (!loaded_bootstrap() && import_bootstrap() < 0)
        return -1;
    return tell_bootstrap(function, arguments);
}

/* Raised by `nantrace.trace()`, which has just loaded the shim into a running Python. */
static int on_attach(py_object *arguments)
{
    (void)arguments;
    return loaded_bootstrap() ? 0 : import_bootstrap();
}

static int on_uncaught(py_object *arguments)
{
    return tell_bootstrap("on_uncaught", arguments);
}

static int on_attribute(py_object *arguments)
{
    static NT_THREAD_LOCAL bool busy; /* the bootstrap reads tracebacks too */
    if (busy || !argument_is(arguments, 1, "tb_frame"))
        return 0;
    busy = true;
    int status = tell_bootstrap("on_traceback_read", arguments);
    busy = false;
    return status;
}

static py_allocator raw_allocator;

static void skip_one_free(void *context, void *block)
{
    (void)context;
    (void)block;
    nt_python.PyMem_SetAllocator(PY_RAW_DOMAIN, &raw_allocator);
}

/* Python is about to free our hook's entry, which it allocated before it chose its allocator.
 * The checking one of `-X dev` and PYTHONMALLOC=debug, which has a context, would abort. */
static int on_hooks_cleared(py_object *arguments)
{
    (void)arguments;
    nt_python.PyMem_GetAllocator(PY_RAW_DOMAIN, &raw_allocator);
    if (raw_allocator.context) {
        py_allocator skipping = raw_allocator;
        skipping.free = skip_one_free;
        nt_python.PyMem_SetAllocator(PY_RAW_DOMAIN, &skipping);
    }
    return 0;
}

static int on_event(const char *event, py_object *arguments, void *data)
{
    static const struct {
        const char *event;
        int (*handle)(py_object *arguments);
    } handlers[] = {
        {"import", on_import},
        {"nantrace.attach", on_attach},
        {"sys.excepthook", on_uncaught},
        {"object.__getattr__", on_attribute},
        {"cpython._PySys_ClearAuditHooks", on_hooks_cleared},
    };
    (void)data;
    for (size_t i = 0; i < NT_COUNT(handlers); i++) {
        if (event[0] == handlers[i].event[0] && strcmp(event, handlers[i].event) == 0)
            return handlers[i].handle(arguments);
    }
    return 0;
}

static bool is_wanted(void)
{
    const char *setting = getenv("NANTRACE_PYTORCH");
    return !setting || strcmp(setting, "0") != 0;
}

/* Now, since the shim may be named by a relative path or a link, and the program may chdir. */
static bool find_shim(void)
{
    Dl_info shim;
    return dladdr(shim_path, &shim) && realpath(shim.dli_fname, shim_path);
}

__attribute__((constructor)) static void inject(void)
{
    int saved_errno = errno;
    if (is_wanted() && nt_python_find() && find_shim())
        nt_python.PySys_AddAuditHook(on_event, NULL);
    errno = saved_errno;
}
