/* Turns cuDNN off from C, which needs no change to a script and works under `python -I` too. */
#include "tests/sim/driver/pytorch.h"

#include <dlfcn.h>
#include <stdbool.h>

void pytorch_disable_cudnn(void)
{
    void *torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (torch) {
        void *(*global_context)(void) = dlsym(torch, "_ZN2at13globalContextEv");
        void (*set_enabled)(void *, bool) = dlsym(torch, "_ZN2at7Context19setUserEnabledCuDNNEb");
        if (global_context && set_enabled)
            set_enabled(global_context(), false);
        dlclose(torch);
    }
    dlerror();
}
