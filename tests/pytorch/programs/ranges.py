"""Finite runs of known ranges: steady, growing, leaping, saturating, or too wide for fp16."""

import runpy
import select
import sys

import torch
from silent_damage import WIDTH, Apply, batches, layers, train
from torch import nn


class Named(nn.Sequential):
    """Functions that run one after another, each in a module of its keyword's name."""

    def __init__(self, **functions):
        super().__init__()
        for name, function in functions.items():
            self.add_module(name, Apply(function))


def ramp(top, device, dtype):
    return torch.linspace(0, top, 100).to(device, dtype)


def two_gains(device, *tops):
    """In fp16, `small` makes twice each step's top and `large` 100 times; `masked` adds a mask."""
    mask = torch.tensor([0, torch.finfo(torch.float16).min] * 50).to(device, torch.float16)
    model = Named(small=lambda x: x * 2, large=lambda x: x * 50, masked=lambda x: x * 0 + mask)
    for batch in [ramp(top, device, torch.float16) for top in tops]:
        model(batch)


def tiny_values(device):
    """A quarter of the products are normal, a quarter subnormal, and half too small for fp16."""
    model = Named(shrink=lambda x: x * 1e-4, cut=lambda x: (x - 1e-5).relu())
    batch = torch.tensor([1, 1e-2, 1e-4, 1e-4] * 25).to(device, torch.float16)
    for _ in range(3):
        model(batch)


def growing(device, dtype, *tops):
    model = Named(grow=lambda x: x * 2)
    for batch in [ramp(top / 2, device, getattr(torch, dtype)) for top in tops]:
        model(batch)


def negative_peak(device):
    Named(negate=lambda x: x * -64)(ramp(1000, device, torch.float16))


def probing_scaler(device):
    """The scale doubles at every step until the gradients overflow, and then hovers there."""
    model = layers(device, torch.float32)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    scaler = torch.amp.GradScaler(device, init_scale=2.0**12, growth_interval=1)
    for batch in batches(device, torch.float32, 16):
        with torch.autocast(device, dtype=torch.float16):
            loss = model(batch).float().square().mean()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()


def spike(device, cause):
    """At step 12 the loss leaps: through one layer's gain, the step before's update, or neither."""
    state = {"step": 0}

    def at(step, name):
        return 50 if (state["step"], cause) == (step, name) else 1

    model = nn.Sequential(
        nn.Linear(WIDTH, WIDTH), Apply(lambda x: x * at(12, "gain")), nn.Linear(WIDTH, WIDTH)
    ).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def next_step():
        state["step"] += 1
        optimizer.param_groups[0]["lr"] = 0.01 * at(11, "update") ** 2.5

    train(model, batches(device, torch.float32, 13), optimizer, next_step)


def to_fp8(device, *tops):
    """A cast that saturates, with a scale that suits a top of 1."""
    model = Named(quantize=lambda x: (x * 448).clamp(-448, 448).to(torch.float8_e4m3fn))
    for batch in [ramp(top, device, torch.float32) for top in tops]:
        model(batch)


def too_wide_for_fp16(device):
    model = Named(
        fits=lambda x: x * 100,
        large=lambda x: x * 1000,
        dwindled=lambda x: x * 1e-10,
        vanished=lambda x: x * 1e-5,
        restored=lambda x: x * 1e10,
        eps=lambda x: x + 1e-8,
        half_masked=lambda x: x.masked_fill(x > 0.5, torch.finfo(torch.float16).min) - 30,
        masked=lambda x: x.masked_fill(x > 0.5, torch.finfo(x.dtype).min),
    )
    for batch in [ramp(top, device, torch.float32) for top in (0.1, 0.5, 1, 2)]:
        model(batch)


def many_steps(device, steps):
    """The peak lasts for one step, late in the run."""
    model = Named(gain=lambda x: x * 2)
    usual, peak = ramp(1, device, torch.float16), ramp(500, device, torch.float16)
    for step in range(steps):
        model(peak if step == steps - 100 else usual)


def script(device, path):
    sys.argv = [path, "--device", device]
    runpy.run_path(path, run_name="__main__")


if __name__ == "__main__":
    growing("cpu", "float16", 1000, 2000, 4000, 8000, 16000, 30000)
    select.select([sys.stdin], [], [], 60)  # until the test has seen the forecast
    print("ending", file=sys.stderr)
