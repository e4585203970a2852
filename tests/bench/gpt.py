"""Usage: gpt.py SIZE DEVICE STEPS

A GPT and its training step, for the benchmarks.
"""

import sys
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional


@dataclass(frozen=True)
class Size:
    layers: int
    width: int
    heads: int
    vocabulary: int
    batch: int
    tokens: int


SIZES = {
    "tiny": Size(layers=1, width=32, heads=2, vocabulary=64, batch=2, tokens=16),
    "narrow": Size(layers=4, width=16, heads=2, vocabulary=32, batch=2, tokens=8),
    "small": Size(layers=4, width=64, heads=2, vocabulary=512, batch=8, tokens=64),
    "large": Size(layers=4, width=384, heads=6, vocabulary=2048, batch=8, tokens=128),
    # GPT-2 small, with its vocabulary padded to a multiple of 64 as is usual.
    "gpt2": Size(layers=12, width=768, heads=12, vocabulary=50304, batch=8, tokens=1024),
}


class Block(nn.Module):
    def __init__(self, size, dropout):
        super().__init__()
        width = size.width
        self.heads = size.heads
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.project = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, x):
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        context = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.dropout(self.project(context.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed(self.feed_norm(x)))


class GPT(nn.Module):
    def __init__(self, size, dropout=0.1):
        super().__init__()
        self.words = nn.Embedding(size.vocabulary, size.width)
        self.positions = nn.Embedding(size.tokens, size.width)
        self.blocks = nn.Sequential(*(Block(size, dropout) for _ in range(size.layers)))
        self.norm = nn.LayerNorm(size.width)
        self.head = nn.Linear(size.width, size.vocabulary, bias=False)

    def forward(self, tokens):
        places = torch.arange(tokens.size(1), device=tokens.device)
        x = self.words(tokens) + self.positions(places)
        return self.head(self.norm(self.blocks(x)))


class Trainer:
    """Calling it takes one step of AdamW, under bf16 autocast and with gradients clipped."""

    def __init__(self, size, device):
        torch.manual_seed(0)
        self.model = GPT(size).to(device)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=1e-4, foreach=True)
        self.text = torch.randint(size.vocabulary, (size.batch, size.tokens + 1)).to(device)

    def __call__(self):
        self.optimizer.zero_grad()
        with torch.autocast(self.text.device.type, torch.bfloat16):
            logits = self.model(self.text[:, :-1])
            loss = functional.cross_entropy(logits.flatten(0, 1), self.text[:, 1:].flatten())
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        self.optimizer.step()


if __name__ == "__main__":
    size, device, steps = sys.argv[1:]
    torch.set_num_threads(1)
    trainer = Trainer(SIZES[size], device)
    for _ in range(int(steps)):
        trainer()
    print(f"trained to a head of {trainer.model.head.weight.norm().item():.3f}")
