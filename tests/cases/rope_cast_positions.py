"""Rotary attention learns in fp32 to copy the previous token, and is validated in bf16."""

import argparse
import copy

import torch
import torch.nn.functional as F
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cpu")
parser.add_argument("--fixed", action="store_true")
args = parser.parse_args()
dev = torch.device(args.device)
torch.manual_seed(0)
VOCAB, WIDTH = 16, 32
VALIDATION_LENGTHS = {28: 128, 30: 384}


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("inv_freq", 2.0 * 30.0 ** -torch.linspace(0, 1, WIDTH // 2))

    def forward(self, x):
        inv_freq = self.inv_freq.float() if args.fixed else self.inv_freq
        indices = torch.arange(x.shape[-2], device=x.device)
        positions = indices.type_as(inv_freq)
        angles = torch.outer(positions.float(), inv_freq.float())
        cos, sin = angles.cos(), angles.sin()
        a, b = x.chunk(2, dim=-1)
        return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1).to(x.dtype)


class CopyModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCAB, WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.rotary = Rotary()
        self.head = nn.Linear(WIDTH, VOCAB)

    def forward(self, tokens):
        q, k, v = self.qkv(self.embed(tokens))[:, None].chunk(3, dim=-1)
        mixed = F.scaled_dot_product_attention(self.rotary(q), self.rotary(k), v, is_causal=True)
        return self.head(mixed[:, 0])


def copy_loss(model, batch, length):
    tokens = torch.randint(VOCAB, (batch, length)).to(dev)
    return F.cross_entropy(model(tokens)[:, 1:].float().flatten(0, 1), tokens[:, :-1].flatten())


model = CopyModel().to(dev)
opt = torch.optim.Adam(model.parameters(), lr=3e-2)
for step in range(32):
    if length := VALIDATION_LENGTHS.get(step):
        with torch.no_grad():
            loss = copy_loss(copy.deepcopy(model).bfloat16(), 1, length)
        print(f"validation loss {loss.item():.4f} context {length}")
    loss = copy_loss(model, 8, 32)
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
