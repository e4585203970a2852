// Trains one layer of causal attention, in fp16, to name the token before the current one.
//
// The learning rate warms up to a peak that is far too high. The loss falls at first. But nothing
// normalises the queries and keys, so they grow until their product no longer fits in fp16, and the
// loss is NaN. With --fixed the peak is a sensible one. The program knows nothing of nantrace.
#include "matrix.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

constexpr int BATCH = 16, LENGTH = 8, TOKENS = BATCH * LENGTH;
constexpr int VOCABULARY = 8, WIDTH = 32;
constexpr int FEATURES = VOCABULARY + LENGTH; // a token and its position, each one-hot
constexpr int STEPS = 70, WARM_UP_STEPS = 60;
constexpr int BLOCK = 128;

// Each of these kernels gives a thread one row: a token's scores, or its logits.

__global__ void mask_future(half *scores)
{
    half *row = scores + threadIdx.x * LENGTH;
    for (int key = threadIdx.x % LENGTH + 1; key < LENGTH; key++)
        row[key] = -INFINITY;
}

template <int N> __device__ void softmax_row(float (&result)[N], const half *row, float scale)
{
    float greatest = -INFINITY, sum = 0;
    for (int i = 0; i < N; i++)
        greatest = fmaxf(greatest, row[i]);
    for (int i = 0; i < N; i++) {
        result[i] = expf((float(row[i]) - greatest) * scale);
        sum += result[i];
    }
    for (int i = 0; i < N; i++)
        result[i] /= sum;
}

__global__ void softmax(half *attention, const half *scores, float scale)
{
    int start = threadIdx.x * LENGTH;
    float weights[LENGTH];
    softmax_row(weights, scores + start, scale);
    for (int i = 0; i < LENGTH; i++)
        attention[start + i] = weights[i];
}

__global__ void softmax_backward(half *d_scores, const half *d_attention, const half *attention,
                                 float scale)
{
    int start = threadIdx.x * LENGTH;
    float mean = 0;
    for (int i = start; i < start + LENGTH; i++)
        mean += float(attention[i]) * float(d_attention[i]);
    for (int i = start; i < start + LENGTH; i++)
        d_scores[i] = float(attention[i]) * (float(d_attention[i]) - mean) * scale;
}

// Writes each token's loss, and the gradient of their mean.
__global__ void cross_entropy(float *losses, half *d_logits, const half *logits, const int *targets)
{
    int start = threadIdx.x * VOCABULARY, target = targets[threadIdx.x];
    float chances[VOCABULARY];
    softmax_row(chances, logits + start, 1);
    for (int i = 0; i < VOCABULARY; i++) {
        d_logits[start + i] = (chances[i] - (i == target)) / TOKENS;
        if (i == target)
            losses[threadIdx.x] = -logf(chances[i] + 1e-30f);
    }
}

// One thread for each weight. It updates the fp32 master, and rounds that to fp16.
__global__ void adam(half *weights, float *master, float *mean, float *variance,
                     const half *gradients, float learning_rate, int updates)
{
    constexpr float BETA1 = 0.9f, BETA2 = 0.95f, EPSILON = 1e-8f;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float gradient = gradients[i];
    mean[i] = BETA1 * mean[i] + (1 - BETA1) * gradient;
    variance[i] = BETA2 * variance[i] + (1 - BETA2) * gradient * gradient;

    float spread = sqrtf(variance[i] / (1 - powf(BETA2, updates))) + EPSILON;
    master[i] -= learning_rate * mean[i] / (1 - powf(BETA1, updates)) / spread;
    weights[i] = master[i];
}

static std::mt19937 generator(1);

template <typename T> static void upload(T *device, const std::vector<T> &host)
{
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
}

// A weight or an activation, with its gradient.
struct Tensor : Matrix {
    Matrix gradient;

    Tensor(Arena &arena, int batch, int rows, int columns)
        : Matrix(arena, batch, rows, columns), gradient(arena, batch, rows, columns)
    {
    }
};

struct Weight : Tensor {
    float *master, *mean, *variance;

    Weight(Arena &arena, int rows, int columns)
        : Tensor(arena, 1, rows, columns), master(arena.take<float>(size())),
          mean(arena.take<float>(size())), variance(arena.take<float>(size()))
    {
        std::vector<float> values(size());
        for (float &value : values)
            value = 0.6f * (float(generator()) / float(generator.max()) - 0.5f);
        upload(master, values);
        upload(data, std::vector<half>(values.begin(), values.end()));
    }
};

struct Model {
    Arena arena{1 << 18};
    float scale = 1 / sqrtf(WIDTH);

    Weight embedding{arena, FEATURES, WIDTH};
    Weight to_query{arena, WIDTH, WIDTH}, to_key{arena, WIDTH, WIDTH};
    Weight to_value{arena, WIDTH, WIDTH}, to_logits{arena, WIDTH, VOCABULARY};

    Matrix input{arena, BATCH, LENGTH, FEATURES};
    int *targets = arena.take<int>(TOKENS);
    Tensor x{arena, BATCH, LENGTH, WIDTH}, query{arena, BATCH, LENGTH, WIDTH};
    Tensor key{arena, BATCH, LENGTH, WIDTH}, value{arena, BATCH, LENGTH, WIDTH};
    Tensor scores{arena, BATCH, LENGTH, LENGTH}, attention{arena, BATCH, LENGTH, LENGTH};
    Tensor context{arena, BATCH, LENGTH, WIDTH}, logits{arena, BATCH, LENGTH, VOCABULARY};
    float *losses = arena.take<float>(TOKENS);

    void load_batch();
    void forward();
    float read_loss();
    void backward();
    void update(float learning_rate, int updates);
};

void Model::load_batch()
{
    std::vector<half> features(input.size(), 0.0f);
    std::vector<int> tokens(TOKENS), previous(TOKENS);
    for (int i = 0; i < TOKENS; i++) {
        int position = i % LENGTH;
        tokens[i] = generator() % VOCABULARY;
        previous[i] = tokens[position == 0 ? i : i - 1];
        features[i * FEATURES + tokens[i]] = 1.0f;
        features[i * FEATURES + VOCABULARY + position] = 1.0f;
    }
    upload(input.data, features);
    upload(targets, previous);
}

void Model::forward()
{
    MULTIPLY(x, input, embedding);
    MULTIPLY(query, x, to_query);
    MULTIPLY(key, x, to_key);
    MULTIPLY(value, x, to_value);
    MULTIPLY(scores, query, transposed(key));
    mask_future<<<1, TOKENS>>>(scores.data);
    softmax<<<1, TOKENS>>>(attention.data, scores.data, scale);
    MULTIPLY(context, attention, value);
    MULTIPLY(logits, context, to_logits);
    cross_entropy<<<1, TOKENS>>>(losses, logits.gradient.data, logits.data, targets);
}

float Model::read_loss()
{
    float each[TOKENS], sum = 0;
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(each, losses, sizeof each, cudaMemcpyDeviceToHost));
    for (float loss : each)
        sum += loss;
    return sum / TOKENS;
}

// For output = input weight.
static void find_weight_gradient(const Weight &weight, const Matrix &input, const Tensor &output)
{
    MULTIPLY(weight.gradient, transposed(stacked(input)), stacked(output.gradient));
}

void Model::backward()
{
    MULTIPLY(context.gradient, logits.gradient, transposed(to_logits));
    MULTIPLY(attention.gradient, context.gradient, transposed(value));
    MULTIPLY(value.gradient, transposed(attention), context.gradient);
    softmax_backward<<<1, TOKENS>>>(scores.gradient.data, attention.gradient.data, attention.data,
                                    scale);
    MULTIPLY(query.gradient, scores.gradient, key);
    MULTIPLY(key.gradient, transposed(scores.gradient), query);
    MULTIPLY(x.gradient, query.gradient, transposed(to_query));
    MULTIPLY_ADD(x.gradient, key.gradient, transposed(to_key));
    MULTIPLY_ADD(x.gradient, value.gradient, transposed(to_value));

    find_weight_gradient(to_logits, context, logits);
    find_weight_gradient(to_value, x, value);
    find_weight_gradient(to_key, x, key);
    find_weight_gradient(to_query, x, query);
    find_weight_gradient(embedding, input, x);
}

void Model::update(float learning_rate, int updates)
{
    for (Weight *w : {&embedding, &to_query, &to_key, &to_value, &to_logits})
        adam<<<w->size() / BLOCK, BLOCK>>>(w->data, w->master, w->mean, w->variance,
                                           w->gradient.data, learning_rate, updates);
}

int main(int argc, char **argv)
{
    bool fixed = argc == 2 && strcmp(argv[1], "--fixed") == 0;
    if (argc > 1 && !fixed) {
        fprintf(stderr, "usage: %s [--fixed]\n", argv[0]);
        return 2;
    }

    const float peak_rate = fixed ? 0.02f : 0.6f;
    Model model;
    for (int step = 0; step < STEPS; step++) {
        float learning_rate = peak_rate * std::min(step + 1, WARM_UP_STEPS) / WARM_UP_STEPS;
        model.load_batch();
        model.forward();
        float loss = model.read_loss();
        printf("step %2d   learning rate %.4f   loss %.7g\n", step, learning_rate, loss);
        fflush(stdout);
        if (!std::isfinite(loss))
            return 1;
        model.backward();
        model.update(learning_rate, step + 1);
    }
    CHECK(cudaDeviceSynchronize());
}
