"""Uses the parts of CUDA PyTorch that lean on the runtime, the driver and cuBLAS.

Prints the name of each feature whose result equals the CPU's.
"""

import sys
import tempfile

import torch
from torch import nn
from torch.testing import assert_close

CUDA = torch.device("cuda")


def losses(device, wrap=lambda model: model):
    torch.manual_seed(0)
    layers = nn.Conv1d(2, 4, 3), nn.Flatten(), nn.Linear(24, 16), nn.GELU(), nn.Linear(16, 1)
    model = wrap(nn.Sequential(*layers).to(device))
    inputs, targets = torch.randn(16, 2, 8).to(device), torch.randn(16, 1).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    history = []
    for _ in range(3):
        loss = nn.functional.mse_loss(model(inputs), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        history.append(loss.item())
    return torch.tensor(history)


def training_without_cudnn():
    assert_close(losses(CUDA), losses("cpu"))
    assert not torch.backends.cudnn.enabled


def ddp_over_gloo():
    with tempfile.TemporaryDirectory() as folder:
        store = torch.distributed.FileStore(f"{folder}/store", 1)
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        assert_close(losses(CUDA, nn.parallel.DistributedDataParallel), losses("cpu"))
        torch.distributed.destroy_process_group()


def streams_events_and_pinned_memory():
    source = torch.randn(1000).pin_memory()
    side = torch.cuda.Stream()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.stream(side):
        start.record()
        doubled = source.to(CUDA, non_blocking=True) * 2
        end.record()
    torch.cuda.current_stream().wait_event(end)
    result = (doubled + 1).to("cpu", non_blocking=True)
    torch.cuda.synchronize()
    assert source.is_pinned()
    assert start.elapsed_time(end) >= 0
    assert_close(result, source * 2 + 1)


def graphs():
    weight, static = torch.randn(8, 8), torch.zeros(8, 8, device=CUDA)
    on_device = weight.to(CUDA)
    (static @ on_device).relu()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = (static @ on_device).relu()
    for _ in range(2):
        inputs = torch.randn(8, 8)
        static.copy_(inputs)
        graph.replay()
        assert_close(result.cpu(), (inputs @ weight).relu())


def kernels_compiled_at_run_time():
    values = torch.rand(50) + 1
    assert_close(values.to(CUDA).lgamma().cpu(), values.lgamma())


def fp8_products():
    a, b = (torch.randn(16, 32).to(torch.float8_e4m3fn) for _ in range(2))
    scale = torch.tensor(0.5, device=CUDA)
    result = torch._scaled_mm(a.to(CUDA), b.to(CUDA).t(), scale, scale, out_dtype=torch.float32)
    assert_close(result.cpu(), a.float() @ b.float().t() / 4)


def freeing_the_cache():
    large = torch.ones(6 << 20, dtype=torch.uint8, device=CUDA)
    assert large[-1].item() == 1
    before = torch.cuda.mem_get_info()[0]
    del large
    torch.cuda.empty_cache()
    assert torch.cuda.mem_get_info()[0] > before


for name in sys.argv[1:]:
    globals()[name]()
    print(name)
