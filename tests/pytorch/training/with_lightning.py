"""Trains through Lightning in fp16 with a loss scaler, once for each scenario."""

import lightning
import torch
from lightning.pytorch.loggers.logger import DummyLogger
from lightning.pytorch.plugins import MixedPrecision
from plants import plant
from runs import run_each
from small_model import Tagger, batches, damaged_parameters, drop_epsilon
from torch.utils.data import DataLoader

STEPS = 16
ACCUMULATION = 2
FAULT_STEP = 10


class Task(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.tagger = Tagger()

    def training_step(self, words):
        loss = self.tagger(words)
        self.log("scale", self.trainer.precision_plugin.scaler.get_scale(), batch_size=len(words))
        return loss

    def validation_step(self, words):
        self.log("validation_loss", self.tagger(words), batch_size=len(words))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)


class ScaleLogger(DummyLogger):
    def __init__(self):
        super().__init__()
        self.log = []

    def log_metrics(self, metrics, step):
        if "scale" in metrics:
            self.log.append([step, metrics["scale"]])


class Watcher(lightning.Callback):
    """Notes the steps that the scaler skips, and calls `on_fault_step` when that one begins."""

    def __init__(self, on_fault_step):
        self.on_fault_step = on_fault_step
        self.skipped = []

    def on_train_batch_start(self, trainer, *_):
        self.step = trainer.global_step
        self.scale = trainer.precision_plugin.scaler.get_scale()
        if self.step == FAULT_STEP and self.on_fault_step:
            self.on_fault_step(trainer.optimizers[0])

    def on_train_batch_end(self, trainer, *_):
        if trainer.precision_plugin.scaler.get_scale() < self.scale:
            self.skipped.append(self.step)


def fit(task, steps, checkpoint=None, on_fault_step=None):
    # The scale starts too high, so the first steps are skipped. Given "16-mixed" by name on a CPU,
    # Lightning would use bf16 and no scaler.
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**22)
    watcher = Watcher(on_fault_step)
    trainer = lightning.Trainer(
        accelerator="cpu",
        plugins=MixedPrecision("16-mixed", "cpu", scaler),
        callbacks=watcher,
        max_steps=steps,
        accumulate_grad_batches=ACCUMULATION,
        gradient_clip_val=1.0,
        logger=ScaleLogger(),
        log_every_n_steps=1,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    training = DataLoader(batches(4 * ACCUMULATION), batch_size=None)
    validation = DataLoader(batches(2, seed=1), batch_size=None)
    trainer.fit(task, training, validation, ckpt_path=checkpoint)
    trainer.save_checkpoint("last.ckpt")
    return {
        "log": trainer.logger.log,
        "skipped": watcher.skipped,
        "damaged": damaged_parameters(task),
    }


def healthy():
    return fit(Task(), STEPS)


def forward():
    task = Task()
    plant(task.tagger.body[2], "forward", lambda: task.global_step == FAULT_STEP)
    return fit(task, STEPS)


def backward():
    """Every step from the fault on is skipped, while the scale falls to nothing."""
    task = Task()
    plant(task.tagger.body[2], "backward", lambda: task.global_step >= FAULT_STEP)
    return fit(task, FAULT_STEP + 40)


def resumed():
    task = Task()
    plant(task.tagger.body[2], "forward", lambda: task.global_step == STEPS + 2)
    return fit(task, STEPS + 4, checkpoint="../healthy/last.ckpt")


def damaged():
    return fit(Task(), FAULT_STEP + 1, on_fault_step=drop_epsilon)


if __name__ == "__main__":
    run_each(healthy, forward, backward, resumed, damaged)
