/* Memory that is allocated and freed in stream order. */
#ifndef SIM_DRIVER_POOL_H
#define SIM_DRIVER_POOL_H

#include "tests/sim/driver/memory.h"

CUresult pool_allocate(CUdeviceptr *address, size_t size, CUstream stream);
CUresult pool_free(CUdeviceptr address, CUstream stream);

/* Ends one owner's use, now. */
void pool_disown(region *pooled);

#endif
