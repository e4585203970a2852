// Loads plugins that were built with CUDA 12 and 13 into one process, as Python might.
#include <dlfcn.h>

#include "tests/sim/programs/scenario.h"

struct Plugin {
    int (*runtime_version)();
    void *(*new_handle)();
    int (*add_one_and_double)(void *handle, float *number);

    explicit Plugin(const char *name)
    {
        void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            fprintf(stderr, "%s\n", dlerror());
            exit(1);
        }
        *(void **)&runtime_version = dlsym(library, "runtime_version");
        *(void **)&new_handle = dlsym(library, "new_handle");
        *(void **)&add_one_and_double = dlsym(library, "add_one_and_double");
    }
};

SCENARIO(side_by_side)
{
    Plugin older("$ORIGIN/../12/version_plugin.so"), newer("$ORIGIN/../13/version_plugin.so");
    show("older", older.runtime_version() / 1000);
    show("newer", newer.runtime_version() / 1000);
    float *number = on_device<float>({0});
    MUST(older.add_one_and_double(older.new_handle(), number));
    MUST(newer.add_one_and_double(newer.new_handle(), number));
    show("shared_number", on_host(number, 1)[0]);
    show("wrong_handle", newer.add_one_and_double(older.new_handle(), number));
    show("cublas_is_global", dlsym(RTLD_DEFAULT, "cublasCreate_v2") != nullptr);
}
