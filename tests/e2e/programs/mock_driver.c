/* A driver that answers lookups and nothing else. When it is initialised, it prints what each
 * asker was left holding: "lookup ASKER NAME FLAGS OWNER ADDRESS". */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    NO_DEVICE = 100,
    PER_THREAD = 2,
    MAX_LOOKUPS = 8192,
};

static struct lookup {
    char name[64];
    uint64_t flags;
    void **answer;
} lookups[MAX_LOOKUPS];
static int lookup_count;

int cuLaunchKernel(void)
{
    return NO_DEVICE;
}

int cuLaunchKernel_ptsz(void)
{
    return NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = 99000;
    return 0;
}

static const char *file_of(const void *address)
{
    Dl_info object;
    return dladdr(address, &object) ? basename(object.dli_fname) : NULL;
}

int cuInit(void)
{
    for (const struct lookup *asked = lookups; asked < lookups + lookup_count; asked++)
        printf("lookup %s %s %d %s %p\n", file_of(asked->answer), asked->name, (int)asked->flags,
               file_of(*asked->answer), *asked->answer);
    lookup_count = 0;
    return NO_DEVICE;
}

int cuGetProcAddress_v2(const char *name, void **answer, int version, uint64_t flags, int *found);

int cuGetProcAddress(const char *name, void **answer, int version, uint64_t flags)
{
    return cuGetProcAddress_v2(name, answer, version, flags, NULL);
}

static void *function_for(const char *name, int version, uint64_t flags)
{
    if (strcmp(name, "cuGetProcAddress") == 0)
        return version < 12000 ? (void *)cuGetProcAddress : (void *)cuGetProcAddress_v2;
    if (strcmp(name, "cuDriverGetVersion") == 0)
        return cuDriverGetVersion;
    if (strcmp(name, "cuInit") == 0)
        return cuInit;
    return flags == PER_THREAD ? cuLaunchKernel_ptsz : cuLaunchKernel;
}

int cuGetProcAddress_v2(const char *name, void **answer, int version, uint64_t flags, int *found)
{
    *answer = name[0] ? function_for(name, version, flags) : NULL;
    if (found)
        *found = *answer == NULL;

    /* NVIDIA's libraries keep the answers in static storage, where they can be read later. */
    if (*answer && file_of(answer) && lookup_count < MAX_LOOKUPS) {
        struct lookup *asked = &lookups[lookup_count++];
        *asked = (struct lookup){.flags = flags, .answer = answer};
        snprintf(asked->name, sizeof asked->name, "%s", name);
    }
    return 0;
}
