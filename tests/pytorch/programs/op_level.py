"""Small programs whose every op the tests know."""

import contextlib
import threading

import nantrace
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader, Dataset


def operands(device):
    nantrace.step(0)
    grid = torch.arange(24.0, device=device).view(4, 6)
    pair = [torch.ones(2, device=device), torch.ones(3, device=device)]
    blank, unsized = torch.empty(6, device=device), torch.empty(0, device=device)
    mean, variance = torch.zeros(6, device=device), torch.ones(6, device=device)
    grid.t()[1:].unsqueeze(0).detach()
    grid[1:3, ::2].neg()
    grid.t().sum(1)
    grid[0].expand(3, 6) * 2.5
    grid[2].add_(grid[3], alpha=3)
    torch.exp(grid[0], out=blank)
    torch.exp(grid[0], out=unsized)
    blank[:2] = pair[0]
    grid.to(torch.float16)
    grid.max(0)
    grid.masked_fill(torch.tensor(True, device=device), -torch.inf)
    torch.cat(pair)
    grid.new_ones(1).addbmm_(grid[None], grid.t()[None])
    torch._foreach_mul_(pair, 0.5)
    torch._foreach_sqrt(pair)
    torch.native_batch_norm(grid, None, None, mean, variance, True, 0.1, 1e-5)


def long_lists(device):
    """Each is long enough to be scanned item by item. Gives the values that each op left."""
    nantrace.step(0)
    items = [torch.full((1 << 19,), float(value)) for value in (1, 2, 3)]
    halves = [item.half() for item in items]
    tracked = [item.clone().requires_grad_() * 1 for item in items]
    memory = bytearray(items[0].nbytes + 4)
    overlapping = [torch.frombuffer(memory, dtype=torch.float32, offset=at) for at in (0, 4)]
    calls = [
        (torch._foreach_mul_, items, 2),
        (torch._foreach_add_, [items[0], items[1], items[0]], 1),
        (torch._foreach_add_, items, [items[1], items[2], items[0]]),
        (torch._foreach_add_, items, halves),
        (torch._foreach_add_, overlapping, 1),
        (torch._foreach_pow_, tracked, 2),  # it copies them all first
        (torch._foreach_mul_, items, 1e38),
    ]
    values = []
    for function, updated, operand in calls:
        function(updated, operand)
        values.append([item[-1].item() if item[-1].isfinite() else None for item in updated])
    return values


def inner_ops(device):
    """Gives the ops that a profiler hears of, in an op that has often been run."""
    nantrace.step(0)
    items = [torch.ones(2) for _ in range(20)]
    for _ in range(3):
        torch._foreach_add_(items, items)
    with contextlib.suppress(RuntimeError):
        torch._foreach_add_(items, [*items[1:], torch.ones(3)])
    items[0].sin()
    with torch.profiler.profile() as profile:
        torch._foreach_add_(items, items)
    return [event.name for event in profile.events()]


def fused_optimizer(device):
    model = nn.Linear(3, 2, bias=False).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.25, eps=1e-6, fused=True)
    model(torch.ones(4, 3, device=device)).sum().backward()
    optimizer.step()


def library_ops(device):
    @torch.library.custom_op("mine::scale_into", mutates_args=["total"])
    def scale_into(total: torch.Tensor, x: torch.Tensor, factor: float) -> torch.Tensor:
        total.add_(x)
        return x * factor

    nantrace.step(0)
    total, x = torch.zeros(3, device=device), torch.ones(3, device=device)
    scale_into(total, x, 4.0)


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(context, gradient):
        return 2 * gradient * context.saved_tensors[0]


class Root(nn.Module):
    def forward(self, x):
        return x.sqrt()


def backward(device):
    model = nn.Sequential(nn.Linear(3, 3), nn.Sigmoid(), Root()).to(device)
    hidden = model(torch.ones(2, 3, device=device))
    squared = Square.apply(hidden)
    row = squared[1]
    row.sum().backward()


def threads(device):
    def work(number):
        start.wait()
        for _ in range(50):
            torch.full((number,), number, device=device).sqrt()

    nantrace.step(0)
    start = threading.Barrier(4)
    workers = [threading.Thread(target=work, args=(number,)) for number in (1, 4, 9, 16)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def parallel_kernels(device):
    """Kernels that call further ops from the threads of their own pool."""
    torch.set_num_threads(3)
    nantrace.step(0)
    scores = torch.randn(8, 6, 4, requires_grad=True)
    targets = torch.ones(6, 2, dtype=torch.long)
    nn.functional.ctc_loss(scores.log_softmax(2), targets, [7] * 6, [2] * 6).backward()


class Logarithms(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        return torch.full((3,), float(index)).log1p()


def loader_workers(device, start_method):
    model = nn.Linear(3, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for batch in DataLoader(Logarithms(), 2, num_workers=2, multiprocessing_context=start_method):
        optimizer.zero_grad()
        model(batch).sum().backward()
        optimizer.step()


class Tagged(torch.Tensor):
    pass


class Wrapper(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        return cls._make_wrapper_subclass(cls, inner.shape, device=inner.device)

    def __init__(self, inner):
        self.inner = inner

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments, keywords=None):
        return cls(function(*(argument.inner for argument in arguments)))


class OwnStrides(torch.Tensor):
    """Asking for its strides runs Python, and an op."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, inner):
        return cls._make_subclass(cls, inner, dispatch_sizes_strides_policy="strides")

    def __init__(self, inner):
        self.inner = inner

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments, keywords=None):
        return function(arguments[0].inner.clone(), *arguments[1:])


class PassOn(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments, keywords=None):
        return function(*arguments, **keywords or {})


def sine_within(context, x):
    with context:
        return x.sin()


ODD_TENSORS = {
    "meta": lambda x: x.new_full((1,), x.to("meta").sin().numel()),
    "fake": lambda x: x.new_full(
        (1,), torch._subclasses.FakeTensorMode().from_tensor(x).sin().ndim
    ),
    "empty": lambda x: x[:0].sin(),
    "sparse": lambda x: x.to_sparse().sin().to_dense(),
    "compressed": lambda x: x.to_sparse_csr().sin().to_dense(),
    "nested": lambda x: torch.nested.nested_tensor([x[0], x[1, :2]]).sin().to_padded_tensor(0),
    "quantized": lambda x: torch.quantize_per_tensor(x, 0.5, 0, torch.qint8).dequantize(),
    "jagged": lambda x: torch.nested.nested_tensor(list(x), layout=torch.jagged).sin().values(),
    "subclass": lambda x: x.as_subclass(Tagged).sin(),
    "wrapper": lambda x: Wrapper(x).sin().inner,
    "own strides": lambda x: OwnStrides(x).sin(),
    "complex": lambda x: torch.view_as_real(torch.complex(x, x).conj().sin()),
    "many dimensions": lambda x: x.view((1,) * 10 + x.shape).sin(),
    "copy on write": lambda x: torch._lazy_clone(x).sin(),
    "vmap": lambda x: torch.vmap(torch.sin)(x),
    "dispatch mode": lambda x: sine_within(PassOn(), x),
    "inference mode": lambda x: sine_within(torch.inference_mode(), x),
    "profiler": lambda x: sine_within(torch.profiler.profile(), x),
}


def odd_tensor(device, kind):
    nantrace.step(0)
    return ODD_TENSORS[kind](torch.arange(6.0, device=device).view(2, 3)).tolist()


def raises(device):
    nantrace.step(0)
    x = torch.ones(2, 3, device=device)
    with contextlib.suppress(RuntimeError):
        x @ x
    x.sin()
    nn.functional.linear(x, x.half())
