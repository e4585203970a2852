// Virtual memory, pools, host memory that kernels use, several GPUs, and TMA descriptors.
#include <algorithm>

#include "tests/e2e/programs/driver.h"

constexpr size_t BYTES = N * sizeof(half);

static void require(bool present, const char *what)
{
    if (present)
        return;
    printf("lacks %s\n", what);
    exit(0);
}

struct Reservation {
    static constexpr int PIECES = 4;
    CUmemAllocationProp properties = {};
    size_t piece_bytes;
    CUdeviceptr base;

    Reservation()
    {
        MUST(cudaFree(nullptr));
        properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
        MUST(DRIVER(cuMemGetAllocationGranularity)(&piece_bytes, &properties,
                                                   CU_MEM_ALLOC_GRANULARITY_MINIMUM));
        MUST(DRIVER(cuMemAddressReserve)(&base, PIECES * piece_bytes, 0, 0, 0));
    }

    half *piece(int index) const
    {
        return (half *)(base + index * piece_bytes);
    }

    void map(int index, bool with_access = true) const
    {
        CUmemGenericAllocationHandle handle;
        CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        MUST(DRIVER(cuMemCreate)(&handle, piece_bytes, &properties, 0));
        MUST(DRIVER(cuMemMap)((CUdeviceptr)piece(index), piece_bytes, 0, handle, 0));
        MUST(DRIVER(cuMemRelease)(handle));
        if (with_access)
            MUST(DRIVER(cuMemSetAccess)((CUdeviceptr)piece(index), piece_bytes, &access, 1));
    }

    void unmap(int index) const
    {
        MUST(DRIVER(cuMemUnmap)((CUdeviceptr)piece(index), piece_bytes));
    }
};

static void square_into(half *out)
{
    half *in = on_device(spiked());
    GUILTY(square<<<1, N>>>(in, out));
}

// The spike lies in the second piece, and the third can not be read.
SCENARIO(across_two_pieces)
{
    Reservation memory;
    memory.map(1);
    memory.map(0);
    memory.map(2, false);
    half *out = memory.piece(1) - SPIKE;
    square_into(out);
    read_back(out, N);
}

// The kernel has not run when the piece after its tensor is unmapped.
SCENARIO(neighbour_unmapped)
{
    Reservation memory;
    memory.map(0);
    memory.map(1);
    half *out = memory.piece(1) - N;
    square_into(out);
    memory.unmap(1);
    scale<<<1, N>>>(out, out, 0.5F);
    read_back(out, N);
}

SCENARIO(reserved_anew)
{
    Reservation first;
    first.map(0);
    fill<<<1, N>>>((float *)first.piece(1) - N, 1.0F);
    MUST(cudaDeviceSynchronize());
    first.unmap(0);
    MUST(DRIVER(cuMemAddressFree)(first.base, first.PIECES * first.piece_bytes));

    Reservation second;
    second.map(0);
    square_into(second.piece(1) - N);
    read_back(second.piece(1) - N, N);
}

// Each round is given the memory that the last one freed, before that has run.
SCENARIO(pool_reused)
{
    cudaStream_t stream = new_stream();
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    MUST(cudaMemPoolCreate(&pool, &properties));
    half *in = on_device(spiked()), *out = allocate<half>(N), *temporary;
    float *wide;
    for (int round = 0; round < 3; round++) {
        MUST(cudaMallocFromPoolAsync(&wide, BYTES, pool, stream));
        fill<<<1, N / 2, 0, stream>>>(wide, 1e30F);
        MUST(cudaFreeAsync(wide, stream));
        MUST(cudaMallocFromPoolAsync(&temporary, BYTES, pool, stream));
        GUILTY(square<<<1, N, 0, stream>>>(in, temporary));
        scale<<<1, N, 0, stream>>>(temporary, out, 0.5F);
        MUST(cudaFreeAsync(temporary, stream));
    }
    MUST(cudaStreamSynchronize(stream));
    read_back(out, N);
}

static void square_in_host_memory(half *on_host)
{
    half *mapped;
    MUST(cudaHostGetDevicePointer(&mapped, on_host, 0));
    std::fill(on_host, on_host + N, half(1.0));
    square_into(mapped);
    MUST(cudaDeviceSynchronize());
    show_bits(on_host, BYTES);
}

SCENARIO(pinned)
{
    half *memory;
    MUST(cudaHostAlloc(&memory, BYTES, cudaHostAllocMapped));
    square_in_host_memory(memory);
    MUST(cudaFreeHost(memory));
}

SCENARIO(registered)
{
    alignas(4096) static half memory[N];
    MUST(cudaHostRegister(memory, BYTES, cudaHostRegisterMapped));
    square_in_host_memory(memory);
    MUST(cudaHostUnregister(memory));
}

static half *allocate_on(int device)
{
    int count;
    MUST(cudaGetDeviceCount(&count));
    require(count > 1, "a second GPU");
    MUST(cudaSetDevice(device));
    return allocate<half>(N);
}

SCENARIO(copied_to_another_gpu)
{
    half *copy = allocate_on(1), *result = allocate_on(1), *out = allocate_on(0);
    square_into(out);
    MUST(cudaMemcpyPeer(copy, 1, out, 0, BYTES));
    MUST(cudaDeviceSynchronize());
    MUST(cudaSetDevice(1));
    scale<<<1, N>>>(copy, result, 0.5F);
    read_back(result, N);
}

SCENARIO(read_back_from_another_gpu)
{
    half *out = allocate_on(1);
    square_into(out);
    scale<<<1, N>>>(out, allocate<half>(N), 0.5F);
    MUST(cudaDeviceSynchronize());
    MUST(cudaSetDevice(0));
    read_back(out, N);
}

SCENARIO(written_on_a_peer)
{
    int can_access;
    half *out = allocate_on(1);
    MUST(cudaDeviceCanAccessPeer(&can_access, 0, 1));
    require(can_access, "peer access");
    MUST(cudaSetDevice(0));
    MUST(cudaDeviceEnablePeerAccess(1, 0));
    square_into(out);
    read_back(out, N);
}

__global__ void square_first(const half *in, const half *, half *out)
{
    out[threadIdx.x] = float(in[threadIdx.x]) * float(in[threadIdx.x]);
}

SCENARIO(unused_pointer_to_another_gpu)
{
    half *far = allocate_on(1), *out = allocate_on(0), *in = on_device(spiked());
    GUILTY(square_first<<<1, N>>>(in, far, out));
    read_back(out, N);
}

constexpr int COLUMNS = 16;

static CUtensorMap describe(half *data, int rows, int columns)
{
    int major;
    MUST(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    require(major >= 9, "TMA");
    CUtensorMap map;
    const cuuint64_t sizes[] = {cuuint64_t(columns), cuuint64_t(rows)};
    const cuuint64_t strides[] = {COLUMNS * sizeof(half)};
    const cuuint32_t box[] = {8, 8}, steps[] = {1, 1};
    MUST(DRIVER(cuTensorMapEncodeTiled)(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, data, sizes,
                                        strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                        CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

struct Tiles {
    int rows;
    CUtensorMap in, out;
};

// The simulator has no TMA instructions. So the addresses come in disguise, and the descriptors are
// all that the tracer has to go by.
__global__ void square_tiles(Tiles, uintptr_t not_in, uintptr_t not_out)
{
    float value = ((const half *)~not_in)[threadIdx.x];
    ((half *)~not_out)[threadIdx.x] = value * value;
}

static void square_by_descriptors(int columns, bool readdressed)
{
    constexpr int rows = N / COLUMNS;
    half *in = on_device(spiked()), *out = allocate<half>(4 * N);
    Tiles tiles = {rows, describe(in, rows, columns), describe(out + N, rows, columns)};
    if (readdressed)
        MUST(DRIVER(cuTensorMapReplaceAddress)(&tiles.out, out + 2 * N));
    out += readdressed ? 2 * N : N;
    GUILTY(square_tiles<<<1, columns + N - COLUMNS>>>(tiles, ~(uintptr_t)in, ~(uintptr_t)out));
    read_back(out, columns + N - COLUMNS);
}

SCENARIO(descriptors)
{
    square_by_descriptors(COLUMNS, false);
}

SCENARIO(descriptor_readdressed)
{
    square_by_descriptors(COLUMNS, true);
}

SCENARIO(descriptors_with_gaps)
{
    square_by_descriptors(COLUMNS / 2, false);
}
