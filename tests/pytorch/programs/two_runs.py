"""One small training loop, with settings in which two runs of it can differ."""

import torch
import torch.nn.functional as F
from torch import nn


def train(device, precision="fp32", steps=12, gain=1.0, gain_from=0, first_scale=256.0):
    """From step `gain_from` on, the middle layer's weights grow by `gain` at each step."""
    torch.manual_seed(0)
    layers = [nn.Linear(16, 16), nn.GELU(), nn.Linear(16, 16), nn.LayerNorm(16), nn.Linear(16, 4)]
    model = nn.Sequential(*layers).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    scaler = torch.amp.GradScaler(device, init_scale=first_scale, enabled=precision == "fp16")
    dtype = torch.float16 if precision == "fp16" else torch.bfloat16
    for step in range(steps):
        batch, labels = torch.randn(32, 16).to(device), torch.randint(4, (32,)).to(device)
        with torch.autocast(device, dtype, enabled=precision != "fp32"):
            loss = F.cross_entropy(model(batch), labels)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        if step + 1 >= gain_from:
            model[2].weight.detach().numpy()[:] *= gain
