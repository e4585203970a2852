"""Kernels written in Triton."""

import nantrace
import torch
import triton
import triton.language as tl

SIZE = 64


@triton.jit
def put(where, values):
    tl.store(where, values.to(tl.float16))


@triton.jit
def square_kernel(source, order, total, target, factor, size: tl.constexpr):
    places = tl.load(order + tl.arange(0, size))
    values = tl.load(source + places) * factor
    slots = target + places
    put(slots, values * values)
    tl.atomic_add(total, 1.0)


def square(device, factor):
    nantrace.step(0)
    source = torch.linspace(0, 1, 2 * SIZE, device=device)[SIZE:]
    order, total = torch.arange(SIZE, device=device), torch.zeros(1, device=device)
    target = torch.empty(8, 8, dtype=torch.float16, device=device)
    square_kernel[(1,)](source, order, total, target, factor, SIZE)
    return repr(target.float().mean().item())


def time_once(call, quantiles):
    call()
    return [1.0] * len(quantiles)


@triton.autotune(
    [triton.Config({"scale": 1.0}), triton.Config({"scale": 1e30})],
    key=[],
    restore_value=["values"],
    do_bench=time_once,
)
@triton.jit
def scale_kernel(values, size: tl.constexpr, scale: tl.constexpr):
    places = values + tl.arange(0, size)
    tl.store(places, tl.load(places) * scale)


def autotune(device):
    """The configuration that loses overflows."""
    nantrace.step(0)
    values = torch.ones(SIZE, dtype=torch.float16, device=device)
    scale_kernel[(1,)](values, SIZE)
    return values.sum().item()
