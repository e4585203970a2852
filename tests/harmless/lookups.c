/* Prints what dlsym() finds from inside a plugin, and what it does to dlerror() and errno. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

const char whose[] = "the plugin's";

static void *whole_program;

static void print_owner(const char *scope, const char *found)
{
    printf("%s: %s\n", scope, found ? found : "nothing");
}

static void look_up(void *library, const char *name)
{
    dlopen("libnowhere.so", RTLD_NOW); /* leaves an error pending */
    errno = EDOM;
    const void *found = dlsym(library, name);
    int error = errno;
    const char *message = dlerror();
    if (message && library == whole_program)
        message = strchr(message, ':'); /* the object before it may be the shim */
    printf("%s: %s, errno %d, dlerror %s\n", name, found ? "found" : "missing", error,
           message ? message : "none");
}

void plugin_main(void)
{
    static const char *const names[] = {
        "puts",         "no_such_symbol", "cuLaunchKernel", "cuGetProcAddress_v2",
        "cublasGemmEx", "ncclSend",
    };

    print_owner("default", dlsym(RTLD_DEFAULT, "whose"));
    print_owner("next", dlsym(RTLD_NEXT, "whose"));

    whole_program = dlopen(NULL, RTLD_NOW);
    void *libraries[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen("libc.so.6", RTLD_NOW), whole_program};
    for (size_t library = 0; library < sizeof libraries / sizeof *libraries; library++) {
        for (size_t name = 0; name < sizeof names / sizeof *names; name++)
            look_up(libraries[library], names[name]);
    }
}
