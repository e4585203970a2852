// Values that travel by copies, and the kinds and lifetimes of memory.
#include <algorithm>
#include <cstring>

#include <dlfcn.h>

#include "tests/e2e/programs/scenario.h"

constexpr size_t BYTES = N * sizeof(half);

static void square_into(half *out, cudaStream_t stream = nullptr)
{
    half *in = on_device(spiked());
    GUILTY(square<<<1, N, 0, stream>>>(in, out));
}

static half *squares()
{
    half *out = allocate<half>(N);
    square_into(out);
    return out;
}

SCENARIO(device_to_device)
{
    half *copy = allocate_dirty<half>(N);
    MUST(cudaMemcpy(copy, squares(), BYTES, cudaMemcpyDeviceToDevice));
    read_back(copy, N);
}

SCENARIO(asynchronous_copies)
{
    cudaStream_t stream = new_stream();
    half *out = allocate<half>(N), *copy = allocate<half>(N), *pinned;
    MUST(cudaMallocHost(&pinned, BYTES));
    square_into(out, stream);
    MUST(cudaMemcpyAsync(copy, out, BYTES, cudaMemcpyDefault, stream));
    MUST(cudaMemcpyAsync(pinned, copy, BYTES, cudaMemcpyDefault, stream));
    MUST(cudaStreamSynchronize(stream));
    show_bits(pinned, BYTES);
}

constexpr size_t HEIGHT = 8, WIDTH = BYTES / HEIGHT;

SCENARIO(pitched_copies)
{
    void *pitched;
    size_t pitch;
    half result[N];
    MUST(cudaMallocPitch(&pitched, &pitch, WIDTH, HEIGHT));
    MUST(cudaMemset2D(pitched, pitch, 0xFF, pitch, HEIGHT));
    MUST(cudaMemcpy2D(pitched, pitch, squares(), WIDTH, WIDTH, HEIGHT, cudaMemcpyDeviceToDevice));
    MUST(cudaMemcpy2D(result, WIDTH, pitched, pitch, WIDTH, HEIGHT, cudaMemcpyDeviceToHost));
    show_bits(result, BYTES);
}

// The spike lies in the left half of its row.
SCENARIO(copy_that_misses_the_spike)
{
    half result[N / 2];
    MUST(cudaMemcpy2D(result, WIDTH / 2, (char *)squares() + WIDTH / 2, WIDTH, WIDTH / 2, HEIGHT,
                      cudaMemcpyDeviceToHost));
    show_bits(result, sizeof result);
}

SCENARIO(overwritten_by_a_memset)
{
    half *out = squares();
    MUST(cudaMemset(out, 0, BYTES));
    scale<<<1, N>>>(out, out, 2.0F);
    read_back(out, N);
}

SCENARIO(overwritten_from_the_host)
{
    half *out = squares();
    read_back(upload(out, spiked()), N);
}

SCENARIO(memset_of_nan)
{
    float *in = allocate<float>(N), *out = allocate<float>(N);
    GUILTY(MUST(cudaMemsetAsync(in, faulty ? 0xFF : 0, N * sizeof(float))));
    scale<<<1, N>>>(in, out, 2.0F);
    read_back(out, N);
}

SCENARIO(stream_ordered)
{
    cudaStream_t stream = new_stream();
    half *out = allocate<half>(N), *temporary;
    MUST(cudaMallocAsync(&temporary, BYTES, stream));
    square_into(temporary, stream);
    scale<<<1, N, 0, stream>>>(temporary, out, 0.5F);
    MUST(cudaFreeAsync(temporary, stream));
    MUST(cudaStreamSynchronize(stream));
    read_back(out, N);
}

static half *allocate_managed()
{
    half *memory;
    MUST(cudaMallocManaged(&memory, BYTES));
    return memory;
}

// The host changes the input between two launches, with no call that the tracer could see.
SCENARIO(managed_input)
{
    half *in = allocate_managed(), *out = allocate<half>(N);
    std::fill(in, in + N, half(1.0));
    square<<<1, N>>>(in, out);
    MUST(cudaDeviceSynchronize());
    in[SPIKE] = spiked()[SPIKE];
    GUILTY(square<<<1, N>>>(in, out));
    read_back(out, N);
}

SCENARIO(managed_output)
{
    half *out = allocate_managed();
    square_into(out);
    MUST(cudaDeviceSynchronize());
    show_bits(out, BYTES);
}

SCENARIO(origin_freed)
{
    half *first = squares(), *out = allocate<half>(N);
    scale<<<1, N>>>(first, out, 0.5F);
    MUST(cudaFree(first));
    read_back(out, N);
}

// The freed tensor's Inf, and its format, must not be remembered of the memory's next use.
SCENARIO(free_then_reuse)
{
    MUST(cudaFree(squares()));
    read_back(on_device(std::vector<short>(N, 0x7C00)), N);
}

SCENARIO(before_a_reset)
{
    read_back(squares(), N);
    MUST(cudaDeviceReset());
}

SCENARIO(after_a_reset)
{
    fill<<<1, N>>>(allocate<half>(N), 1.0F);
    MUST(cudaDeviceReset());
    read_back(squares(), N);
}

SCENARIO(illegal_access)
{
    half *out = squares();
    read_back(out, N);
    square<<<1, N>>>((half *)16, out);
    printf("status %d\n", cudaDeviceSynchronize());
    square<<<1, N>>>(out, out);
    printf("status %d\n", cudaGetLastError());
}

SCENARIO(first_op_with_a_loader_error_pending)
{
    half *out = allocate<half>(N);
    dlopen("libnowhere.so", RTLD_NOW);
    MUST(cudaMemset(out, 0, BYTES));
    const char *error = dlerror();
    printf("pending %d\n", error && strstr(error, "libnowhere.so: cannot open"));
}
