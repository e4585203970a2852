/* The device's address space: which addresses are live, and where their bytes are. */
#ifndef SIM_DRIVER_MEMORY_H
#define SIM_DRIVER_MEMORY_H

#include <stdint.h>

#include "tests/sim/driver/call.h"
#include "tests/sim/ptx/ptx.h"

#define DEVICE_MEMORY_BYTES (8ULL << 30)

/* What fresh memory holds: a NaN in every float format. */
#define GARBAGE 0xFF

typedef enum {
    REGION_DEVICE,
    REGION_POOLED,   /* allocated and freed in stream order */
    REGION_VARIABLE, /* of a module */
    REGION_MAPPED,   /* one piece of virtual memory */
    REGION_RESERVED, /* the addresses for such pieces */
    REGION_MANAGED,
    REGION_PINNED,
    REGION_REGISTERED,
} region_kind;

typedef struct {
    CUdeviceptr start;
    size_t size;
    region_kind kind;
    uint64_t id;
    CUcontext context; /* NULL if it outlives contexts */
    CUdevice device;
    unsigned readers; /* of virtual memory: a bit for each device that has access */
    bool live;        /* whether the device may touch it now */

    /* Of pooled memory, which a stream can get back before its free has run. */
    unsigned owners;
    CUstream freed_on;
} region;

extern const ptx_memory memory_for_kernels;

/* The context whose kernel is running. NULL for a copy, which reaches every device. */
extern CUcontext memory_user;

void memory_start(void);

/* Live memory that is full of garbage, or NULL if there is no room. */
region *memory_allocate(region_kind kind, size_t size, CUcontext context);

/* Addresses for virtual memory, or NULL. */
region *memory_reserve(size_t size, size_t alignment);

/* Enters memory that the caller has made. NULL if it overlaps a region. */
region *memory_add(region_kind kind, CUdeviceptr start, size_t size, CUcontext context);

void memory_release(region *released);
void memory_release_context(CUcontext context);
size_t memory_in_use(void);

region *memory_find(CUdeviceptr address);
region *memory_find_reservation(CUdeviceptr address);
region *memory_find_freed_on(CUstream stream, size_t size);

/* Whether the address is in the part of the address space that the host cannot touch. */
bool memory_is_device(CUdeviceptr address);

/* Where the bytes of an address are, whether or not it is live. */
uint8_t *memory_backing(CUdeviceptr address);

/* Whether a range is within one allocation, live or not. */
bool memory_is_allocated(CUdeviceptr address, size_t size);

/* The bytes of a range. Unless all of it is live, says so and returns NULL. */
void *memory_bytes(CUdeviceptr address, size_t size);

#endif
