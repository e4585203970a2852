"""The terms in which a call that bypasses the dispatcher is described to the adapter."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from torch import Tensor

READ, WRITE, UPDATE = 1, 2, 3  # as nt_access


class Argument(NamedTuple):
    name: str
    position: int  # from 1 in a list, else 0
    value: Tensor | float
    access: int


class Frame(NamedTuple):
    file: str
    line: int
    function: str


Kernel = Any  # the adapter's
Description = tuple[Kernel, list[Argument]]


@cache
def kernel(name: str, fused: str | None = None, frames: Sequence[Frame] = ()) -> Kernel:
    """`frames` are those that were compiled into it, innermost first."""
    return sys.modules["_nantrace_adapter"].new_kernel(name, fused, list(frames))


def is_tensor(value: object) -> bool:
    """Goes by type, since `isinstance` may run the program's code."""
    return issubclass(type(value), Tensor)
