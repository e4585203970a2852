"""Programs that go wrong with no NaN to show for it, and healthy ones that look like them."""

import torch
import torch.nn.functional as F
from torch import nn

WIDTH = 16


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def train(model, batches, optimizer=None, after_step=lambda: None, loss_factor=1.0):
    optimizer = optimizer or torch.optim.SGD(model.parameters(), lr=0.0)
    for batch in batches:
        loss = model(batch).float().square().mean() * loss_factor
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        after_step()


def evaluate(device, function, batches):
    """Each batch is a step, in which `function` runs in the module `0`."""
    model = nn.Sequential(Apply(function))
    for batch in batches:
        model(batch.to(device)).float().sum().item()


def late_outlier():
    """fp16 batches; from step 3 on they hold a value whose square and exponential overflow."""
    for step in range(6):
        batch = torch.randn(4, WIDTH).half()
        batch[0, 0] = 300 if step >= 3 else 1
        yield batch


SINKS = {
    "rsqrt": lambda x: x * torch.rsqrt(x.square().mean(-1, keepdim=True)),
    "division": lambda x: x / x.square().sum(-1, keepdim=True),
    "nan_to_num": lambda x: x.square().nan_to_num(),
    "clamp at the limit": lambda x: x.square().clamp(max=64504),
    "integers": lambda x: x.square().int(),
    "tanh": lambda x: torch.tanh(x**3),
    "sigmoid by hand": lambda x: 1 / (1 + x.exp()),
    "low clamp": lambda x: x.square().clamp(max=10),
    "selection": lambda x: torch.where(x < 10, x.square(), x),
    "comparison": lambda x: x.square() > 4,
    "softmax of -Inf": lambda x: (-x.square()).softmax(-1),
    "exp of -Inf": lambda x: (-x.square()).exp(),
    "reciprocal of zero": lambda x: 1 / (1 / (x * 0)),
}


def overflow_into(device, sink):
    evaluate(device, SINKS[sink], late_outlier())


def under_autocast(x):
    with torch.autocast(x.device.type, dtype=torch.bfloat16):
        return count(x).float()[:, None] @ torch.ones(1, 2, device=x.device)


def count(x, **options):
    return torch.arange(len(x), device=x.device, **options)


POSITIONS = {
    "bf16 arange": lambda x: count(x, dtype=torch.bfloat16) * 0.5,
    "fp16 arange": lambda x: count(x, dtype=torch.float16) * 0.5,
    "bf16 cast": lambda x: count(x).bfloat16() * 0.5,
    "fp16 cast": lambda x: count(x).half() * 0.5,
    "cumsum of a mask": lambda x: ((x > -9).long().cumsum(0) - 1).bfloat16() * 0.5,
    "interpolated": lambda x: (count(x) / 4).bfloat16().sin(),
    "autocast": under_autocast,
    "fp32": lambda x: (count(x).float() * 0.5).sin().bfloat16(),
    "every fourth": lambda x: count(x)[: len(x) // 4].mul(4).bfloat16().sin(),
    "start of a table": lambda x: count(x, dtype=torch.bfloat16)[:100] * 0.5,
    "unused": lambda x: (count(x, dtype=torch.bfloat16), x)[1],
    "no positions": lambda x: (x * 1000).round().bfloat16() * 0.5,
}


def positions(device, way, *lengths):
    evaluate(device, POSITIONS[way], [torch.rand(length) for length in lengths])


class Table(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("positions", torch.arange(1024.0))

    def forward(self, x):
        return x * self.positions[: len(x)]


def table_cast_with_the_model(device, *lengths):
    model = Table().to(device, torch.bfloat16)
    for length in lengths:
        model(torch.ones(length, device=device))


class KahanSGD(torch.optim.Optimizer):
    def __init__(self, parameters, lr):
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for parameter in group["params"]:
                state = self.state[parameter]
                remainder = state.setdefault("remainder", torch.zeros_like(parameter))
                remainder.add_(parameter.grad, alpha=-group["lr"])
                before = parameter.clone()
                parameter.add_(remainder)
                remainder.add_(before - parameter)


OPTIMIZERS = {
    "adam": lambda parameters, lr: torch.optim.AdamW(parameters, lr, foreach=False),
    "foreach": lambda parameters, lr: torch.optim.AdamW(parameters, lr, foreach=True),
    "fused": lambda parameters, lr: torch.optim.AdamW(parameters, lr, fused=True),
    "sgd": torch.optim.SGD,
    "kahan": KahanSGD,
}


def layers(device, dtype):
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH))
    return model.to(device, dtype)


def batches(device, dtype, steps):
    return (torch.randn(8, WIDTH).to(device, dtype) for _ in range(steps))


def bf16_weights(device, name, *rates):
    """A step for each learning rate."""
    model = layers(device, torch.bfloat16)
    optimizer = OPTIMIZERS[name](model.parameters(), rates[0])
    later_rates = iter(rates[1:])

    def set_rate():
        optimizer.param_groups[0]["lr"] = next(later_rates, 0)

    train(model, batches(device, torch.bfloat16, len(rates)), optimizer, set_rate)


def moving_average(device, dtype):
    model = layers(device, torch.float32)
    average = torch.randn(WIDTH, WIDTH).to(device, getattr(torch, dtype))

    def update_average():
        average.lerp_(model[0].weight.detach().to(average.dtype), 1e-4)

    train(model, batches(device, torch.float32, 6), after_step=update_average)


def small_gradients(device, loss_factor):
    model = layers(device, torch.float32)
    model.forward = torch.autocast(device, dtype=torch.float16)(model.forward)
    train(model, batches(device, torch.float32, 6), loss_factor=loss_factor)


def warning_then_fault(device, fed):
    """Tokens are zeroed from step 3 on, and at step 5 something is divided by its length."""
    model = nn.Sequential(Apply(SINKS["rsqrt"]))
    for step, batch in enumerate(late_outlier()):
        normalized = model(batch.to(device))
        if step == 5:
            vectors = normalized * 2 if fed else torch.zeros_like(batch)
            F.normalize(vectors, eps=0).sum().item()
