"""A diffusion model with a debiased loss, on a schedule whose last timestep is pure noise."""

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
TIMESTEPS = 50
signal_levels = torch.linspace(0.99, 0.0, TIMESTEPS).square().to(dev)


def loss_weights(level):
    snr = level / (1 - level)
    if args.fixed:
        snr = snr + 1
    return 1 / snr.sqrt()


model = nn.Sequential(nn.Linear(9, 32), nn.SiLU(), nn.Linear(32, 8)).to(dev)
opt = torch.optim.AdamW(model.parameters(), lr=1e-2)
for step in range(16):
    clean, noise = torch.randn(2, 8, 8).to(dev)
    level = signal_levels[torch.randint(TIMESTEPS, (8, 1)).to(dev)]
    noisy = level.sqrt() * clean + (1 - level).sqrt() * noise
    velocity = level.sqrt() * noise - (1 - level).sqrt() * clean
    errors = F.mse_loss(model(torch.cat([noisy, level], dim=1)), velocity, reduction="none")
    loss = (loss_weights(level) * errors).mean()
    opt.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
