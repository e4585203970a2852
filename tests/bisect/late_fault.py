"""Trains a small model, with a fault whose origin and symptom can be set far apart."""

import argparse
from pathlib import Path

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--origin", type=int, default=-1, help="the step that overflows")
parser.add_argument("--delay", type=int, default=0, help="until that reaches the loss")
parser.add_argument("--save-every", type=int)
parser.add_argument("--resume")
parser.add_argument("--width", type=int, default=8)
parser.add_argument("--compile", metavar="BACKEND", help="PyTorch's name for one, or `faulty`")
options = parser.parse_args()


class Student(nn.Module):
    """Learns from targets that it queued some steps before."""

    def __init__(self, width):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, inputs, gain):
        target = torch.exp(inputs.mean(0) + gain)  # overflows
        return self.layers(inputs), target


def miscompile(graph, _example_inputs):
    """Stands for a compiler's bug: NumPy spoils the first result, with no op."""

    def run(*inputs):
        results = graph(*inputs)
        results[0].detach().numpy().fill(float("nan"))
        return results

    return run


torch.manual_seed(0)
model = Student(options.width)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
queue = [torch.ones(options.width) for _ in range(options.delay)]
first_step = 0
if options.resume:
    first_step, weights, queue = torch.load(options.resume)
    model.load_state_dict(weights)
backend = miscompile if options.compile == "faulty" else options.compile
call = torch.compile(model, backend=backend) if backend else model

for step in range(first_step, options.steps):
    if options.save_every and step and step % options.save_every == 0:
        Path("saved").mkdir(exist_ok=True)
        torch.save((step, model.state_dict(), queue), f"saved/step-{step}.pt")
    torch.manual_seed(step)
    gain = torch.tensor(100.0 if step == options.origin else 0.0)
    outputs, target = call(torch.randn(options.width, options.width), gain)
    queue.append(target.detach())
    loss = (outputs - queue.pop(0)).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
