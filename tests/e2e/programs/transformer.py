"""A small transformer's forward pass in fp16. With `fault`, its second block's scores overflow."""

import hashlib
import sys

import torch
from torch import nn

TOKENS, WIDTH, HEADS, VOCABULARY, PASSES, BAD_PASS = 16, 32, 2, 48, 4, 2


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention_norm, self.feed_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.project = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.feed = nn.Sequential(nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, WIDTH))

    def forward(self, x):
        batch = len(x)
        qkv = self.qkv(self.attention_norm(x)).view(batch, TOKENS, 3, HEADS, -1)
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        scores = q @ k.transpose(-1, -2) / q.size(-1) ** 0.5
        future = torch.ones(TOKENS, TOKENS, dtype=torch.bool, device=x.device).triu(1)
        weights = scores.masked_fill(future, -torch.inf).softmax(-1)
        x = x + self.project((weights @ v).transpose(1, 2).reshape(x.shape))
        return x + self.feed(self.feed_norm(x))


def show(tensor):
    print("bits", hashlib.sha256(bytes(tensor.cpu().flatten().view(torch.uint8))).hexdigest())


@torch.no_grad()
def main(faulty):
    torch.manual_seed(0)
    layers = [nn.Embedding(VOCABULARY, WIDTH), Block(), Block(), nn.Linear(WIDTH, VOCABULARY)]
    model = nn.Sequential(*layers).half().cuda()
    for number in range(PASSES):
        if faulty and number == BAD_PASS:
            model[2].qkv.weight *= 400
        logits = model(torch.randint(VOCABULARY, (2, TOKENS)).cuda())
        for result in (logits, logits.float(), logits.bfloat16(), -logits.argmax(-1), logits > 0):
            show(result)
        print("finite", logits.isfinite().all().item())


main(sys.argv[1] == "fault")
