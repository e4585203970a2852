"""Trains a small transformer in several ways, and gives a digest of all that it computed."""

import hashlib

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

VOCABULARY, WIDTH, TOKENS = 24, 16, 8


class Model(nn.Module):
    def __init__(self, variant):
        super().__init__()
        self.variant = variant
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layer = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens):
        x = self.embedding(tokens)
        if "checkpoint" in self.variant:
            return self.head(checkpoint(self.layer, x, use_reentrant="reentrant" in self.variant))
        return self.head(self.layer(x))


def train(device, variant, steps):
    """`variant` holds words, as in "fp16 fused checkpoint"."""
    model = Model(variant).to(device)
    foreach, fused = "foreach" in variant, "fused" in variant
    optimizer = torch.optim.AdamW(model.parameters(), foreach=foreach, fused=fused)
    dtype = torch.float16 if "fp16" in variant else torch.bfloat16
    scaler = torch.amp.GradScaler(device, init_scale=2.0**21, enabled="fp16" in variant)

    for _ in range(steps):
        tokens = torch.randint(VOCABULARY, (2, TOKENS)).to(device)
        with torch.autocast(device, dtype, enabled="fp32" not in variant):
            loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()

    weights = nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
    state = weights.numpy().tobytes() + torch.get_rng_state().numpy().tobytes()
    return {"digest": hashlib.sha256(state).hexdigest(), "scale": scaler.get_scale()}
