/* The driver's life (start, fork, exit), the gate on every call, and injected faults. */
#include "tests/sim/driver/call.h"

#include <limits.h>
#include <string.h>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/pytorch.h"
#include "tests/sim/driver/queue.h"

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local bool in_host_function;

static _Atomic enum {
    UNSTARTED,
    RUNNING,
    FORKED,
    TORN_DOWN
} state;

static _Thread_local const char *entered_symbol;

/* SIM_FAIL: the call that fails, and which time. Zero means every time. */
static struct {
    char *name;
    long nth, calls;
} fault;

static long parse_number(const char *name, const char *text, long least, long greatest)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least || value > greatest) {
        sim_say("%s needs a number from %ld to %ld, not '%s'", name, least, greatest, text);
        _Exit(2);
    }
    return value;
}

long setting(const char *name, long fallback, long least, long greatest)
{
    const char *text = getenv(name);
    return text && *text ? parse_number(name, text, least, greatest) : fallback;
}

static void read_fault(void)
{
    const char *text = getenv("SIM_FAIL");
    if (!text || !*text)
        return;
    fault.name = strndup(text, strcspn(text, "_:"));
    const char *colon = strchr(text, ':');
    if (colon)
        fault.nth = parse_number("SIM_FAIL=cuName:nth", colon + 1, 1, LONG_MAX);
}

static CUresult injected_fault(void)
{
    if (!fault.name || strcmp(fault.name, call_name()) != 0)
        return CUDA_SUCCESS;
    if (fault.nth && ++fault.calls != fault.nth)
        return CUDA_SUCCESS;
    return strstr(fault.name, "Alloc") ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_UNKNOWN;
}

const char *call_name(void)
{
    static _Thread_local char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(entered_symbol, "_"), entered_symbol);
    return name;
}

CUresult call_enter(const char *symbol)
{
    REQUIRE(state != UNSTARTED && state != FORKED, CUDA_ERROR_NOT_INITIALIZED);
    REQUIRE(!in_host_function, CUDA_ERROR_NOT_PERMITTED);
    pthread_mutex_lock(&driver_lock);
    entered_symbol = symbol;
    CUresult status = state == TORN_DOWN ? CUDA_ERROR_DEINITIALIZED : injected_fault();
    if (status != CUDA_SUCCESS)
        pthread_mutex_unlock(&driver_lock);
    return status;
}

void call_leave(const CUresult *entered)
{
    if (*entered == CUDA_SUCCESS)
        pthread_mutex_unlock(&driver_lock);
}

bool driver_is_torn_down(void)
{
    return state == TORN_DOWN;
}

/* Work that is still queued is dropped, as it is when a real process ends. */
static void tear_down(void)
{
    if (state != RUNNING)
        return;
    state = TORN_DOWN;
    pthread_mutex_lock(&driver_lock);
    counts_write();
    pthread_mutex_unlock(&driver_lock);
}

/* The child has no worker and may inherit a held lock. It never gets past the gate to find out. */
static void disable_in_child(void)
{
    state = FORKED;
}

static void start(void)
{
    read_fault();
    devices_start();
    memory_start();
    counts_start();
    queue_start();
    pthread_atfork(NULL, NULL, disable_in_child);
    atexit(tear_down);
    state = RUNNING;
}

CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    pthread_once(&once, start);
    pytorch_disable_cudnn();
    ENTER();
    return CUDA_SUCCESS;
}
