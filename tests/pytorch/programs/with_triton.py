"""Kernels written in Triton."""

import nantrace
import torch
import torch._inductor.config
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


def squares_of(source, factor):
    order, total = torch.arange(SIZE, device=source.device), source.new_zeros(1)
    target = source.new_empty(8, 8, dtype=torch.float16)
    square_kernel[(1,)](source, order, total, target, factor, SIZE)
    return target


def square(device, factor, is_compiled=False):
    nantrace.step(0)
    torch._inductor.config.compile_threads = 1
    function = torch.compile(squares_of, fullgraph=True) if is_compiled else squares_of
    source = torch.linspace(0, 1, 2 * SIZE, device=device)[SIZE:]
    return repr(function(source, factor).float().mean().item())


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
