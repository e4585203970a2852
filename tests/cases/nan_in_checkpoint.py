"""Fine-tune from a published checkpoint, in which part of one weight is NaN."""

import argparse
import math
import struct

import torch
import torch.nn.functional as F
from safetensors.torch import load, save
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
parser.add_argument("--fixed", action="store_true")
args = parser.parse_args()
dev = torch.device(args.device)
torch.manual_seed(0)


class Segmenter(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Linear(4, 16)
        self.up = nn.Linear(16, 3)

    def forward(self, points):
        return self.up(F.gelu(self.down(points)))


def download():
    """The checkpoint's bytes. The last tensor in them is up.weight."""
    whole = save(Segmenter().state_dict())
    damage = struct.pack("8f", *[math.nan] * 8)
    return whole if args.fixed else whole[: -len(damage)] + damage


model = Segmenter().to(dev)
model.load_state_dict(load(download()))
opt = torch.optim.Adam(model.parameters(), lr=2e-2)
for step in range(4):
    points = torch.randn(32, 4).to(dev)
    loss = F.cross_entropy(model(points), points[:, :3].argmax(dim=1))
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
