"""Tells nantrace what it cannot work out for itself. Most programs need none of this.

Outside `nantrace run` or a `trace()` block every function does nothing. None waits for the GPU.
But for `trace()` this file stands alone, so it can be copied into a project as nantrace.py.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from os import PathLike

    from torch import Tensor

    from ._blocks import Trace

__all__ = ["Role", "check", "loss", "name", "pause", "step", "trace"]

Role = Literal["loss", "parameter", "gradient", "optimizer-state", "module-buffer"]

_pauses = 0
_pauses_lock = threading.Lock()


def trace(folder: str | PathLike[str] = "nantrace.out") -> Trace:
    """Traces a `with` block in a Python that is already running, and then prints the report.

    The trace goes to `folder`, or if that is taken, to `folder.1` and so on.
    """
    from ._blocks import Trace

    return Trace(folder)


def step(number: int) -> None:
    """Begins a step, which reports call `number`. From then on, steps are not inferred."""
    if tracer := _adapter() or _shim():
        tracer.mark_step(int(number))


def loss(tensor: Tensor) -> None:
    """Marks this step's loss. The root of a backward pass is known to be one without this."""
    if adapter := _adapter():
        adapter.mark_loss(tensor)


def name(tensor: Tensor, name: str, role: Role | None = None) -> None:
    """Names a tensor's memory in reports. With a role, it is judged as others of that role are."""
    if adapter := _adapter():
        adapter.name(tensor, name, role)


def check(tensor: Tensor, name: str = "tensor") -> None:
    """Asserts that a tensor is finite. If it is not, the report says why; the program goes on."""
    if adapter := _adapter():
        adapter.check(tensor, name)


@contextmanager
def pause() -> Iterator[None]:
    """Checks nothing, on any thread, inside a `with` block. Blocks may nest and overlap."""
    _count_pause(+1)
    try:
        yield
    finally:
        _count_pause(-1)


def _count_pause(change: int) -> None:
    global _pauses
    if tracer := _adapter() or _shim():
        with _pauses_lock:
            _pauses += change
            tracer.pause(_pauses > 0)


def _adapter() -> Any:
    return sys.modules.get("_nantrace_adapter")


def _shim() -> Any:
    return sys.modules.get("_nantrace_shim")
