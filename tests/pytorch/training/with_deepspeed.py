"""Trains through DeepSpeed ZeRO-2 in fp16 on two CPU ranks, once for each scenario."""

import os
from pathlib import Path

import deepspeed
import torch
from deepspeed.accelerator import set_accelerator
from deepspeed.accelerator.cpu_accelerator import CPU_Accelerator
from plants import plant
from runs import run_each
from small_model import Tagger, batches, damaged_parameters, drop_epsilon

RANKS = 2
STEPS = 16
ACCUMULATION = 2
FAULT_STEP = 10
FAULT_RANK = 1

CONFIG = {
    "train_micro_batch_size_per_gpu": 1,
    "gradient_accumulation_steps": ACCUMULATION,
    "gradient_clipping": 1.0,
    "steps_per_print": 1,
    # The scale starts too high, so the first steps are skipped.
    "fp16": {"enabled": True, "initial_scale_power": 23, "hysteresis": 1},
    "zero_optimization": {"stage": 2, "reduce_bucket_size": 4096, "allgather_bucket_size": 4096},
}


class AnyCpu(CPU_Accelerator):
    """DeepSpeed offers fp16 only on CPUs where it is fast, though PyTorch computes it on all."""

    def is_fp16_supported(self):
        return True

    def create_op_builder(self, op_name):
        """Leaves the collectives to gloo, and so spares the build of a C++ extension."""
        return None if op_name == "ShareMemCommBuilder" else super().create_op_builder(op_name)


def start():
    torch.distributed.init_process_group(
        "gloo",
        Path("rendezvous").resolve().as_uri(),
        rank=int(os.environ["RANK"]),
        world_size=RANKS,
    )
    model = Tagger()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    return deepspeed.initialize(model=model, optimizer=optimizer, config=CONFIG)[0]


def train(engine, steps):
    skipped, log = [], []
    for _ in range(steps):
        step, skipped_before = engine.global_steps, engine.skipped_steps
        scale = engine.optimizer.loss_scale
        for words in batches(ACCUMULATION, seed=step * RANKS + engine.global_rank):
            engine.backward(engine(words))
            engine.step()
        if engine.skipped_steps > skipped_before:
            skipped.append(step)
        log.append([engine.global_steps, scale])
    return {
        "log": log,
        "skipped": skipped,
        "damaged": damaged_parameters(engine.module),
    }


def plant_on_one_rank(engine, phase, is_due):
    if engine.global_rank == FAULT_RANK:
        plant(engine.module.body[2], phase, is_due)


def healthy():
    engine = start()
    truth = train(engine, STEPS)
    engine.save_checkpoint("checkpoints")
    return truth


def forward():
    engine = start()
    plant_on_one_rank(engine, "forward", lambda: engine.global_steps == FAULT_STEP)
    return train(engine, STEPS)


def backward():
    """Every step from the fault on is skipped, until DeepSpeed raises at its least scale."""
    engine = start()
    plant_on_one_rank(engine, "backward", lambda: engine.global_steps >= FAULT_STEP)
    return train(engine, FAULT_STEP + 40)


def resumed():
    engine = start()
    engine.load_checkpoint("../healthy/checkpoints")
    plant_on_one_rank(engine, "forward", lambda: engine.global_steps == STEPS + 2)
    return train(engine, 4)


def damaged():
    engine = start()
    train(engine, FAULT_STEP)
    drop_epsilon(engine.optimizer)
    return train(engine, 1)


if __name__ == "__main__":
    set_accelerator(AnyCpu())
    run_each(healthy, forward, backward, resumed, damaged, ranks=RANKS)
