"""Finds the number that a training framework's logs will give to the step that is beginning."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

Reader = Callable[[Any], int]


def _transformers(trainer: Any) -> int:
    return int(trainer.state.global_step) + 1  # it counts the step, then logs it


def _lightning(trainer: Any) -> int:
    # Loggers are given this. `global_step` runs ahead of it when there are several optimizers.
    return int(trainer.fit_loop.epoch_loop._batches_that_stepped)


def _deepspeed(engine: Any) -> int:
    return int(engine.global_steps) + 1


# Methods that are on the stack when a step begins, and how to read the number from their `self`.
READERS: dict[tuple[str, str], Reader] = {
    ("transformers.trainer", "train"): _transformers,
    ("lightning.pytorch.trainer.trainer", "_run_stage"): _lightning,
    ("pytorch_lightning.trainer.trainer", "_run_stage"): _lightning,
    ("deepspeed.runtime.engine", "forward"): _deepspeed,
    ("deepspeed.runtime.pipe.engine", "train_batch"): _deepspeed,
}
MODULES = {module for module, _method in READERS}


def trainer_step() -> int | None:
    """The outermost trainer's number, since that one writes the logs; None if there is none."""
    if not any(module in sys.modules for module in MODULES):
        return None
    for frame, read in reversed(_trainer_frames()):
        try:
            return read(_self_of(frame))
        except Exception:  # a version that keeps it elsewhere
            continue
    return None


def _trainer_frames() -> list[tuple[FrameType, Reader]]:
    found = []
    frame = sys._getframe().f_back
    while frame:
        module = frame.f_globals.get("__name__")
        if isinstance(module, str) and module in MODULES:
            read = READERS.get((module, frame.f_code.co_name))
            if read:
                found.append((frame, read))
        frame = frame.f_back
    return found


def _self_of(frame: FrameType) -> object:
    variables = frame.f_locals
    owner = variables.get("self")
    if sys.version_info < (3, 13):
        variables.clear()  # a snapshot, which would keep the frame's tensors alive
    return owner
