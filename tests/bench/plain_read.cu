// The least that a kernel can do with every byte: the yardstick for the device scan.

constexpr unsigned LOADS_IN_FLIGHT = 4;

// `count` must be a multiple of the vectors that a block loads at once.
extern "C" __global__ void plain_read(const uint4 *vectors, size_t count, unsigned *sink)
{
    size_t block_vectors = size_t{blockDim.x} * LOADS_IN_FLIGHT;
    unsigned sum = 0;
    for (size_t first = blockIdx.x * block_vectors + threadIdx.x; first < count;
         first += gridDim.x * block_vectors) {
#pragma unroll
        for (unsigned load = 0; load < LOADS_IN_FLIGHT; load++) {
            uint4 vector = __ldg(&vectors[first + load * blockDim.x]);
            sum ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
        }
    }
    if (sum == 1) // seldom true, but the compiler cannot know
        *sink = sum;
}
