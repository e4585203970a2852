"""Train a bigram model, and now and then sample from an fp16 copy of it, ever more coldly."""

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
VOCAB = 16
TEMPERATURES = {4: 1.0, 8: 0.1, 12: 1e-4}


@torch.no_grad()
def generate(model, temperature):
    tokens = [torch.tensor([3, 9], device=dev)]
    for _ in range(4):
        logits = model(tokens[-1])
        if args.fixed:
            logits = logits.float()
        probs = (logits / temperature).softmax(dim=-1)
        race = torch.empty(probs.shape).exponential_().to(dev)
        tokens.append((probs / race).argmax(dim=-1))
    return torch.stack(tokens, dim=1).tolist()


model = nn.Sequential(nn.Embedding(VOCAB, 32), nn.Linear(32, VOCAB)).to(dev)
opt = torch.optim.Adam(model.parameters(), lr=5e-2)
for step in range(14):
    if step in TEMPERATURES:
        print("sampled", generate(copy.deepcopy(model).half(), TEMPERATURES[step]))
    tokens = torch.randint(VOCAB, (32,)).to(dev)
    loss = F.cross_entropy(model(tokens), (tokens + 1) % VOCAB)
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
