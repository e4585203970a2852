#include "tracer/sources/cupti.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/loader.h"
#include "tracer/core/names.h"
#include "tracer/hooks/call.h"
#include "tracer/sources/cupti_abi.h"

#define OWN_KERNELS "nantrace_"

static atomic_bool was_tried;
static void *_Atomic subscriber;
static nt_cupti_unsubscribe *unsubscribe;
static _Atomic uint64_t launches, missed;

static void record_missed(const char *name, bool is_graph, const void *caller)
{
    nt_op *owner = nt_calls_belong_to(NULL);
    nt_calls_belong_to(owner);
    nt_source source = is_graph ? NT_SOURCE_GRAPH : NT_SOURCE_LAUNCH;
    nt_call call = {0};
    if (owner) {
        nt_op_add_inner(owner, name);
    } else if (nt_inspection_open(&call.inspection, source, name, caller, NULL)) {
        nt_call_give_up(&call, "it passed no hook, and only CUPTI saw it");
        nt_inspection_close(&call.inspection, true);
    }
}

static void on_launch(void *context, int domain, uint32_t id, const nt_cupti_call *call)
{
    (void)context;
    (void)id;
    if (domain != NT_CUPTI_DRIVER_DOMAIN || call->callbackSite != NT_CUPTI_API_ENTER ||
        !nt_tracer_is_running() || nt_tracer_is_paused())
        return;
    bool is_graph = strstr(call->functionName, "Graph") != NULL;
    const char *name = !is_graph && call->symbolName ? call->symbolName : call->functionName;
    if (strncmp(name, OWN_KERNELS, strlen(OWN_KERNELS)) == 0)
        return;
    launches++;
    if (nt_call_is_open())
        return;
    missed++;
    int saved_errno = errno;
    record_missed(nt_name(name), is_graph, __builtin_return_address(0));
    errno = saved_errno;
}

/* A second copy of CUPTI cannot work beside the program's own, so that comes first; and then the
 * one that goes with the program's runtime. */
static void *load_library(void)
{
    const char *chosen = getenv("NANTRACE_CUPTI_LIBRARY");
    if (chosen && chosen[0])
        return nt_loader_private(chosen);
    bool is_12 = nt_loader_loaded("libcudart.so.12") != NULL;
    const char *const sonames[] = {is_12 ? "libcupti.so.12" : "libcupti.so.13",
                                   is_12 ? "libcupti.so.13" : "libcupti.so.12"};
    void *library = NULL;
    for (size_t i = 0; !library && i < NT_COUNT(sonames); i++)
        library = nt_loader_loaded(sonames[i]);
    for (size_t i = 0; !library && i < NT_COUNT(sonames); i++)
        library = nt_loader_private(sonames[i]);
    return library;
}

static int subscribe(void *library)
{
#define ID(name, id) id,
    static const uint32_t ids[] = {NT_CUPTI_LAUNCHES(ID)};
    nt_cupti_subscribe *begin = nt_loader_symbol(library, "cuptiSubscribe");
    nt_cupti_enable *enable = nt_loader_symbol(library, "cuptiEnableCallback");
    unsubscribe = nt_loader_symbol(library, "cuptiUnsubscribe");
    if (!begin || !enable || !unsubscribe)
        return NT_CUPTI_UNKNOWN_ERROR;

    void *handle;
    int status = begin(&handle, on_launch, NULL);
    if (status)
        return status;
    for (size_t i = 0; !status && i < NT_COUNT(ids); i++)
        status = enable(true, handle, NT_CUPTI_DRIVER_DOMAIN, ids[i]);
    if (status)
        unsubscribe(handle);
    else
        subscriber = handle;
    return status;
}

void nt_cupti_start(void)
{
    if (was_tried || atomic_exchange(&was_tried, true))
        return;
    const char *setting = getenv("NANTRACE_CUPTI");
    if (!setting || strcmp(setting, "1") != 0 || !nt_tracer_start())
        return;
    void *library = load_library();
    int status = library ? subscribe(library) : 0;
    if (!library)
        nt_tracer_warn("--cupti counts nothing, since libcupti cannot be loaded: give its path in "
                       "NANTRACE_CUPTI_LIBRARY");
    else if (status == NT_CUPTI_HAS_SUBSCRIBER)
        nt_tracer_warn("--cupti counts nothing, since a profiler or debugger is using CUPTI");
    else if (status)
        nt_tracer_warn("--cupti counts nothing, since CUPTI gave error %d: use the libcupti of the "
                       "program's own toolkit, by way of NANTRACE_CUPTI_LIBRARY",
                       status);
}

void nt_cupti_yield(void)
{
    void *handle = atomic_exchange(&subscriber, NULL);
    if (!handle)
        return;
    unsubscribe(handle);
    nt_tracer_warn("--cupti stopped counting, to let a profiler use CUPTI");
}

nt_cupti_counts nt_cupti_count(void)
{
    return (nt_cupti_counts){launches, missed};
}
