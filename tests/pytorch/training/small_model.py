"""The model and the data that the framework programs train."""

import torch
from torch import nn

WORDS = 32
UNUSED_WORDS = 4
WIDTH = 16


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(WIDTH, 64), nn.Tanh(), nn.Linear(64, WIDTH))
        self.embed = nn.Embedding(WORDS + UNUSED_WORDS, WIDTH)  # in the middle of a flat buffer
        self.head = nn.Linear(WIDTH, WORDS)

    def forward(self, words):
        logits = self.head(self.body(self.embed(words)))
        return nn.functional.cross_entropy(logits.float(), (words + 1) % WORDS)


def batches(count, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return [torch.randperm(WORDS, generator=generator) for _ in range(count)]


def drop_epsilon(optimizer):
    """Makes Adam divide 0 by 0 in the embedding's unused rows. No loss scaler can see that."""
    for group in optimizer.param_groups:
        group["eps"] = 0.0


def damaged_parameters(model):
    return [name for name, weights in model.named_parameters() if not weights.isfinite().all()]
