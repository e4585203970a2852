/* How the runtime and cuBLAS reach the driver. Each library has its own copy, as the real ones do.
 */
#ifndef SIM_COMMON_LINK_H
#define SIM_COMMON_LINK_H

#include <cuda.h>
#include <cudaTypedefs.h>

#if CUDA_VERSION < 12050
#error "The simulator needs CUDA 12.5 or later. Set NVCC to such a toolkit's compiler."
#endif

/* PLAIN functions are looked up once, STREAM ones for each meaning of stream 0. */
#define DRIVER_FUNCTIONS(PLAIN, STREAM)                                                            \
    PLAIN(Init, 2000)                                                                              \
    PLAIN(DriverGetVersion, 2020)                                                                  \
    PLAIN(GetExportTable, 3000)                                                                    \
    PLAIN(DeviceGetCount, 2000)                                                                    \
    PLAIN(DeviceGetName, 2000)                                                                     \
    PLAIN(DeviceGetUuid, 11040)                                                                    \
    PLAIN(DeviceTotalMem, 3020)                                                                    \
    PLAIN(DeviceGetAttribute, 2000)                                                                \
    PLAIN(DeviceCanAccessPeer, 4000)                                                               \
    PLAIN(DeviceGetDefaultMemPool, 11020)                                                          \
    PLAIN(DevicePrimaryCtxRetain, 7000)                                                            \
    PLAIN(DevicePrimaryCtxReset, 11000)                                                            \
    PLAIN(DevicePrimaryCtxSetFlags, 11000)                                                         \
    PLAIN(CtxSetCurrent, 4000)                                                                     \
    PLAIN(CtxGetDevice, 2000)                                                                      \
    PLAIN(CtxGetApiVersion, 3020)                                                                  \
    PLAIN(CtxSynchronize, 2000)                                                                    \
    PLAIN(CtxGetStreamPriorityRange, 5050)                                                         \
    PLAIN(CtxEnablePeerAccess, 4000)                                                               \
    PLAIN(LibraryLoadData, 12000)                                                                  \
    PLAIN(LibraryUnload, 12000)                                                                    \
    PLAIN(LibraryGetKernel, 12000)                                                                 \
    PLAIN(LibraryGetGlobal, 12000)                                                                 \
    PLAIN(KernelGetFunction, 12000)                                                                \
    PLAIN(FuncGetAttribute, 2020)                                                                  \
    PLAIN(FuncSetAttribute, 9000)                                                                  \
    PLAIN(FuncSetCacheConfig, 3000)                                                                \
    PLAIN(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                         \
    PLAIN(MemGetInfo, 3020)                                                                        \
    PLAIN(MemAlloc, 3020)                                                                          \
    PLAIN(MemAllocPitch, 3020)                                                                     \
    PLAIN(MemAllocManaged, 6000)                                                                   \
    PLAIN(MemFree, 3020)                                                                           \
    PLAIN(MemHostAlloc, 2020)                                                                      \
    PLAIN(MemFreeHost, 2000)                                                                       \
    PLAIN(MemHostRegister, 6050)                                                                   \
    PLAIN(MemHostUnregister, 4000)                                                                 \
    PLAIN(MemHostGetDevicePointer, 3020)                                                           \
    PLAIN(MemPoolCreate, 11020)                                                                    \
    PLAIN(MemPoolDestroy, 11020)                                                                   \
    PLAIN(MemPoolTrimTo, 11020)                                                                    \
    PLAIN(MemPoolSetAttribute, 11020)                                                              \
    PLAIN(MemPoolGetAttribute, 11020)                                                              \
    PLAIN(PointerGetAttributes, 7000)                                                              \
    PLAIN(StreamCreateWithPriority, 5050)                                                          \
    PLAIN(StreamDestroy, 4000)                                                                     \
    PLAIN(ThreadExchangeStreamCaptureMode, 10010)                                                  \
    PLAIN(EventCreate, 2000)                                                                       \
    PLAIN(EventDestroy, 4000)                                                                      \
    PLAIN(EventQuery, 2000)                                                                        \
    PLAIN(EventSynchronize, 2000)                                                                  \
    PLAIN(EventElapsedTime, 2000)                                                                  \
    PLAIN(GraphInstantiateWithFlags, 11040)                                                        \
    PLAIN(GraphExecUpdate, 12000)                                                                  \
    PLAIN(GraphCreate, 10000)                                                                      \
    PLAIN(GraphClone, 10000)                                                                       \
    PLAIN(GraphAddKernelNode, 12000)                                                               \
    PLAIN(GraphKernelNodeSetParams, 12000)                                                         \
    PLAIN(GraphExecKernelNodeSetParams, 12000)                                                     \
    PLAIN(GraphGetNodes, 10000)                                                                    \
    PLAIN(GraphDestroy, 10000)                                                                     \
    PLAIN(GraphExecDestroy, 10000)                                                                 \
    STREAM(LaunchKernel, 4000)                                                                     \
    STREAM(LaunchKernelEx, 11060)                                                                  \
    STREAM(LaunchCooperativeKernel, 9000)                                                          \
    STREAM(LaunchHostFunc, 10000)                                                                  \
    STREAM(GraphLaunch, 10000)                                                                     \
    STREAM(GraphUpload, 11010)                                                                     \
    STREAM(Memcpy, 4000)                                                                           \
    STREAM(MemcpyHtoD, 3020)                                                                       \
    STREAM(MemcpyDtoH, 3020)                                                                       \
    STREAM(MemcpyDtoD, 3020)                                                                       \
    STREAM(MemcpyPeer, 4000)                                                                       \
    STREAM(Memcpy2DUnaligned, 3020)                                                                \
    STREAM(Memcpy3D, 3020)                                                                         \
    STREAM(MemcpyAsync, 4000)                                                                      \
    STREAM(MemcpyHtoDAsync, 3020)                                                                  \
    STREAM(MemcpyDtoHAsync, 3020)                                                                  \
    STREAM(MemcpyDtoDAsync, 3020)                                                                  \
    STREAM(MemcpyPeerAsync, 4000)                                                                  \
    STREAM(Memcpy2DAsync, 3020)                                                                    \
    STREAM(Memcpy3DAsync, 3020)                                                                    \
    STREAM(MemsetD8, 3020)                                                                         \
    STREAM(MemsetD2D8, 3020)                                                                       \
    STREAM(MemsetD8Async, 3020)                                                                    \
    STREAM(MemsetD2D8Async, 3020)                                                                  \
    STREAM(MemAllocAsync, 11020)                                                                   \
    STREAM(MemAllocFromPoolAsync, 11020)                                                           \
    STREAM(MemFreeAsync, 11020)                                                                    \
    STREAM(StreamGetId, 12000)                                                                     \
    STREAM(StreamGetFlags, 5050)                                                                   \
    STREAM(StreamGetPriority, 5050)                                                                \
    STREAM(StreamQuery, 2000)                                                                      \
    STREAM(StreamSynchronize, 2000)                                                                \
    STREAM(StreamWaitEvent, 3020)                                                                  \
    STREAM(StreamAddCallback, 5000)                                                                \
    STREAM(StreamBeginCapture, 10010)                                                              \
    STREAM(StreamEndCapture, 10000)                                                                \
    STREAM(StreamIsCapturing, 10000)                                                               \
    STREAM(StreamGetCaptureInfo, 12030)                                                            \
    STREAM(StreamUpdateCaptureDependencies, 12030)                                                 \
    STREAM(EventRecord, 2000)                                                                      \
    STREAM(EventRecordWithFlags, 11010)

/* CUDA 13 declares the older ABIs only on request. */
typedef CUresult (*PFN_cuEventElapsedTime_v2000)(float *, CUevent, CUevent);

typedef struct {
#define MEMBER(name, version) PFN_cu##name##_v##version name;
    DRIVER_FUNCTIONS(MEMBER, MEMBER)
#undef MEMBER
    PFN_cuGetProcAddress_v12000 GetProcAddress;
} driver_table;

/* These are filled in by the first of the calls below. */
extern driver_table legacy_driver, per_thread_driver;

/* Finds the driver's functions, without starting it. */
CUresult link_load(void);

/* Also starts the driver. */
CUresult link_start(void);

/* Also gives this thread a primary context, unless it has a usable one. */
CUresult link_bind(void);

CUresult link_primary_context(CUcontext *context, CUdevice device);

/* That of the current context, or else 0. The driver must have started. */
CUdevice link_device(void);

#endif
