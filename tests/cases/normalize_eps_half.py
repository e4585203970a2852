"""Train a classifier on frozen fp16 word vectors; one text has no known word."""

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
UNKNOWN = 0


class TextEncoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(32, 16, padding_idx=UNKNOWN)

    def forward(self, tokens):
        pooled = self.words(tokens).mean(dim=1)
        return F.normalize(pooled, dim=-1, eps=1e-4 if args.fixed else 1e-12)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = TextEncoder().half().requires_grad_(False)
        self.head = nn.Linear(16, 2)

    def forward(self, tokens):
        return self.head(self.encoder(tokens).float())


model = Classifier().to(dev)
opt = torch.optim.Adam(model.head.parameters(), lr=5e-2)
for step in range(10):
    tokens = torch.randint(32, (8, 3))
    if step == 5:
        tokens[2] = UNKNOWN
    labels = (tokens[:, 0] >= 16).long()
    loss = F.cross_entropy(model(tokens.to(dev)), labels.to(dev))
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
