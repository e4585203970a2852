"""Runs PyTorch operators and a tiny GPT on the GPU and on the CPU, and compares the results.

Each argument is a case: operator-NAME-DTYPE, attention-BACKEND-DTYPE or
training-BACKEND-OPTIMIZER-DTYPE. Prints one JSON object that maps each case to null, or to how the
two devices disagree.
"""

import copy
import json
import math
import sys

import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
TOLERANCES = {"fp32": 1e-4, "fp16": 1e-2, "bf16": 6e-2}
LOSS_TOLERANCES = {"fp32": 1e-4, "fp16": 2e-3, "bf16": 2e-2}
BACKENDS = {
    "math": SDPBackend.MATH,
    "flash": SDPBackend.FLASH_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
}
ROWS, COLUMNS = 40, 80
VOCABULARY, WIDTH, HEADS, BATCH, LENGTH, STEPS = 64, 32, 2, 4, 16, 3


def row_numbers(x):
    """Indices of rows, with repeats."""
    return torch.arange(ROWS, device=x.device) ** 2 % ROWS


def images(x):
    return x.view(2, 4, 20, 20)


def gradient(operator):
    """An operator that gives the gradient of another."""

    def differentiate(x):
        leaf = x.clone().requires_grad_()
        output = operator(leaf)
        weights = torch.arange(output.numel(), device=x.device).cos().view_as(output)
        return torch.autograd.grad(output, leaf, weights.to(output.dtype))[0]

    return differentiate


def in_tenths(statistic):
    """The devices draw different random numbers, so only rounded statistics can agree."""
    return statistic.mul(10).round()


COMPOSED_OPERATORS = {
    "power": lambda x: x.abs() ** 1.7,
    "divide_by_zero": lambda x: x / (x > 0),
    "overflow_in_cast": lambda x: (x.float() * 4e4).half().isinf(),
    "cast_to_fp8": lambda x: (x * 64).to(torch.float8_e4m3fn).float(),
    "in_fp64": lambda x: x.double().mul(1e6).sin(),
    "integer_division": lambda x: (x.long() << 40).div(-7, rounding_mode="floor") % 1000,
    "where": lambda x: torch.where(x > 0, x, 0),
    "strided_add": lambda x: x[:, :ROWS].T + x[:, ROWS:],
    "cat": lambda x: torch.cat([x, x[:3], x[7:]]),
    "sum_of_columns": lambda x: x.sum(0),
    "long_sum": lambda x: x.float().abs().repeat(64, 1).sum(),
    "cumsum": lambda x: x.float().cumsum(1),
    "long_cumsum": lambda x: (x > 0).repeat(8, 1).flatten().cumsum(0),
    "sort": lambda x: x.sort(1).values,
    "long_sort": lambda x: x.repeat(3, 1).flatten().sort().values,
    "topk": lambda x: x.topk(3).values,
    "unique": lambda x: x.round().long().unique(),
    "nonzero": lambda x: (x > 1).nonzero(),
    "index": lambda x: x[row_numbers(x)],
    "gather": lambda x: x.gather(0, row_numbers(x)[:, None]),
    "index_add": lambda x: x.index_add(0, row_numbers(x), x),
    "index_put": lambda x: x.index_put((row_numbers(x),), x, accumulate=True),
    "embedding_gradient": gradient(lambda x: functional.embedding(row_numbers(x), x)),
    "long_softmax": lambda x: x.flatten().softmax(0) * 1000,
    "softmax_gradient": gradient(lambda x: x.softmax(1)),
    "logsumexp": lambda x: x.logsumexp(1),
    "rms_norm": lambda x: functional.rms_norm(x, (COLUMNS,)),
    "layer_norm_gradient": gradient(lambda x: functional.layer_norm(x, (COLUMNS,))),
    "group_norm": lambda x: functional.group_norm(images(x), 2),
    "batch_norm": lambda x: functional.batch_norm(images(x), None, None, training=True),
    "cross_entropy": lambda x: functional.cross_entropy(x, row_numbers(x)),
    "binary_cross_entropy": lambda x: functional.binary_cross_entropy_with_logits(x, x.sigmoid()),
    "max_pool": lambda x: functional.max_pool2d(images(x), 2),
    "convolution": lambda x: functional.conv2d(images(x), x[0, :72].view(2, 4, 3, 3)),
    "matrix_product": lambda x: x @ x.T,
    "matrix_by_vector": lambda x: x @ x[0],
    "randn": lambda x: in_tenths(torch.randn_like(x.repeat(8, 1)).std()),
    "dropout": lambda x: in_tenths(functional.dropout(x.new_ones(20000), 0.5).mean()),
}


def assert_close(on_gpu, on_cpu, tolerance):
    torch.testing.assert_close(on_gpu.cpu(), on_cpu, rtol=tolerance, atol=tolerance, equal_nan=True)


def compare_operator(name, dtype):
    operator = COMPOSED_OPERATORS.get(name) or getattr(torch, name, None)
    operator = operator or getattr(functional, name)
    x = torch.randn(ROWS, COLUMNS).to(DTYPES[dtype])
    assert_close(operator(x.cuda()), operator(x), TOLERANCES[dtype])


def attention_and_gradient(packed, backend):
    packed = packed.clone().requires_grad_()
    with sdpa_kernel(BACKENDS[backend]):
        output = functional.scaled_dot_product_attention(*packed, is_causal=True)
    output.backward(packed[0].detach())
    return torch.cat([output.detach()[None], packed.grad]).float()


def compare_attention(backend, dtype):
    packed = torch.randn(3, 1, HEADS, 70, 32).to(DTYPES[dtype])
    expected = attention_and_gradient(packed.float(), "math")
    assert_close(attention_and_gradient(packed.cuda(), backend), expected, TOLERANCES[dtype])


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x):
        heads = self.project(x).view(BATCH, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.feed_forward(x)


class TinyGpt(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.randn(LENGTH, WIDTH))
        self.layers = nn.Sequential(
            Block(), Block(), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY, bias=False)
        )

    def forward(self, text):
        logits = self.layers(self.tokens(text[:, :-1]) + self.positions)
        return functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())


def train(model, text, dtype, optimizer_kind):
    """The loss and the gradient's norm at each step."""
    device = text.device.type
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3, **{optimizer_kind: True})
    scaler = torch.amp.GradScaler(device, enabled=dtype == "fp16")
    history = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        with torch.autocast(device, DTYPES[dtype], enabled=dtype != "fp32"):
            loss = model(text)
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        history.append([loss.item(), norm.item()])
    assert math.isfinite(history[-1][0]) and history[-1][0] < history[0][0], "nothing was learnt"
    return torch.tensor(history)


def compare_training(backend, optimizer_kind, dtype):
    model = TinyGpt()
    text = torch.randint(VOCABULARY, (BATCH, LENGTH + 1))
    with sdpa_kernel(BACKENDS[backend]):
        on_gpu = train(copy.deepcopy(model).cuda(), text.cuda(), dtype, optimizer_kind)
    assert_close(on_gpu, train(model, text, dtype, optimizer_kind), LOSS_TOLERANCES[dtype])


COMPARISONS = {
    "operator": compare_operator,
    "attention": compare_attention,
    "training": compare_training,
}


def disagreement(case):
    kind, *choices = case.split("-")
    torch.manual_seed(0)
    try:
        COMPARISONS[kind](*choices)
    except (AssertionError, RuntimeError) as error:
        return str(error)
    return None


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.backends.cudnn.enabled = False
    json.dump({case: disagreement(case) for case in sys.argv[1:]}, sys.stdout, indent=1)
