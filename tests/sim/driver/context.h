/* Devices and their contexts. */
#ifndef SIM_DRIVER_CONTEXT_H
#define SIM_DRIVER_CONTEXT_H

#include <stdint.h>

#include "tests/sim/driver/call.h"

#define MAX_DEVICES 8

/* No handle of any kind is ever freed, so that a stale one gets an error and not a crash. */
struct CUctx_st {
    uint64_t id; /* 0 once destroyed; a primary context gets a new one when it is revived */
    CUdevice device;
    unsigned flags;
    unsigned retains; /* of a primary context */
    unsigned peers;   /* a bit for each device whose memory it has been let reach */
    CUresult sticky_error;
    CUstream legacy_stream;
};

/* Opens an entry point that needs a usable current context. */
#define ENTER_CONTEXT()                                                                            \
    ENTER();                                                                                       \
    TRY(context_check(context_current()))

void devices_start(void);
CUresult device_check(CUdevice device);
int device_attribute(CUdevice_attribute attribute);

CUcontext context_current(void);

/* Fails if the context is missing, destroyed or has a sticky error. */
CUresult context_check(CUcontext context);

#endif
