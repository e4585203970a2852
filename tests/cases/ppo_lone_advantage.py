"""PPO on a bandit; the rollout is one sample longer than a whole number of minibatches."""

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
ROLLOUT, MINIBATCH = 33, 8


def normalize(advantages):
    if args.fixed and len(advantages) == 1:
        return advantages
    spread = advantages.std()
    return (advantages - advantages.mean()) / (spread + 1e-8)


def log_probs(states, actions):
    return torch.distributions.Categorical(logits=policy(states)).log_prob(actions)


policy = nn.Sequential(nn.Linear(4, 16), nn.Tanh(), nn.Linear(16, 4)).to(dev)
opt = torch.optim.Adam(policy.parameters(), lr=1e-2)
states = torch.randn(ROLLOUT, 4).to(dev)
actions = torch.randint(4, (ROLLOUT,)).to(dev)
rewards = (states * F.one_hot(actions, 4)).sum(dim=1)
with torch.no_grad():
    old_log_probs = log_probs(states, actions)

minibatches = [rows for _ in range(2) for rows in torch.randperm(ROLLOUT).split(MINIBATCH)]
for step, rows in enumerate(minibatches):
    advantages = normalize(rewards[rows])
    ratio = (log_probs(states[rows], actions[rows]) - old_log_probs[rows]).exp()
    loss = -torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
    opt.zero_grad()
    loss.backward()
    opt.step()
    print(f"step {step} loss {loss.item():.4f}")
