"""Classify raw sensor counts under fp16 autocast; in one batch a sensor is saturated."""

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


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv1d(2, 8, 3, bias=False)
        self.norm = nn.BatchNorm1d(8)
        self.head = nn.Linear(8, 2)
        nn.init.kaiming_normal_(self.conv.weight)

    def forward(self, counts):
        with torch.autocast(dev.type, dtype=torch.float16, enabled=not args.fixed):
            features = self.conv(counts)
        return self.head(F.relu(self.norm(features)).mean(dim=-1))


def batch(saturated=False):
    labels = torch.randint(2, (8,))
    counts = 500 * (torch.rand(8, 2, 16) + labels[:, None, None])
    if saturated:
        counts[5, :, 4:9] = 60000.0
    return counts.to(dev), labels.to(dev)


def evaluate(counts, labels):
    with torch.autocast(dev.type, dtype=torch.float16):
        return F.cross_entropy(model(counts).float(), labels)


model = Classifier().to(dev)
opt = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.amp.GradScaler(dev.type)
for step in range(10):
    loss = evaluate(*batch(saturated=step == 6))
    opt.zero_grad()
    scaler.scale(loss).backward()
    scaler.step(opt)
    scaler.update()
    print(f"step {step} loss {loss.item():.4f} scale {scaler.get_scale():g}")

model.eval()
with torch.no_grad():
    print(f"validation loss {evaluate(*batch()).item():.4f}")
