/* Turns device addresses into host pointers, and fails for any access that is not allowed. */
#include "tests/sim/ptx/access.h"

#include <inttypes.h>

#include "tests/sim/ptx/error.h"

/* A stretch of addresses in one state space. */
typedef struct {
    state_space space;
    uint64_t start, size;
    uint8_t *bytes;
    uint64_t lane_stride; /* each lane has local memory of its own */
} region;

static const char *const space_names[] = {
    [SPACE_GLOBAL] = "global", [SPACE_CONST] = "constant",  [SPACE_SHARED] = "shared",
    [SPACE_LOCAL] = "local",   [SPACE_PARAM] = "parameter",
};

/* An empty span if the address is not live. */
static ptx_span find_span(grid *g, uint64_t address)
{
    ptx_span span;

    for (int i = 0; i < CACHED_SPANS; i++)
        if (address >= g->spans[i].start && address < g->spans[i].end)
            return g->spans[i];
    if (!g->kernel->memory->find(address, &span))
        return (ptx_span){0};
    g->spans[g->spans_found++ % CACHED_SPANS] = span;
    return span;
}

static region space_region(warp *w, state_space space, uint64_t window, uint64_t address)
{
    const ptx_kernel *kernel = w->grid->kernel;

    if (space == SPACE_SHARED)
        return (region){space, window, w->grid->shared_bytes, w->block->shared, 0};
    if (space == SPACE_LOCAL)
        return (region){space, window, kernel->local_bytes, w->local, kernel->local_bytes};
    if (space == SPACE_PARAM)
        return (region){space, window, kernel->signature.param_bytes,
                        (uint8_t *)w->grid->launch->params, 0};

    ptx_span span = find_span(w->grid, address);
    return (region){space, span.start, span.end - span.start, span.bytes, 0};
}

static region find_region(warp *w, state_space space, uint64_t address)
{
    uint64_t window = address & ~(WINDOW_BYTES - 1);

    if (space == SPACE_PARAM) /* a kernel's parameter, or a call's */
        return window == PARAM_WINDOW ? space_region(w, SPACE_PARAM, window, address)
                                      : space_region(w, SPACE_LOCAL, 0, address);
    if (space != SPACE_GENERIC)
        return space_region(w, space, 0, address);
    if (window == SHARED_WINDOW)
        return space_region(w, SPACE_SHARED, window, address);
    if (window == LOCAL_WINDOW)
        return space_region(w, SPACE_LOCAL, window, address);
    return space_region(w, window == PARAM_WINDOW ? SPACE_PARAM : SPACE_GLOBAL, window, address);
}

/* Shared and local addresses may come from 32-bit registers. */
static uint64_t address_mask(state_space space)
{
    return space == SPACE_SHARED || space == SPACE_LOCAL ? UINT32_MAX : UINT64_MAX;
}

/* How many offsets into a region the access may start at. */
static uint64_t valid_offsets(const region *where, memory_access access)
{
    bool read_only = where->space == SPACE_PARAM || where->space == SPACE_CONST;

    if (where->size < access.bytes || (read_only && access.direction & ACCESS_WRITE))
        return 0;
    return where->size - access.bytes + 1;
}

static void count_bytes(warp *w, const region *where, memory_access access, unsigned lane_count)
{
    uint64_t bytes = where->space == SPACE_GLOBAL ? (uint64_t)access.bytes * lane_count : 0;

    if (access.direction & ACCESS_READ)
        w->grid->counters->global_bytes_read += bytes;
    if (access.direction & ACCESS_WRITE)
        w->grid->counters->global_bytes_written += bytes;
}

static _Noreturn void refuse(ptx_status status, const region *where, memory_access access,
                             uint64_t address, unsigned lane)
{
    ptx_fail(status, "%s %s of %u bytes at %s address 0x%" PRIx64 " by lane %u",
             status == PTX_MISALIGNED ? "misaligned" : "illegal",
             access.direction & ACCESS_WRITE ? "write" : "read", access.bytes,
             space_names[where->space], address, lane);
}

uint8_t *locate(warp *w, unsigned lane, uint64_t address, memory_access access)
{
    address &= address_mask(access.space);
    region where = find_region(w, access.space, address);

    if (address - where.start >= valid_offsets(&where, access))
        refuse(PTX_ILLEGAL_ADDRESS, &where, access, address, lane);
    if (address & (access.alignment - 1))
        refuse(PTX_MISALIGNED, &where, access, address, lane);
    count_bytes(w, &where, access, 1);
    return where.bytes + (address - where.start) + lane * where.lane_stride;
}

/* The lanes nearly always share a region, so all are first tried against the lowest one's. */
void locate_lanes(warp *w, lane_mask lanes, const uint64_t *bases, int64_t offset,
                  memory_access access, uint8_t *pointers[restrict WARP_SIZE])
{
    uint64_t mask = address_mask(access.space);
    region where = find_region(w, access.space, (bases[__builtin_ctz(lanes)] + offset) & mask);
    uint64_t limit = valid_offsets(&where, access);
    uint64_t elsewhere = 0;

    for (uint64_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t address = (bases[lane] + offset) & mask;
        uint64_t inside = address - where.start;
        uint64_t misfit = (inside >= limit) | ((address & (access.alignment - 1)) != 0);

        elsewhere |= misfit << lane;
        pointers[lane] = (uint8_t *)((uintptr_t)where.bytes + inside + lane * where.lane_stride);
    }
    count_bytes(w, &where, access, __builtin_popcount(lanes & ~elsewhere));
    FOR_EACH_LANE(lane, lanes & elsewhere)
        pointers[lane] = locate(w, lane, bases[lane] + offset, access);
}
