"""One small fault for each rule that gives an ATen op its cause."""

import io

import nantrace
import torch
import torch.nn.functional as F
from torch import nn

INF = float("inf")


def half(*values):
    return torch.tensor(values, dtype=torch.float16)


def single(*values):
    return torch.tensor(values, dtype=torch.float32)


def mask():
    return single(1, 2).masked_fill(torch.tensor([False, True]), -INF)


def least_mask():
    return half(0, torch.finfo(torch.float16).min)


def large(*sizes, value=300):
    return torch.full(sizes, value, dtype=torch.float16)


EXPRESSIONS = {
    "add": lambda: half(1, 40000) + half(1, 40000),
    "add_with_alpha": lambda: half(1, 2).add(half(1, 1000), alpha=100),
    "multiply": lambda: half(1, 300) * half(1, 400),
    "multiply_in_a_list": lambda: torch._foreach_mul([half(9, 9), half(1, 300)], 400)[1],
    "sum": lambda: large(400).sum(),
    "running_sum": lambda: large(400).cumsum(0),
    "matmul": lambda: large(2, 8) @ large(8, 2),
    "convolution": lambda: F.conv1d(large(1, 2, 5), large(1, 2, 3)),
    "square": lambda: half(1, 300) ** 2,
    "exp": lambda: single(1, 100).exp(),
    "variance": lambda: half(-400, 400).var(),
    "mse": lambda: F.mse_loss(half(1, 400), half(1, -400), reduction="none"),
    "small_divisor": lambda: half(1, 100) / half(1, 0.001),
    "small_temperature": lambda: half(1, 10) / 1e-4,
    "cast": lambda: single(1, 1e5).half(),
    "mask_constant": lambda: single(0, -1e9).half()[1:].softmax(0),
    "two_masks": lambda: (least_mask() + least_mask())[1:].softmax(0),
    "masked_row": lambda: mask()[1:].softmax(0),
    "mask_times_zero": lambda: mask() * single(1, 0),
    "mask_less_mask": lambda: mask() - mask(),
    "zero_divisor": lambda: single(1, 1) / (single(1, 2) - 2),
    "zero_number": lambda: single(1, 1) / 0,
    "zero_by_zero": lambda: single(0).sum() / (single(1) > 2).sum(),
    "log_of_zero": lambda: single(0, 0.3, 0.5).log() * single(0, 1, 1),
    "eps_added": lambda: (half(0, 1) + 1e-8).rsqrt(),
    "eps_clamped": lambda: F.normalize(half(0, 0), dim=0),
    "square_underflows": lambda: half(1, 1) / (half(1e-4, 1) ** 2).sqrt(),
    "cast_underflows": lambda: single(1e-10, 1).half().reciprocal(),
    "masked_to_zero": lambda: (half(3, 1) * half(0, 1)).reciprocal(),
    "log_of_softmax": lambda: single(0, 199, 200).softmax(0).log().sum(),
    "root_of_negative": lambda: (single(1, 2) - 1.5).sqrt(),
    "log_of_negative": lambda: single(-1, 2).log(),
    "fractional_power": lambda: single(-8, 2) ** 0.3,
    "acos": lambda: single(0, 1.0000001).acos(),
    "ignored_targets": lambda: F.cross_entropy(torch.ones(2, 3), torch.tensor([-100, -100])),
    "empty_mean": lambda: single(1)[single(1) > 2].mean(),
    "lone_std": lambda: single(1).std(),
    "singular_matrix": lambda: torch.linalg.inv_ex(torch.zeros(2, 2)).inverse,
    "nan_scalar": lambda: single(1, 2) * float("nan"),
    "unexplained": lambda: torch.special.zeta(single(1, 2), single(1, 1)),
}


def expression(_device, name):
    nantrace.check(EXPRESSIONS[name]())


def train(model, loss_of, steps=3, clip=False, **options):
    optimizer = torch.optim.Adam(model.parameters(), **options)
    for step in range(steps):
        optimizer.zero_grad()
        loss_of(step).backward()
        if clip:
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


def adam_in_half(device, foreach):
    model = nn.Linear(4, 4).to(device).half()
    batch = torch.ones(2, 4).to(device).half()
    train(model, lambda _: model(batch).float().sum() * 1e-4, foreach=foreach)


def overflow_in_fp32(_device, clip):
    model = nn.Linear(4, 4)
    train(model, lambda step: (model(torch.ones(2, 4)) * 1e15**step * 1e15).sum(), clip=clip)


def root_of_zero(_device):
    model = nn.Linear(4, 4)
    train(model, lambda _: (model.weight - model.weight.detach()).square().sum().sqrt())


def discarded_branch(_device):
    model = nn.Linear(4, 4)

    def loss_of(_step):
        x = model(torch.ones(2, 4)) + 200
        return torch.where(x > 0, x, x.exp() - 1).sum()

    train(model, loss_of)


def bad_sample(_device):
    model = nn.Sequential(nn.Linear(4, 4))

    def loss_of(step):
        samples = torch.ones(6, 4).numpy().copy()
        samples[4, 1] = float("nan") if step == 2 else 0
        return model(torch.stack([torch.from_numpy(row) / 255 for row in samples])).sum()

    train(model, loss_of)


def bad_checkpoint(_device, assign):
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    file = io.BytesIO()
    with nantrace.pause():
        torch.save(model.state_dict() | {"1.bias": single(0, 0, float("nan"), 0)}, file)
    model.load_state_dict(torch.load(io.BytesIO(file.getvalue())), assign=assign)
    train(model, lambda _: model(torch.ones(2, 4)).sum())


def overflow_in_one_row_of_heads(_device):
    queries = torch.ones(4, 3, 5, 8, dtype=torch.float16)
    queries[2] = 200
    model = nn.Linear(5, 1).half()

    def loss_of(step):
        logits = (queries * step) @ queries.mT
        return model((logits / 8).softmax(-1)).float().sum()

    train(model, loss_of, eps=1e-3)


def input_of_another_dtype(_device):
    nn.Sequential(nn.Linear(4, 4))((torch.ones(2, 4).double() * 2).relu())


def mixed_dtypes_and_wrong_shapes(_device):
    return half(1, 2) + single(1, 2, 3)
