"""Regress distances through a hand-written softplus; far scenes join the data at step 6."""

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


class Softplus(nn.Module):
    def forward(self, x):
        small = x.clamp(max=20.0) if args.fixed else x
        curve = torch.exp(small)
        return torch.where(x < 20.0, torch.log1p(curve), x)


class DepthModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.refine = nn.Sequential(nn.Linear(4, 16), nn.Tanh(), nn.Linear(16, 1))
        self.positive = Softplus()

    def forward(self, features, rough):
        return self.positive(rough + self.refine(features).float())


model = DepthModel().to(dev)
opt = torch.optim.Adam(model.parameters(), lr=1e-2)
scaler = torch.amp.GradScaler(dev.type)
for step in range(36):
    features = torch.randn(16, 4).to(dev)
    rough = (torch.rand(16, 1) * (10 if step < 6 else 200) + 2).to(dev)
    with torch.autocast(dev.type, dtype=torch.float16):
        loss = F.l1_loss(model(features, rough), rough + features[:, :1])
    opt.zero_grad()
    scaler.scale(loss).backward()
    scaler.step(opt)
    scaler.update()
    print(f"step {step} loss {loss.item():.4f} scale {scaler.get_scale():g}")
