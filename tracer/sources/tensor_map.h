/* TMA descriptors. A kernel is given one by value and its bytes are opaque, so it is known by them.
 */
#ifndef NT_TENSOR_MAP_H
#define NT_TENSOR_MAP_H

#include "tracer/hooks/call.h"

#define NT_TENSOR_MAP_RANK 5

/* The tensor that a descriptor stands for. Dimensions go from the outermost inwards. */
typedef struct {
    uint64_t address;
    nt_format format; /* none if it is described only as bits */
    unsigned rank;
    int64_t sizes[NT_TENSOR_MAP_RANK];
    uint64_t bytes; /* that enclose it */
    bool dense;
} nt_mapped_tensor;

void nt_tensor_map_encoded(const CUtensorMap *map, CUtensorMapDataType type, unsigned rank,
                           const void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                           CUtensorMapInterleave interleave);

/* Call before the address is replaced. */
void nt_tensor_map_readdress(nt_call *call, CUtensorMap *map, const void *address);

/* Whether these bytes, at any alignment, are a descriptor that was seen made. Needs the lock. */
bool nt_tensor_map_find(const void *bytes, nt_mapped_tensor *tensor);

#endif
