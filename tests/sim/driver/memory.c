/* Device addresses lie in an arena that the host cannot touch. A second arena holds their bytes. */
#include "tests/sim/driver/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/sim/driver/context.h"

/* The heap comes first; the rest of the arena is for virtual memory. */
#define HEAP_BYTES  (2 * DEVICE_MEMORY_BYTES)
#define ARENA_BYTES (32 * DEVICE_MEMORY_BYTES)

/* Also the least gap between allocations, so that an overrun never lands in the next. */
#define HEAP_ALIGNMENT 512

/* Sorted by address. */
typedef struct {
    region **items;
    size_t count;
} region_list;

static region_list regions, reservations;
static CUdeviceptr arena;
static uint8_t *backing;
static size_t in_use;

CUcontext memory_user;

static CUdeviceptr round_up(CUdeviceptr value, size_t step)
{
    return (value + step - 1) / step * step;
}

/* A forked child gets none of it, which is true of a real driver's pages too. */
static void *map_private(size_t size, int protection)
{
    void *pages = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_DONTFORK);
    madvise(pages, size, MADV_DONTDUMP);
    return pages;
}

void memory_start(void)
{
    arena = (CUdeviceptr)map_private(ARENA_BYTES, PROT_NONE);
    backing = map_private(ARENA_BYTES, PROT_NONE);
    if (!arena || !backing || mprotect(backing, HEAP_BYTES, PROT_READ | PROT_WRITE) != 0) {
        sim_say("cannot reserve the device's addresses (%s); lift `ulimit -v`", strerror(errno));
        _Exit(2);
    }
}

bool memory_is_device(CUdeviceptr address)
{
    return address - arena < ARENA_BYTES;
}

uint8_t *memory_backing(CUdeviceptr address)
{
    return memory_is_device(address) ? backing + (address - arena) : (uint8_t *)address;
}

size_t memory_in_use(void)
{
    return in_use;
}

/* The index of the first region that ends after the address. */
static size_t search(const region_list *list, CUdeviceptr address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle]->start + list->items[middle]->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static region *find_overlap(const region_list *list, CUdeviceptr start, size_t size)
{
    size_t index = search(list, start);
    return index < list->count && list->items[index]->start < start + size ? list->items[index]
                                                                           : NULL;
}

region *memory_find(CUdeviceptr address)
{
    return find_overlap(&regions, address, 1);
}

region *memory_find_reservation(CUdeviceptr address)
{
    return find_overlap(&reservations, address, 1);
}

region *memory_find_freed_on(CUstream stream, size_t size)
{
    for (size_t i = 0; i < regions.count; i++) {
        if (regions.items[i]->freed_on == stream && regions.items[i]->size == size)
            return regions.items[i];
    }
    return NULL;
}

static region_list *list_for(region_kind kind)
{
    return kind == REGION_RESERVED ? &reservations : &regions;
}

static bool takes_device_memory(region_kind kind)
{
    return kind <= REGION_MAPPED;
}

region *memory_add(region_kind kind, CUdeviceptr start, size_t size, CUcontext context)
{
    static uint64_t last_id;
    region_list *list = list_for(kind);
    if (find_overlap(list, start, size))
        return NULL;
    region *added = sim_alloc(sizeof *added);
    *added = (region){
        .start = start,
        .size = size,
        .kind = kind,
        .id = ++last_id,
        .context = context,
        .device = context ? context->device : 0,
        .live = true,
    };
    size_t index = search(list, start);
    list->items = sim_grow(list->items, list->count, sizeof(region *));
    memmove(&list->items[index + 1], &list->items[index],
            (list->count++ - index) * sizeof(region *));
    list->items[index] = added;
    in_use += takes_device_memory(kind) ? size : 0;
    return added;
}

/* The lowest gap that fits, so that a freed address is soon used again. Zero if there is none. */
static CUdeviceptr first_fit(const region_list *list, CUdeviceptr from, CUdeviceptr to, size_t size,
                             size_t alignment)
{
    CUdeviceptr start = round_up(from + HEAP_ALIGNMENT, alignment);
    for (size_t i = search(list, from); i < list->count; i++) {
        const region *next = list->items[i];
        if (start + size + HEAP_ALIGNMENT <= next->start)
            break;
        start = round_up(next->start + next->size + HEAP_ALIGNMENT, alignment);
    }
    return start + size <= to ? start : 0;
}

region *memory_allocate(region_kind kind, size_t size, CUcontext context)
{
    if (size > DEVICE_MEMORY_BYTES)
        return NULL;
    CUdeviceptr start = 0;
    if (!takes_device_memory(kind))
        start = (CUdeviceptr)map_private(size, PROT_READ | PROT_WRITE);
    else if (in_use + size <= DEVICE_MEMORY_BYTES)
        start = first_fit(&regions, arena, arena + HEAP_BYTES, size, HEAP_ALIGNMENT);
    if (!start)
        return NULL;
    memset(memory_backing(start), GARBAGE, size);
    return memory_add(kind, start, size, context);
}

region *memory_reserve(size_t size, size_t alignment)
{
    if (size > ARENA_BYTES)
        return NULL;
    CUdeviceptr start =
        first_fit(&reservations, arena + HEAP_BYTES, arena + ARENA_BYTES, size, alignment);
    return start ? memory_add(REGION_RESERVED, start, size, NULL) : NULL;
}

static void return_pages(const region *released)
{
    uintptr_t bytes = (uintptr_t)memory_backing(released->start);
    if (released->kind == REGION_MANAGED || released->kind == REGION_PINNED) {
        munmap((void *)bytes, released->size);
    } else if (takes_device_memory(released->kind)) {
        size_t page = getpagesize();
        uintptr_t first = round_up(bytes, page), end = (bytes + released->size) / page * page;
        if (first < end)
            madvise((void *)first, end - first, MADV_DONTNEED);
    }
}

void memory_release(region *released)
{
    region_list *list = list_for(released->kind);
    size_t index = search(list, released->start);
    memmove(&list->items[index], &list->items[index + 1],
            (--list->count - index) * sizeof(region *));
    in_use -= takes_device_memory(released->kind) ? released->size : 0;
    return_pages(released);
    free(released);
}

void memory_release_context(CUcontext context)
{
    for (size_t i = regions.count; i-- > 0;) {
        if (regions.items[i]->context == context)
            memory_release(regions.items[i]);
    }
}

static bool is_reachable(const region *found)
{
    if (!found->live || !memory_user)
        return found->live;
    if (found->kind == REGION_MAPPED)
        return found->readers & 1U << memory_user->device;
    if (found->kind == REGION_DEVICE && memory_user->peers & 1U << found->device)
        return true;
    return found->kind > REGION_POOLED || found->device == memory_user->device;
}

/* Only pieces of virtual memory can be next to each other and count as one. */
static bool covers(CUdeviceptr address, size_t size, bool must_be_live)
{
    for (;;) {
        const region *found = memory_find(address);
        if (!found || (must_be_live && !is_reachable(found)))
            return false;
        size_t rest = found->start + found->size - address;
        if (size <= rest)
            return true;
        if (found->kind != REGION_MAPPED)
            return false;
        address += rest;
        size -= rest;
    }
}

bool memory_is_allocated(CUdeviceptr address, size_t size)
{
    return covers(address, size, false);
}

void *memory_bytes(CUdeviceptr address, size_t size)
{
    if (covers(address, size, true))
        return memory_backing(address);
    sim_say("the %zu bytes at %#llx are not within a live allocation", size, address);
    return NULL;
}

static bool find_span(uint64_t address, ptx_span *span)
{
    const region *found = memory_find(address);
    if (!found || !is_reachable(found))
        return false;
    *span = (ptx_span){found->start, found->start + found->size, memory_backing(found->start)};
    return true;
}

static uint64_t allocate_variable(size_t size)
{
    const region *variable = sim_checked(memory_allocate(REGION_VARIABLE, size ? size : 1, NULL));
    memset(memory_backing(variable->start), 0, size);
    return variable->start;
}

const ptx_memory memory_for_kernels = {find_span, allocate_variable};
