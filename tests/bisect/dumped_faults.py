"""Usage: dumped_faults.py FAULT [DEVICE]

Trains for a few steps, one of which fails. The guilty op's inputs also go to `truth.pt`.
"""

import sys

import torch
from torch import nn

fault, device = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "cpu"
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(8, 8), nn.Dropout(0.1)).to(device)
if fault == "eps":
    model.half()
optimizer = torch.optim.Adam(model.parameters(), foreach=True)


def product(x, is_due):
    """One line runs twice in each step, and only its second call overflows."""
    for gain in (1, 1000 if is_due else 1):
        queries = x * gain
        with torch.autocast(device, torch.float16):
            logits = queries @ queries.T
    if is_due:
        torch.save(queries.detach().half().cpu(), "truth.pt")
    return logits.float().softmax(-1)


def root(x, is_due):
    return (x * 0 if is_due else x.abs() + 1).sqrt()


def eps(x, _is_due):
    return x * 1e-3


def dtypes(x, is_due):
    return torch.mm(x, x.T.half() if is_due else x.T)


for step in range(5):
    optimizer.zero_grad()
    x = model(torch.randn(4, 8).to(device, model[0].weight.dtype))
    loss = globals()[fault](x, step == 3).float().mean()
    loss.backward()
    optimizer.step()
