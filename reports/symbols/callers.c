/* Tells the user's own frames from those of CUDA, PyTorch and the system. */
#include "reports/symbols/callers.h"

#include "reports/symbols/names.h"

/* Known by name, since a library may well have debug information and the user's code may lack it.
 */
static const char *const libraries[] = {
    "libcuda.so*",  "libcudart*",   "libcublas*", "libcudnn*", "libcufft*", "libcurand*",
    "libcusolver*", "libcusparse*", "libnccl*",   "libnvrtc*", "libcupti*", "libtorch*",
    "libc10*",      "libnantrace*", "libc.so*",   "libc-*",    "ld-linux*", "libpthread*",
    "libstdc++*",   "libgomp*",     "libffi*",
};

static const char *const pythons[] = {"libpython*", "python", "python[0-9]*", "_ctypes.*"};

/* Code that the toolkit and other headers compile into the user's own objects. */
static const char *const glue_files[] = {
    "*/nantrace.h",      "*/cuda_runtime.h",   "*/cuda_runtime_api.h",
    "*/cublas_api.h",    "*/cublas_v2.h",      "*/cublasLt.h",
    "*/crt/*.h",         "*.cudafe1.stub.c",   "*/include/cccl/*",
    "*/include/cub/*",   "*/include/thrust/*", "*/include/c++/*",
    "*/torch/include/*",
};

static const char *const glue_functions[] = {
    "*__device_stub_*", "__cuda*",        "cudaLaunchKernel*", "nantrace_step",
    "nantrace_loss",    "nantrace_check", "nantrace_tensor",
};

/* Static cudart and cuBLAS. These count only without a line: users have a cudaCheck() too. */
static const char *const static_library_functions[] = {
    "cuda[A-Z]*", "cudart::*", "libcudart_static_*", "cublas[A-Z]*", "thrust::*", "cub::*",
};

static const char *const installed_scripts[] = {
    "*/site-packages/*",        "*/dist-packages/*", "*/lib/python3*/*",
    "*/transformers_modules/*", "<frozen *",
};

bool nt_object_is_python(const nt_object *object)
{
    return !object->is_script && NT_MATCHES(lbasename(object->path), pythons);
}

bool nt_object_is_library(const nt_object *object)
{
    return !object->is_script &&
           (NT_MATCHES(lbasename(object->path), libraries) || nt_object_is_python(object));
}

static bool is_glue(const nt_frame *frame)
{
    return NT_MATCHES(frame->file, glue_files) || NT_MATCHES(frame->function, glue_functions) ||
           (!frame->file && NT_MATCHES(frame->function, static_library_functions));
}

/* nvcc gives each kernel a host function of the same name, placed at the kernel's own line. */
static bool is_host_stub(const nt_frame *frame, const nt_site *site)
{
    return site->source == NT_LAUNCH && frame->function &&
           strcmp(nt_bare_name(frame->function).text, nt_bare_name(site->name).text) == 0;
}

typedef struct {
    nt_callers callers;
    bool met_host_stub;
    bool met_line; /* of the user's */
} search;

static void consider(search *found, const nt_frame *frame, const nt_site *site)
{
    bool host_stub = !found->met_host_stub && !found->met_line && is_host_stub(frame, site);
    found->met_host_stub |= host_stub;
    if (host_stub || is_glue(frame)) {
        /* Nameless frames that the glue called are the inside of a static cudart. */
        if (!found->met_line)
            found->callers.count = 0;
        return;
    }
    if (frame->function && strcmp(frame->function, "_start") == 0)
        return;
    found->met_line |= frame->file != NULL;
    if (found->callers.count < NT_MOST_CALLERS)
        found->callers.frames[found->callers.count++] = frame;
}

static bool is_installed(const nt_object *object)
{
    return nt_object_is_library(object) ||
           (object->is_script && NT_MATCHES(object->path, installed_scripts));
}

static nt_callers callers_outside(const nt_site *site, bool (*is_left_out)(const nt_object *))
{
    search found = {0};
    for (size_t i = 0; i < site->stack.count; i++) {
        if (is_left_out(site->stack.items[i].object))
            continue;
        const nt_frames *frames = nt_frames_at(site->stack.items[i]);
        for (size_t j = 0; j < frames->count; j++)
            consider(&found, &frames->items[j], site);
    }
    return found.callers;
}

nt_callers nt_site_callers(const nt_site *site)
{
    return callers_outside(site, nt_object_is_library);
}

nt_callers nt_site_own_callers(const nt_site *site)
{
    return callers_outside(site, is_installed);
}

const nt_frame *nt_site_source(const nt_site *site)
{
    nt_callers callers = nt_site_callers(site);
    return callers.count ? callers.frames[0] : NULL;
}

/* PyTorch's outermost dispatch names the operator that the program called. */
const nt_frame *nt_site_library_frame(const nt_site *site)
{
    for (size_t i = site->stack.count; i-- > 0;) {
        if (!nt_starts_with(lbasename(site->stack.items[i].object->path), "libtorch_c"))
            continue;
        const nt_frames *frames = nt_frames_at(site->stack.items[i]);
        const nt_frame *frame = &frames->items[frames->count - 1];
        if (frame->function && nt_starts_with(frame->function, "at::"))
            return frame;
    }
    return site->stack.count ? &nt_frames_at(site->stack.items[0])->items[0] : NULL;
}
