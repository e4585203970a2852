"""Finds the number that a training framework's logs will give to the step that is beginning."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any

Reader = Callable[[Any], int]

# The program's own loop drives DeepSpeed, so its engine is seldom on the stack when a step begins.
_engine: weakref.ref[Any] | None = None


def _transformers(trainer: Any) -> int:
    return int(trainer.state.global_step) + 1  # it counts the step, then logs it


def _lightning(trainer: Any) -> int:
    if trainer.state.fn != "fit":
        raise LookupError("only training has step numbers")
    # Loggers are given this. `global_step` runs ahead of it when there are several optimizers.
    return int(trainer.fit_loop.epoch_loop._batches_that_stepped)


def _deepspeed(engine: Any) -> int:
    global _engine
    if not (_engine and _engine()) and engine.optimizer is not None:
        _engine = weakref.ref(engine)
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
    for trainer, read in _trainers():
        try:
            return read(trainer)
        except Exception:  # a version that keeps it elsewhere
            continue
    return None


def _trainers() -> list[tuple[object, Reader]]:
    """Outermost first."""
    found: list[tuple[object, Reader]] = []
    frame = sys._getframe().f_back
    while frame:
        module = frame.f_globals.get("__name__")
        if isinstance(module, str) and (read := READERS.get((module, frame.f_code.co_name))):
            found.insert(0, (_self_of(frame), read))
        frame = frame.f_back
    if engine := _engine and _engine():  # a second engine, such as a critic's, does not count
        return [each for each in found if each[1] is not _deepspeed] + [(engine, _deepspeed)]
    return found


def _self_of(frame: FrameType) -> object:
    variables = frame.f_locals
    owner = variables.get("self")
    if sys.version_info < (3, 13):
        variables.clear()  # a snapshot, which would keep the frame's tensors alive
    return owner
