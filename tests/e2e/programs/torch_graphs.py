"""Usage: torch_graphs.py WAY fault|healthy

Runs one loop eagerly or by way of CUDA graphs. With `fault`, the batch of the 16th turn after the
warm-up is so large that the model's square overflows.
"""

import functools
import sys

import torch
from torch import nn

WARM_UP, TURNS, BAD_TURN = 3, 18, 15


class Square(nn.Module):
    def forward(self, x):
        return x * x  # guilty


class Job:
    def __init__(self, faulty):
        torch.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(8, 8), Square(), nn.Linear(8, 1)).half().cuda()
        self.batches = torch.randn(TURNS, 4, 8)
        self.batches[BAD_TURN] *= 1000 if faulty else 1
        self.batches = self.batches.half().cuda()
        self.static = self.batches[0].clone()

    @functools.cached_property
    def optimizer(self):
        return torch.optim.SGD(self.model.parameters(), lr=1e-3)

    def infer(self):
        with torch.no_grad():
            return self.model(self.static).float().sum()

    def differentiate(self):
        self.optimizer.zero_grad()
        loss = self.model(self.static).float().square().mean()
        loss.backward()
        return loss.detach()

    def train(self):
        loss = self.differentiate()
        self.optimizer.step()
        return loss

    def run(self, turn):
        for batch in self.batches:
            self.static.copy_(batch)
            print("result", turn().item())


def warm_up(work):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(WARM_UP):
            work()
    torch.cuda.current_stream().wait_stream(side)


def captured(work, then=lambda: None):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()

    def replay():
        graph.replay()
        then()
        return result

    return replay


def eager(job):
    warm_up(job.train)
    job.run(job.train)


def whole_step(job):
    warm_up(job.train)
    job.run(captured(job.train))


def optimizer_outside(job):
    warm_up(job.train)
    job.run(captured(job.differentiate, then=job.optimizer.step))


def inference(job):
    warm_up(job.infer)
    job.run(captured(job.infer))


globals()[sys.argv[1]](Job(sys.argv[2] == "fault"))
