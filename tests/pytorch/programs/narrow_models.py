"""The healthy models again, where the silent warnings have the most to look at."""

import multiprocessing

import healthy_models
import torch
import transformers
from healthy_models import FAMILIES, infer


def train_and_infer(model, make_batch, weights, scaled):
    def next_batch():
        batch = make_batch().items()
        return {name: x.to(weights) if x.is_floating_point() else x for name, x in batch}

    autocast = torch.autocast("cpu", dtype=torch.float16, enabled=scaled)
    scaler = torch.amp.GradScaler("cpu", growth_interval=2, enabled=scaled)
    healthy_models.train(model.to(weights).train(), next_batch, autocast, scaler)
    with torch.no_grad(), autocast:
        infer(model.eval(), next_batch())


def run(device, family):
    """Trains wholly in bf16, and in fp16 under a scaler that keeps probing, each in a fork."""
    healthy_models.STEPS = 16
    configure, class_name, make_batch = FAMILIES[family]
    model = getattr(transformers, class_name).from_config(configure())
    for precision in [(torch.bfloat16, False), (torch.float32, True)]:
        fork = multiprocessing.get_context("fork").Process(
            target=train_and_infer, args=(model, make_batch, *precision)
        )
        fork.start()
        fork.join()
        assert fork.exitcode == 0
