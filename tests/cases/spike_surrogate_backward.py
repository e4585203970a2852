"""A spiking network in fp32, whose step function borrows the gradient of a steep sigmoid."""

import argparse

import torch
import torch.nn.functional as F
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
parser.add_argument("--fixed", action="store_true")
args = parser.parse_args()
dev = torch.device(args.device)
torch.manual_seed(0)
SLOPE = 25.0


class Spike(torch.autograd.Function):
    @staticmethod
    def forward(ctx, potential):
        ctx.save_for_backward(potential)
        return (potential > 0).float()

    @staticmethod
    def backward(ctx, grad):
        (potential,) = ctx.saved_tensors
        if args.fixed:
            gate = torch.sigmoid(SLOPE * potential)
            return grad * SLOPE * gate * (1 - gate)
        decay = torch.exp(-SLOPE * potential)
        return grad * SLOPE * (decay / (decay + 1)) / (decay + 1)


class Neurons(nn.Module):
    def forward(self, current):
        return Spike.apply(current - 0.5)


model = nn.Sequential(nn.Linear(8, 32), Neurons(), nn.Linear(32, 2)).to(dev)
opt = torch.optim.Adam(model.parameters(), lr=1e-1)
for step in range(14):
    signal = torch.randn(16, 8).clamp(-1.5, 1.5).to(dev)
    loss = F.cross_entropy(model(signal), (signal.sum(dim=1) > 0).long())
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
