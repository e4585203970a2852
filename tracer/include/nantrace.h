/* Tells nantrace what a C, C++ or CUDA program's tensors and steps are.
 *
 * Copy this header into your project; there is no library to link (before glibc 2.34, add -ldl).
 * Outside `nantrace run` every function does nothing. None of them waits for the GPU. */
#ifndef NANTRACE_H
#define NANTRACE_H

#include <dlfcn.h>
#include <stdint.h>

typedef enum {
    NANTRACE_FP16 = 1,
    NANTRACE_BF16 = 2,
    NANTRACE_FP32 = 3,
    NANTRACE_FP64 = 4,
    NANTRACE_FP8_E4M3 = 5,
    NANTRACE_FP8_E5M2 = 6,
    NANTRACE_INTEGER = 7 /* of any width; its sizes count bytes, and it is never scanned */
} nantrace_format;

/* A non-finite value in a loss, a parameter, optimizer state or a module buffer is a fault. */
typedef enum {
    NANTRACE_NO_ROLE = 0,
    NANTRACE_LOSS = 1,
    NANTRACE_PARAMETER = 2,
    NANTRACE_GRADIENT = 3,
    NANTRACE_OPTIMIZER_STATE = 4,
    NANTRACE_MODULE_BUFFER = 5
} nantrace_role;

/* Given in place of a stream, says that the data is in ordinary host memory. */
#define NANTRACE_HOST ((void *)(intptr_t)-1)

/* What the tracer exports. Later versions add to its end. */
typedef struct {
    void (*tensor)(const char *, const void *, nantrace_format, nantrace_role, int,
                   const int64_t *);
    void (*forget)(const void *);
    void (*step)(int64_t);
    void (*check)(const char *, const void *, nantrace_format, nantrace_role, int64_t, void *);
    void (*pause)(int);
} nantrace_api;

static inline const nantrace_api *nantrace_find_api(void)
{
    static const nantrace_api absent = {0, 0, 0, 0, 0};
    static const nantrace_api *cached;
    const nantrace_api *api = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (!api) {
        api = (const nantrace_api *)dlsym(0 /* RTLD_DEFAULT */, "nantrace_api_v1");
        if (!api) {
            dlerror(); /* the failed lookup is none of the program's business */
            api = &absent;
        }
        __atomic_store_n(&cached, api, __ATOMIC_RELAXED);
    }
    return api == &absent ? 0 : api;
}

/* Declares and names a dense, row-major tensor in device memory. It holds until the memory is
 * freed, forgotten or declared again. The name is copied. */
static inline void nantrace_tensor(const char *name, const void *data, nantrace_format format,
                                   nantrace_role role, int rank, const int64_t *sizes)
{
    const nantrace_api *api = nantrace_find_api();
    if (api)
        api->tensor(name, data, format, role, rank, sizes);
}

/* Withdraws the declaration of the tensor at `data`, before its memory is put to another use. */
static inline void nantrace_forget(const void *data)
{
    const nantrace_api *api = nantrace_find_api();
    if (api)
        api->forget(data);
}

/* Begins a step. Reports count steps from 0, and show `number`, the program's own, beside that. */
static inline void nantrace_step(int64_t number)
{
    const nantrace_api *api = nantrace_find_api();
    if (api)
        api->step(number);
}

/* Marks `count` elements as this step's loss, complete once the work now in `stream` is done.
 * What follows in the step is the backward pass. Stream 0 is the legacy default stream. */
static inline void nantrace_loss(const void *data, nantrace_format format, int64_t count,
                                 void *stream)
{
    const nantrace_api *api = nantrace_find_api();
    if (api)
        api->check("loss", data, format, NANTRACE_LOSS, count, stream);
}

/* Asserts that `count` elements are finite once the work now in `stream` is done. If they are
 * not, the report traces them to their origin; the program goes on. */
static inline void nantrace_check(const char *name, const void *data, nantrace_format format,
                                  int64_t count, void *stream)
{
    const nantrace_api *api = nantrace_find_api();
    if (api)
        api->check(name, data, format, NANTRACE_NO_ROLE, count, stream);
}

/* Stops checking, on all threads, or with 0 starts again. Steps are still counted. */
static inline void nantrace_pause(int paused)
{
    const nantrace_api *api = nantrace_find_api();
    if (api)
        api->pause(paused);
}

#endif
