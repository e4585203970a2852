"""Tell high calls from low ones by a mel spectrogram that is computed inside fp16 autocast."""

import argparse
import math

import torch
import torch.nn.functional as F
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
parser.add_argument("--fixed", action="store_true")
args = parser.parse_args()
dev = torch.device(args.device)
torch.manual_seed(0)
FRAME, BINS, BANDS = 128, 64, 8


class MelSpectrogram(nn.Module):
    def __init__(self):
        super().__init__()
        angles = 2 * math.pi / FRAME * torch.arange(BINS)[:, None] * torch.arange(FRAME)
        self.register_buffer("waves", torch.stack([angles.cos(), angles.sin()]))
        bands = torch.eye(BANDS).repeat_interleave(BINS // BANDS, dim=0)
        self.register_buffer("filters", bands * BANDS / BINS)

    def forward(self, audio):
        power = (audio[:, None, None] * self.waves).sum(dim=-1).square().sum(dim=1)
        with torch.autocast(dev.type, dtype=torch.float16, enabled=not args.fixed):
            mel = power @ self.filters
        return mel.float().log1p()


def batch(gain):
    pitch = torch.randint(4, BINS - 4, (4, 1))
    call = torch.sin(2 * math.pi / FRAME * pitch * torch.arange(FRAME))
    audio = gain * (call + 0.1 * torch.randn(4, FRAME))
    return audio.to(dev), (pitch[:, 0] >= BINS // 2).long().to(dev)


model = nn.Sequential(MelSpectrogram(), nn.LayerNorm(BANDS), nn.Linear(BANDS, 2)).to(dev)
opt = torch.optim.Adam(model.parameters(), lr=5e-2)
scaler = torch.amp.GradScaler(dev.type)
for step in range(10):
    audio, labels = batch(gain=1.25**step)
    with torch.autocast(dev.type, dtype=torch.float16):
        loss = F.cross_entropy(model(audio).float(), labels)
    opt.zero_grad()
    scaler.scale(loss).backward()
    scaler.step(opt)
    scaler.update()
    print(f"step {step} loss {loss.item():.4f} scale {scaler.get_scale():g}")
