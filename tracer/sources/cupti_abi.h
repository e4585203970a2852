/* The little of CUPTI's interface that is used. Many toolkits come without its headers. */
#ifndef NT_CUPTI_ABI_H
#define NT_CUPTI_ABI_H

#include <stdint.h>

enum {
    NT_CUPTI_API_ENTER = 0,
    NT_CUPTI_DRIVER_DOMAIN = 1,
    NT_CUPTI_HAS_SUBSCRIBER = 39,
    NT_CUPTI_UNKNOWN_ERROR = 999,
};

/* The driver's functions that launch, with their callbacks' ids. */
#define NT_CUPTI_LAUNCHES(X)                                                                       \
    X(cuLaunch, 115)                                                                               \
    X(cuLaunchGrid, 116)                                                                           \
    X(cuLaunchGridAsync, 117)                                                                      \
    X(cuLaunchKernel, 307)                                                                         \
    X(cuLaunchKernel_ptsz, 442)                                                                    \
    X(cuLaunchCooperativeKernel, 477)                                                              \
    X(cuLaunchCooperativeKernel_ptsz, 478)                                                         \
    X(cuLaunchCooperativeKernelMultiDevice, 480)                                                   \
    X(cuGraphLaunch, 514)                                                                          \
    X(cuGraphLaunch_ptsz, 515)                                                                     \
    X(cuLaunchKernelEx, 652)                                                                       \
    X(cuLaunchKernelEx_ptsz, 653)

/* How CUpti_CallbackData begins. */
typedef struct {
    int callbackSite;
    const char *functionName;
    const void *functionParams;
    void *functionReturnValue;
    const char *symbolName;
} nt_cupti_call;

typedef void nt_cupti_callback(void *context, int domain, uint32_t id, const nt_cupti_call *call);
typedef int nt_cupti_subscribe(void **subscriber, nt_cupti_callback *callback, void *context);
typedef int nt_cupti_enable(uint32_t enable, void *subscriber, int domain, uint32_t id);
typedef int nt_cupti_unsubscribe(void *subscriber);

#endif
