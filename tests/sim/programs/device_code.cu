/* What nvcc makes of ordinary device code gives the same answers as the host's build of it.
 *
 * The toolkit's headers implement the narrow floats for the host too, apart from the instructions
 * that the device uses, so they are an independent reference. */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <vector>

#define BOTH __host__ __device__

enum {
    INPUTS = 1 << 16,
    BLOCK = 256,
    TABLE_WORDS = 1000
};

struct Table {
    uint32_t words[TABLE_WORDS];
};

/* Every pattern of the upper half, with a lower half that is often a tie in some format. */
static BOTH float spread_float(uint32_t i)
{
    const uint32_t lower_halves[] = {0, 1, 0x0fff, 0x1000, 0x3000, 0x8000, 0xffff};
    uint32_t bits = i << 16 | lower_halves[i % 7];
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static BOTH uint64_t scrambled(uint64_t i)
{
    return (i + 1) * 0x9e3779b97f4a7c15;
}

static BOTH uint64_t bits_of(__half value)
{
    return __hisnan(value) ? UINT16_MAX : __half_raw(value).x;
}

static BOTH uint64_t bits_of(__nv_bfloat16 value)
{
    return __hisnan(value) ? UINT16_MAX : __nv_bfloat16_raw(value).x;
}

template <typename T> static BOTH uint64_t packed(T a, T b, T c, T d)
{
    return bits_of(a) | bits_of(b) << 16 | bits_of(c) << 32 | bits_of(d) << 48;
}

struct RoundToFp16 {
    BOTH uint64_t operator()(uint32_t i, const Table &) const
    {
        float x = spread_float(i);
        return packed(__float2half_rn(x), __float2half_rz(x), __float2half_rd(x),
                      __float2half_ru(x));
    }
};

struct RoundToBf16 {
    BOTH uint64_t operator()(uint32_t i, const Table &) const
    {
        float x = spread_float(i);
        return packed(__float2bfloat16_rn(x), __float2bfloat16_rz(x), __float2bfloat16_rd(x),
                      __float2bfloat16_ru(x));
    }
};

struct ThroughFp8 {
    BOTH uint64_t operator()(uint32_t i, const Table &) const
    {
        float x = spread_float(i);
        __half from_e4m3 = __nv_cvt_fp8_to_halfraw(i & 0xff, __NV_E4M3);
        __half from_e5m2 = __nv_cvt_fp8_to_halfraw(i & 0xff, __NV_E5M2);
        return packed(__half(__nv_fp8_e4m3(x)), __half(__nv_fp8_e5m2(x)), from_e4m3, from_e5m2);
    }
};

template <typename T, typename Raw> struct Arithmetic {
    BOTH uint64_t operator()(uint32_t i, const Table &) const
    {
        T a = Raw{uint16_t(i)};
        T b = Raw{uint16_t(scrambled(i) >> 48)};
        return packed(__hadd(a, b), __hmul(a, b), __hmax(a, b), __hlt(a, b) ? a : b);
    }
};

struct WideDivision {
    BOTH uint64_t operator()(uint32_t i, const Table &) const
    {
        uint64_t a = scrambled(i);
        uint64_t b = scrambled(a) >> i % 64 | 2;
        uint64_t high = uint64_t((unsigned __int128)a * b >> 64);
        return a / b + 3 * (a % b) + 5 * uint64_t(int64_t(a) / int64_t(b)) + 7 * high;
    }
};

static BOTH __noinline__ void insert_sorted(uint32_t *sorted, int count, uint32_t value)
{
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

/* Calls, local arrays, loops of uneven length, and a large parameter indexed at run time. */
struct MedianOfTable {
    BOTH uint64_t operator()(uint32_t i, const Table &table) const
    {
        uint32_t sorted[9];
        int count = 1 + i % 9;

        for (int j = 0; j < count; j++)
            insert_sorted(sorted, j, table.words[(i + 37 * j) % TABLE_WORDS]);
        return sorted[count / 2];
    }
};

template <typename Function>
static __global__ void evaluate(uint64_t *results, const __grid_constant__ Table table)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;

    results[i] = Function()(i, table);
}

__constant__ const char *const greetings[] = {"hello", "goodbye"};
__device__ double ratio = 0.375;

static __global__ void greet(int which)
{
    printf("%s %3d %.3f %llx %c 100%%\n", greetings[which], -7, ratio, 1ULL << 40, 'z');
}

static void require(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorName(status));
        exit(EXIT_FAILURE);
    }
}

template <typename Function> static void compare(const char *name)
{
    std::vector<uint64_t> results(INPUTS);
    uint64_t *device_results;
    Table table;
    int differences = 0;

    for (int i = 0; i < TABLE_WORDS; i++)
        table.words[i] = uint32_t(scrambled(i) >> 32);
    require(cudaMalloc(&device_results, INPUTS * sizeof(uint64_t)));
    evaluate<Function><<<INPUTS / BLOCK, BLOCK>>>(device_results, table);
    require(cudaMemcpy(results.data(), device_results, INPUTS * sizeof(uint64_t),
                       cudaMemcpyDeviceToHost));
    require(cudaFree(device_results));

    for (uint32_t i = 0; i < INPUTS; i++)
        differences += results[i] != Function()(i, table);
    printf("%s: %d differences\n", name, differences);
}

int main()
{
    compare<RoundToFp16>("rounding to fp16");
    compare<RoundToBf16>("rounding to bf16");
    compare<ThroughFp8>("fp8");
    compare<Arithmetic<__half, __half_raw>>("fp16 arithmetic");
    compare<Arithmetic<__nv_bfloat16, __nv_bfloat16_raw>>("bf16 arithmetic");
    compare<WideDivision>("64-bit division");
    compare<MedianOfTable>("calls");
    greet<<<1, 1>>>(1);
    require(cudaDeviceSynchronize());
}
