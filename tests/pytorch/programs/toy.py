"""A small model and its training loop, with places for a scenario to step in."""

import torch
from torch import nn

WIDTH = 8
NAN, INF = float("nan"), float("inf")


class Toy(nn.Module):
    """`middle(hidden, step)` runs inside the model."""

    def __init__(self, middle=None):
        super().__init__()
        self.first, self.last = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.middle = middle or (lambda hidden, _step: hidden)

    def forward(self, batch, step=None):
        return self.last(self.middle(self.first(batch), step))


def batch(device):
    return torch.randn(4, WIDTH).to(device)


def mean_square(output, _step):
    return output.float().square().mean()


def train(device, middle=None, criterion=mean_square, after=None, steps=6, **adam):
    """`after(model, loss, step)` runs at the end of each step."""
    model = Toy(middle).to(device)
    optimizer = torch.optim.Adam(model.parameters(), **adam)
    for step in range(steps):
        loss = criterion(model(batch(device), step), step)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if after:
            after(model, loss, step)
    return model


def train_scaled(device, middle=None, steps=12, scale=2.0**20, **adam):
    model = Toy(middle).to(device)
    optimizer = torch.optim.Adam(model.parameters(), **adam)
    scaler = torch.amp.GradScaler(device, init_scale=scale)
    for step in range(steps):
        with torch.autocast(device, dtype=torch.float16):
            loss = mean_square(model(batch(device), step), step)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        print(loss.item(), norm.item())


def infer(device, middle=None):
    with torch.no_grad():
        return Toy(middle).to(device)(batch(device))
