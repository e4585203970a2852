/* Forwards to the real NVRTC, which needs no GPU, but hands out PTX where a cubin is asked for. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "tests/sim/common/common.h"

/* nvrtc.h is left out, since not every toolkit has it. */
typedef int nvrtcResult;
typedef void *nvrtcProgram;

static void *real_library;

/* A file with our soname that is not a stand-in. */
static bool try_folder(const char *folder, const char *subfolder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", folder, subfolder, SONAME);
    void *library = dlopen(path, RTLD_LAZY);
    if (library && !dlsym(library, "nvrtcIsSimulated"))
        real_library = library;
    return real_library;
}

/* Looks where the loader would have, had it been asked by this object. */
static bool try_search_path(struct link_map *object)
{
    Dl_serinfo size;
    if (dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0)
        return false;
    Dl_serinfo *search = sim_alloc(size.dls_size);
    *search = size;
    dlinfo(object, RTLD_DI_SERINFO, search);
    for (unsigned i = 0; i < search->dls_cnt && !real_library; i++)
        try_folder(search->dls_serpath[i].dls_name, ".");
    free(search);
    return real_library;
}

static void find_real_library(void)
{
    struct link_map *object = NULL;
    dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &object);
    while (object && !try_search_path(object))
        object = object->l_next;
    const char *home = getenv("CUDA_HOME");
    home = home ? home : "/usr/local/cuda";
    if (!real_library && !try_folder(home, "lib64") && !try_folder(home, "lib")) {
        sim_say("cannot find the real " SONAME "; add its folder to LD_LIBRARY_PATH");
        abort();
    }
}

static void *real(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_real_library);
    return dlsym(real_library, name);
}

const bool nvrtcIsSimulated = true;

#define FORWARD_AS(target, type, name, parameters, arguments)                                      \
    type name parameters                                                                           \
    {                                                                                              \
        __typeof__(name) *function = real(#target);                                                \
        return function arguments;                                                                 \
    }
#define FORWARD(name, parameters, arguments)                                                       \
    FORWARD_AS(name, nvrtcResult, name, parameters, arguments)

FORWARD_AS(nvrtcGetPTXSize, nvrtcResult, nvrtcGetCUBINSize, (nvrtcProgram program, size_t *size),
           (program, size))
FORWARD_AS(nvrtcGetPTX, nvrtcResult, nvrtcGetCUBIN, (nvrtcProgram program, char *text),
           (program, text))
FORWARD_AS(nvrtcGetErrorString, const char *, nvrtcGetErrorString, (nvrtcResult result), (result))
FORWARD(nvrtcVersion, (int *major, int *minor), (major, minor))
FORWARD(nvrtcGetNumSupportedArchs, (int *count), (count))
FORWARD(nvrtcGetSupportedArchs, (int *architectures), (architectures))
FORWARD(nvrtcCreateProgram,
        (nvrtcProgram * program, const char *source, const char *name, int header_count,
         const char *const *headers, const char *const *header_names),
        (program, source, name, header_count, headers, header_names))
FORWARD(nvrtcDestroyProgram, (nvrtcProgram * program), (program))
FORWARD(nvrtcGetPTXSize, (nvrtcProgram program, size_t *size), (program, size))
FORWARD(nvrtcGetPTX, (nvrtcProgram program, char *text), (program, text))
FORWARD(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t *size), (program, size))
FORWARD(nvrtcGetProgramLog, (nvrtcProgram program, char *text), (program, text))
FORWARD(nvrtcAddNameExpression, (nvrtcProgram program, const char *name), (program, name))
FORWARD(nvrtcGetLoweredName, (nvrtcProgram program, const char *name, const char **lowered),
        (program, name, lowered))

/* Asks for compute_N in place of sm_N, which saves making a cubin that nobody reads. */
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options)
{
    static const char real_architecture[] = "--gpu-architecture=sm_";
    const size_t prefix = strlen(real_architecture);
    char virtual_architecture[64];
    const char **changed = sim_alloc(count * sizeof *changed);
    for (int i = 0; i < count; i++) {
        changed[i] = options[i];
        if (strncmp(options[i], real_architecture, prefix) == 0) {
            snprintf(virtual_architecture, sizeof virtual_architecture,
                     "--gpu-architecture=compute_%s", options[i] + prefix);
            changed[i] = virtual_architecture;
        }
    }
    __typeof__(nvrtcCompileProgram) *compile = real("nvrtcCompileProgram");
    nvrtcResult result = compile(program, count, changed);
    free(changed);
    return result;
}
