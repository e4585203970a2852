"""Programs that use torch.compile and Triton."""

import torch
from torch import nn
from torch._dynamo.utils import counters

STEPS, BAD_STEP = 5, 3


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(16))

    def forward(self, x):
        scaled = x * self.weight
        squared = (scaled * scaled).half()
        return squared


def train(device, backend, fault):
    model = nn.Sequential(Gate()).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    if backend:
        torch._inductor.config.compile_threads = 1
        model = torch.compile(model, backend=backend, fullgraph=True)
    losses = []
    for step in range(STEPS):
        batch = torch.rand(4, 16).to(device) * (1000 if fault and step == BAD_STEP else 1)
        loss = model(batch).float().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(repr(loss.item()))
    return {"losses": losses, "graphs": counters["stats"]["unique_graphs"]}


def compile_time_work(device):
    """A backend that tries its graph on garbage, as an autotuner does."""

    def try_out(graph, inputs):
        graph(torch.full((4,), torch.nan, device=device))[0].sum().item()
        return graph

    doubled = torch.compile(lambda x: x * 2, backend=try_out)
    return doubled(torch.ones(4, device=device)).tolist()
