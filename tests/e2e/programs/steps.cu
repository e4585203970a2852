// Loops, with and without the C API. A faulty one overflows in a layer at step BAD_STEP.
#include "tests/e2e/programs/matrix.h"
#include "tracer/include/nantrace.h"

constexpr int SIDE = 4, SIZE = SIDE * SIDE, LAYERS = 3, STEPS = 30, BAD_STEP = 13;
static const int64_t sizes[] = {SIDE, SIDE};

__global__ void load_batch(half *batch, float value)
{
    batch[threadIdx.x] = value;
}

__global__ void add_to_loss(const half *output, float *loss)
{
    *loss = *loss / 2 + float(output[0]);
}

// Each layer doubles its input.
struct Model {
    cublasHandle_t handle = new_handle();
    half *weights[LAYERS], *activations[LAYERS + 1];
    float *loss = on_device<float>({0});

    Model()
    {
        for (half *&layer : weights)
            fill<<<1, SIZE>>>(layer = allocate<half>(SIZE), 2.0F / SIDE);
        for (half *&activation : activations)
            activation = allocate<half>(SIZE);
    }

    void multiply(const half *a, const half *b, half *c) const
    {
        half one = 1.0, zero = 0.0;
        GUILTY(MUST(cublasHgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, SIDE,
                                b, SIDE, &zero, c, SIDE)));
    }

    void layers() const
    {
        for (int i = 0; i < LAYERS; i++)
            multiply(weights[i], activations[i], activations[i + 1]);
    }

    void forward(bool too_large) const
    {
        load_batch<<<1, SIZE>>>(activations[0], faulty && too_large ? 20000 : 1);
        layers();
        add_to_loss<<<1, 1>>>(activations[LAYERS], loss);
    }
};

static void train(const Model &model, int read_every, int steps = STEPS)
{
    for (int step = 0; step < steps; step++) {
        model.forward(step == BAD_STEP);
        if ((step + 1) % read_every == 0)
            read_back(model.loss, 1);
    }
}

SCENARIO(read_every_step)
{
    train(Model(), 1);
}

SCENARIO(read_every_tenth_step)
{
    train(Model(), 10);
}

SCENARIO(read_at_the_end)
{
    train(Model(), STEPS);
}

SCENARIO(after_a_warm_up)
{
    Model model;
    for (int i = 0; i < 3; i++) {
        model.forward(false);
        read_back(model.loss, 1);
    }
    train(model, 1);
}

// Nothing but the first layer's tensors tells where a step begins.
SCENARIO(layers_alone)
{
    Model model;
    half *input = model.activations[0], *output = model.activations[LAYERS];
    load_batch<<<1, SIZE>>>(input, faulty ? 1.5F : 0);
    for (int step = 0; step < STEPS; step++) {
        model.layers();
        scale<<<1, SIZE>>>(output, input, 0.25F); // so the input doubles with each step
        read_back(output, SIZE);
    }
}

SCENARIO(again_and_again)
{
    Model model;
    for (int step = 0; step < STEPS; step++) {
        MUST(cudaMemset(model.loss, 0, sizeof(float)));
        model.forward(step >= BAD_STEP);
        read_back(model.loss, 1);
    }
}

// The value passes through more ops than the tracer keeps before anyone looks at it.
SCENARIO(long_before_its_symptom)
{
    Model model;
    float *average = on_device<float>({0});
    for (int step = 0; step < 300; step++) {
        nantrace_step(step);
        MUST(cudaMemset(model.loss, 0, sizeof(float)));
        model.forward(step == BAD_STEP);
        add_to_loss<<<1, 1>>>(model.activations[LAYERS], average);
    }
    read_back(average, 1);
}

SCENARIO(long_run)
{
    train(Model(), 1, 1000);
}

SCENARIO(then_waits_for_input)
{
    train(Model(), 1, BAD_STEP + 1);
    getchar();
    puts("went on");
}

// Each slice has a product of its own, and then one kernel reads them all.
SCENARIO(slices_then_the_whole)
{
    Model model;
    half *inputs = allocate<half>(LAYERS * SIZE), *slices = allocate_dirty<half>(LAYERS * SIZE);
    half *out = allocate<half>(LAYERS * SIZE);
    for (int i = 0; i < LAYERS; i++) {
        load_batch<<<1, SIZE>>>(inputs + i * SIZE, faulty && i == LAYERS - 1 ? 40000 : 1);
        model.multiply(model.weights[i], inputs + i * SIZE, slices + i * SIZE);
    }
    scale<<<1, LAYERS * SIZE>>>(slices, out, 0.5F);
    read_back(out, LAYERS * SIZE);
}

// The program reads nothing back, so the marked loss alone shows the fault.
SCENARIO(marked_loss)
{
    Model model;
    nantrace_tensor("w1", model.weights[1], NANTRACE_FP16, NANTRACE_PARAMETER, 2, sizes);
    nantrace_tensor("h2", model.activations[2], NANTRACE_FP16, NANTRACE_NO_ROLE, 2, sizes);
    for (int step = 0; step < STEPS; step++) {
        nantrace_step(5000 + step);
        model.forward(step == BAD_STEP);
        nantrace_loss(model.loss, NANTRACE_FP32, 1, nullptr);
    }
    MUST(cudaDeviceSynchronize());
}

extern "C" __global__ void descend(half *weights, const half *gradient)
{
    weights[threadIdx.x] -= gradient[threadIdx.x] * half(0.001);
}

// The gradient overflows in one step, and a healthy run skips that step's update.
SCENARIO(overflow_in_a_gradient)
{
    Model model;
    half *weights = model.weights[0], *gradient = allocate<half>(SIZE);
    nantrace_tensor("w0", weights, NANTRACE_FP16, NANTRACE_PARAMETER, 2, sizes);
    nantrace_tensor("w0.grad", gradient, NANTRACE_FP16, NANTRACE_GRADIENT, 2, sizes);
    for (int step = 0; step <= BAD_STEP; step++) {
        nantrace_step(step);
        load_batch<<<1, SIZE>>>(model.activations[0], 2);
        nantrace_loss(model.loss, NANTRACE_FP32, 1, nullptr);
        GUILTY(scale<<<1, SIZE>>>(model.activations[0], gradient, step == BAD_STEP ? 60000 : 1));
        if (faulty || step != BAD_STEP)
            descend<<<1, SIZE>>>(weights, gradient);
    }
    MUST(cudaDeviceSynchronize());
}

SCENARIO(checked_on_a_stream)
{
    cudaStream_t stream = new_stream();
    half *in = on_device(spiked()), *out = allocate<half>(N);
    GUILTY(square<<<1, N, 0, stream>>>(in, out));
    nantrace_check("squares", out, NANTRACE_FP16, N, stream);
    MUST(cudaDeviceSynchronize());
}

SCENARIO(checked_on_the_host)
{
    std::vector<float> data = spiked<float>(NAN);
    GUILTY(nantrace_check("data", data.data(), NANTRACE_FP32, N, NANTRACE_HOST));
}

// A parameter's memory is reused for scratch work, in which an overflow does no harm.
SCENARIO(not_forgotten)
{
    half *in = on_device(std::vector<half>(SIZE, 300.0)), *memory = allocate<half>(SIZE);
    nantrace_step(0);
    nantrace_tensor("old", memory, NANTRACE_FP16, NANTRACE_PARAMETER, 2, sizes);
    if (!faulty)
        nantrace_forget(memory);
    GUILTY(square<<<1, SIZE>>>(in, memory));
    MUST(cudaDeviceSynchronize());
}

SCENARIO(bad_arguments)
{
    half *in = on_device(spiked()), *out = allocate<half>(N);
    const int64_t negative = -1, too_many = N + 1;
    nantrace_tensor("odd", out, nantrace_format(0), NANTRACE_NO_ROLE, 2, sizes);
    nantrace_tensor("negative", out, NANTRACE_FP16, NANTRACE_NO_ROLE, 1, &negative);
    nantrace_tensor(nullptr, out, NANTRACE_FP16, NANTRACE_NO_ROLE, 99, nullptr);
    nantrace_tensor("long", out, NANTRACE_FP16, NANTRACE_NO_ROLE, 1, &too_many);
    nantrace_forget(nullptr);
    nantrace_check("null", nullptr, NANTRACE_FP16, N, nullptr);
    nantrace_check("negative", in, NANTRACE_FP16, -1, nullptr);
    nantrace_check("overlong", in, NANTRACE_FP16, N + 1, nullptr);
    GUILTY(square<<<1, N>>>(in, out));
    read_back(out, N);
}
