"""Makes ops of the calls that bypass the dispatcher, by standing in for the methods that make them.

A describer gets a call's arguments, and returns its kernel and operands, or None if it is no op.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import inductor, triton_kernels
from .operands import Description

Describer = Callable[[tuple[Any, ...], dict[str, Any]], Description | None]

# By module: a class, its method and the describer of that.
METHODS: dict[str, tuple[str, str, Describer]] = {
    "torch._inductor.output_code": ("CompiledFxGraph", "__call__", inductor.describe_region),
    "torch._inductor.runtime.triton_heuristics": (
        "CachingAutotuner",
        "run",
        inductor.describe_launch,
    ),
    "triton.runtime.jit": ("JITFunction", "run", triton_kernels.describe_launch),
    "triton.runtime.autotuner": ("Autotuner", "run", triton_kernels.describe_launch),
}


def attach() -> None:
    for name in METHODS.keys() & sys.modules.keys():
        _stand_in(name)
    sys.meta_path.insert(0, _Watcher())


def _stand_in(module: str) -> None:
    adapter = sys.modules["_nantrace_adapter"]
    class_name, method_name, describe = METHODS[module]
    owner = getattr(sys.modules[module], class_name, None)
    if not hasattr(owner, method_name):
        adapter.warn(f"{module} has no {class_name}.{method_name}, so its kernels are not exact")
        return
    method = getattr(owner, method_name)
    setattr(
        owner, method_name, adapter.as_op(method, lambda call: describe(call[0], call[1] or {}))
    )


class _WatchedSpec(ModuleSpec):
    """Notices the end of its module's import."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "_initializing" and not value:
            object.__setattr__(self, "__class__", ModuleSpec)
            if self.name in sys.modules:
                _stand_in(self.name)


class _Watcher:
    """Finds nothing by itself, and marks what the other finders find of METHODS."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in METHODS:
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if type(spec) is ModuleSpec:
            spec.__class__ = _WatchedSpec
        return spec
