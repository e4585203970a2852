/* CUPTI's callbacks, for launches only. As with the real one, a process has one subscriber. */
#include <stdatomic.h>
#include <string.h>

#include "tests/sim/common/common.h"
#include "tests/sim/common/link.h"
#include "tests/sim/common/services.h"
#include "tracer/sources/cupti_abi.h"

enum {
    INVALID_PARAMETER = 1,
    API_EXIT = 1,
    CALLBACK_IDS = 1024,
};

static struct {
    nt_cupti_callback *_Atomic callback;
    void *context;
    atomic_bool enabled[CALLBACK_IDS];
} subscription;

static uint32_t id_of(const char *entry_point)
{
#define MATCH(name, id)                                                                            \
    if (strcmp(entry_point, #name) == 0)                                                           \
        return id;
    NT_CUPTI_LAUNCHES(MATCH)
    return 0;
}

static void on_launch(const char *entry_point, const char *kernel)
{
    nt_cupti_callback *callback = subscription.callback;
    uint32_t id = id_of(entry_point);
    for (int site = NT_CUPTI_API_ENTER; site <= API_EXIT; site++) {
        nt_cupti_call call = {site, entry_point, .symbolName = kernel};
        if (callback && subscription.enabled[id])
            callback(subscription.context, NT_CUPTI_DRIVER_DOMAIN, id, &call);
    }
}

int cuptiSubscribe(void **subscriber, nt_cupti_callback *callback, void *context)
{
    const sim_services *services;
    if (link_load() || legacy_driver.GetExportTable((const void **)&services, &SIM_SERVICES_ID))
        return NT_CUPTI_UNKNOWN_ERROR;
    nt_cupti_callback *none = NULL;
    if (!atomic_compare_exchange_strong(&subscription.callback, &none, callback))
        return NT_CUPTI_HAS_SUBSCRIBER;
    subscription.context = context;
    *subscriber = &subscription;
    services->observe_launches(on_launch);
    return 0;
}

int cuptiEnableCallback(uint32_t enable, void *subscriber, int domain, uint32_t id)
{
    if (subscriber != &subscription || domain != NT_CUPTI_DRIVER_DOMAIN || id >= CALLBACK_IDS)
        return INVALID_PARAMETER;
    subscription.enabled[id] = enable;
    return 0;
}

int cuptiUnsubscribe(void *subscriber)
{
    if (subscriber != &subscription)
        return INVALID_PARAMETER;
    for (int id = 0; id < CALLBACK_IDS; id++)
        subscription.enabled[id] = false;
    subscription.callback = NULL;
    return 0;
}
