"""Runs for `--mode watch`, each traced by itself."""

import time
from pathlib import Path

import torch
from plants import plant
from runs import run_each
from small_model import Tagger, batches

STEPS = 60
FAULT_STEP = 10


def await_recorder(step):
    """A real step is long enough for the recorder to keep up. These are not, on a busy machine."""
    ending = f'{{"type":"step","step":{step},'
    while not any(ending in file.read_text() for file in Path("trace").iterdir()):
        time.sleep(0.01)


def train(is_faulty, scale=None):
    model = Tagger()
    optimizer = torch.optim.Adam(model.parameters())
    scaled = scale is not None
    scaler = torch.amp.GradScaler("cpu", init_scale=scale or 1, growth_interval=2, enabled=scaled)
    plant(model.body[2], "forward", lambda: is_faulty(step))
    for step, words in enumerate(batches(STEPS)):
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.float16, enabled=scaled):
            loss = model(words)
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).item()
        scaler.step(optimizer)
        scaler.update()
        if step == FAULT_STEP + 1:
            await_recorder(FAULT_STEP)


def healthy():
    train(lambda step: False)


def healthy_with_skips():
    train(lambda step: False, scale=2.0**17)


def once():
    train(lambda step: step == FAULT_STEP)


def recurring():
    """The scaler skips the faulty steps, so the weights stay sound."""
    train(lambda step: step in (FAULT_STEP, FAULT_STEP + 5), scale=16.0)


def inside_the_window():
    train(lambda step: step == 41)


def masked_scores():
    model = Tagger().body
    for _ in range(5):
        scores = model(torch.randn(16))
        scores.masked_fill(scores < 0, -torch.inf).tolist()


if __name__ == "__main__":
    run_each(healthy, healthy_with_skips, once, recurring, inside_the_window, masked_scores)
