// Two ranks over NCCL. Rank 1 makes a NaN, and rank 0 gets it.
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/programs/scenario.h"
#include "tests/sim/nccl/nccl.h"
#include "tracer/include/nantrace.h"

constexpr int RANKS = 2, VICTIM = 0, CULPRIT = 1, STEPS = 4, BAD_STEP = 2;
constexpr ncclDataType_t FP32 = ncclFloat32;

__global__ void root(const float *in, float *out)
{
    out[threadIdx.x] = sqrtf(in[threadIdx.x]);
}

// One rank's share. `mine` and `result` have a block of N for each rank.
struct Rank {
    int rank;
    ncclComm_t comm;
    cudaStream_t stream = new_stream();
    float *mine = allocate<float>(RANKS * N), *result = allocate_dirty<float>(RANKS * N);
    float *good = on_device(squares(1)), *bad = on_device(squares(-1));

    // Their roots tell the rank and the block.
    std::vector<float> squares(float sign) const
    {
        std::vector<float> values;
        for (int i = 0; i < RANKS * N; i++)
            values.push_back(powf(10 * (rank + 1) + i / N, 2));
        values[SPIKE] *= sign;
        return values;
    }

    void compute(int step)
    {
        const float *in = faulty && rank == CULPRIT && step == BAD_STEP ? bad : good;
        GUILTY(root<<<1, RANKS * N, 0, stream>>>(in, mine));
    }

    void show(const float *data, int blocks) const
    {
        std::vector<float> values(blocks * N);
        MUST(cudaStreamSynchronize(stream));
        MUST(cudaMemcpy(values.data(), data, blocks * N * sizeof(float), cudaMemcpyDeviceToHost));
        printf("rank%d", rank);
        for (int block = 0; block < blocks; block++)
            printf(" %g", values[block * N + SPIKE]);
        printf("\n");
    }

    // For a non-blocking communicator.
    void await(ncclResult_t state) const
    {
        while (state == ncclInProgress) {
            usleep(1000);
            MUST(ncclCommGetAsyncError(comm, &state));
        }
        MUST(state);
    }
};

static ncclUniqueId share_id(int rank, const int *pipe_ends)
{
    ncclUniqueId id;
    close(pipe_ends[rank == 0 ? 0 : 1]);
    if (rank == 0) {
        MUST(ncclGetUniqueId(&id));
        MUST(write(pipe_ends[1], &id, sizeof id) != sizeof id);
    } else {
        MUST(read(pipe_ends[0], &id, sizeof id) != sizeof id);
    }
    return id;
}

// No variable tells the ranks. The child's lines come first, since the parent's are buffered.
static void in_two_processes(void (*exchange)(Rank &), bool blocking = true)
{
    int pipe_ends[2], outcome = 0;
    MUST(pipe(pipe_ends));
    int rank = fork() == 0;
    MUST(cudaSetDevice(rank));
    Rank me{rank};
    ncclConfig_t config = {sizeof config, 0xcafebeef, 21400, blocking};
    me.await(ncclCommInitRankConfig(&me.comm, RANKS, share_id(rank, pipe_ends), rank, &config));
    for (int step = 0; step < STEPS; step++) {
        nantrace_step(step);
        me.compute(step);
        exchange(me);
    }
    MUST(cudaStreamSynchronize(me.stream));
    if (rank == 0)
        wait(&outcome);
    MUST(outcome);
}

#define EXCHANGE(name)                                                                             \
    static void name##_exchange(Rank &me);                                                         \
    SCENARIO(name)                                                                                 \
    {                                                                                              \
        in_two_processes(name##_exchange);                                                         \
    }                                                                                              \
    static void name##_exchange(Rank &me)

EXCHANGE(all_reduce)
{
    MUST(ncclAllReduce(me.mine, me.result, N, FP32, ncclSum, me.comm, me.stream));
    me.show(me.result, 1);
}

EXCHANGE(in_place)
{
    MUST(ncclAllReduce(me.mine, me.mine, RANKS * N, FP32, ncclAvg, me.comm, me.stream));
    me.show(me.mine, RANKS);
}

EXCHANGE(reduce_scatter)
{
    MUST(ncclReduceScatter(me.mine, me.result, N, FP32, ncclSum, me.comm, me.stream));
    me.show(me.result, 1);
}

EXCHANGE(all_gather)
{
    MUST(ncclAllGather(me.mine, me.result, N, FP32, me.comm, me.stream));
    me.show(me.result, RANKS);
}

EXCHANGE(all_to_all)
{
    MUST(ncclAlltoAll(me.mine, me.result, N, FP32, me.comm, me.stream));
    me.show(me.result, RANKS);
}

EXCHANGE(gather)
{
    float *result = me.rank == VICTIM ? me.result : nullptr;
    MUST(ncclGather(me.mine, result, N, FP32, VICTIM, me.comm, me.stream));
    if (result)
        me.show(result, RANKS);
}

EXCHANGE(scatter)
{
    const float *source = me.rank == CULPRIT ? me.mine : nullptr;
    MUST(ncclScatter(source, me.result, N, FP32, CULPRIT, me.comm, me.stream));
    me.show(me.result, 1);
}

// In the next two, the buffer that only the root uses is full of NaN on the other rank.
EXCHANGE(reduce)
{
    MUST(ncclReduce(me.mine, me.result, N, FP32, ncclSum, VICTIM, me.comm, me.stream));
    if (me.rank == VICTIM)
        me.show(me.result, 1);
}

EXCHANGE(broadcast)
{
    const float *source = me.rank == CULPRIT ? me.mine : me.result + N;
    MUST(ncclBroadcast(source, me.result, N, FP32, CULPRIT, me.comm, me.stream));
    me.show(me.result, 1);
}

EXCHANGE(bcast)
{
    float *buffer = me.rank == CULPRIT ? me.mine : me.result;
    MUST(ncclBcast(buffer, N, FP32, CULPRIT, me.comm, me.stream));
    me.show(buffer, 1);
}

// What is sent is written inside the group, and so after the call that sends it.
EXCHANGE(nested_groups)
{
    float *staged = me.result + N;
    MUST(ncclGroupStart());
    MUST(ncclGroupStart());
    MUST(ncclRecv(me.result, N, FP32, 1 - me.rank, me.comm, me.stream));
    MUST(ncclSend(staged, N, FP32, 1 - me.rank, me.comm, me.stream));
    MUST(ncclGroupEnd());
    scale<<<1, N, 0, me.stream>>>(me.mine, staged, 1);
    MUST(ncclGroupEnd());
    me.show(me.result, 1);
}

// More calls than the tracer has scratch areas, each on a piece of one tensor.
EXCHANGE(large_group)
{
    MUST(ncclGroupStart());
    for (int i = 0; i < N + 4; i += 2)
        MUST(ncclAllReduce(me.mine + i, me.result + i, 2, FP32, ncclSum, me.comm, me.stream));
    MUST(ncclGroupEnd());
    me.show(me.result, 1);
}

EXCHANGE(graph)
{
    static cudaGraphExec_t runnable;
    if (!runnable) {
        cudaGraph_t graph;
        MUST(cudaStreamBeginCapture(me.stream, cudaStreamCaptureModeThreadLocal));
        MUST(ncclAllReduce(me.mine, me.result, N, FP32, ncclSum, me.comm, me.stream));
        MUST(cudaStreamEndCapture(me.stream, &graph));
        MUST(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    }
    MUST(cudaGraphLaunch(runnable, me.stream));
    me.show(me.result, 1);
}

static void all_reduce_late(Rank &me)
{
    me.await(ncclAllReduce(me.mine, me.result, N, FP32, ncclSum, me.comm, me.stream));
    me.show(me.result, 1);
}

SCENARIO(non_blocking)
{
    in_two_processes(all_reduce_late, false);
}

__global__ void ncclDevKernel_Generic(float *out)
{
    out[threadIdx.x] = 1;
}

// All that is seen of an NCCL that is linked statically.
SCENARIO(kernel_alone)
{
    float *result = allocate<float>(N);
    ncclDevKernel_Generic<<<1, N>>>(result);
    read_back(result, N);
}

SCENARIO(one_process)
{
    ncclComm_t comms[RANKS];
    MUST(ncclCommInitAll(comms, RANKS, nullptr));
    std::vector<Rank> ranks;
    for (int rank = 0; rank < RANKS; rank++) {
        MUST(cudaSetDevice(rank));
        ranks.push_back({rank, comms[rank]});
        ranks[rank].compute(BAD_STEP);
    }
    MUST(ncclGroupStart());
    for (Rank &me : ranks)
        MUST(ncclAllReduce(me.mine, me.result, N, FP32, ncclSum, me.comm, me.stream));
    MUST(ncclGroupEnd());
    MUST(cudaSetDevice(VICTIM));
    ranks[VICTIM].show(ranks[VICTIM].result, 1);
}
