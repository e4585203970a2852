"""Answers the adapter's questions about modules and optimizers.

The adapter calls these from inside an op. `selves` is then the first argument of every call on the
stack, outermost first. Nothing here keeps a module, an optimizer or a tensor alive.
"""

from __future__ import annotations

import gc
import os
import weakref
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module
from torch.optim import Optimizer

TORCH_FOLDER = os.path.join(os.path.dirname(torch.__file__), "")
CALL_IMPL_CODE = Module._call_impl.__code__
set_eval_frame = torch._C._dynamo.eval_frame.set_eval_frame

# The attributes under which wrappers keep the user's module, and which paths leave out.
WRAPPED = {"_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module", "_forward_module"}
WRAPPERS_OF_MODULE = {"DistributedDataParallel", "DataParallel", "DeepSpeedEngine"}

# A tensor, its name, its role and an owner. With no owner the name is its own. If the owner is the
# tensor, the name is a stand-in for a better one. Otherwise it is a suffix to the owner's names.
Named = tuple[Tensor, str, str, Tensor | None]


class _Model:
    """A root module's descendants, with their paths."""

    def __init__(self, root: Module) -> None:
        self.members = [(weakref.ref(module), path) for module, path in _walk(root, "", set())]

    def modules(self) -> list[tuple[Module, str]]:
        return [(module, path) for ref, path in self.members if (module := ref()) is not None]

    def holders(self, *, buffers: bool) -> list[Any]:
        live = [module for ref, _ in self.members if (module := ref()) is not None]
        found: list[Any] = [module._parameters for module in live]
        return found + [module._buffers for module in live] if buffers else found

    def tensors(self, *, buffers: bool) -> list[Named]:
        found: dict[int, Named] = {}  # tied weights keep their first name
        for module, path in self.modules():
            groups = [(module._parameters, "parameter")]
            groups += [(module._buffers, "module-buffer")] if buffers else []
            for group, role in groups:
                for key, tensor in group.items():
                    if tensor is not None and id(tensor) not in found:
                        found[id(tensor)] = (_local(tensor), _join(path, key), role, None)
        return list(found.values())


_models: weakref.WeakKeyDictionary[Module, _Model] = weakref.WeakKeyDictionary()
_homes: weakref.WeakKeyDictionary[Module, tuple[weakref.ref[Module], str]] = (
    weakref.WeakKeyDictionary()
)  # each known module's root and path
_last_optimizer: weakref.ref[Optimizer] | None = None


def _instances(selves: list[Any], kind: Any) -> list[Any]:
    """Goes by type, since `isinstance` may run the program's code."""
    return [self for self in selves if issubclass(type(self), kind)]


def _modules_in(selves: list[Any]) -> list[Module]:
    return [module for module in _instances(selves, Module) if "_modules" in vars(module)]


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _local(tensor: Tensor) -> Tensor:
    """This rank's part, if it is a DTensor."""
    return (
        getattr(tensor, "_local_tensor", tensor) if type(tensor).__name__ == "DTensor" else tensor
    )


def _is_wrapped(parent: Module, name: str) -> bool:
    if name == "module":
        return any(kind.__name__ in WRAPPERS_OF_MODULE for kind in type(parent).__mro__)
    return name in WRAPPED


def _walk(module: Module, path: str, seen: set[int]) -> Iterator[tuple[Module, str]]:
    seen.add(id(module))
    yield module, path
    for name, child in module._modules.items():
        if child is not None and id(child) not in seen:
            yield from _walk(child, path if _is_wrapped(module, name) else _join(path, name), seen)


def _learn(root: Module) -> list[tuple[Module, str]]:
    model = _Model(root)
    for module, path in model.modules():
        _models.pop(module, None)
        _homes[module] = (weakref.ref(root), path)
    _models[root] = model
    return model.modules()


def _root_of(module: Module) -> Module | None:
    return _homes[module][0]() if module in _homes else None


def module_paths(selves: list[Any]) -> list[tuple[Module, str]]:
    """Paths for the modules on the stack that are new, and for those that they belong with."""
    paths = []
    outer: Module | None = None
    for module in _modules_in(selves):
        root: Module | None = _root_of(outer) if outer is not None else None
        if module in _homes:
            paths.append((module, _homes[module][1]))
        elif root is None:
            paths += _learn(module)
        elif any(module is inner for inner, _ in _walk(outer, "", set())):  # added since
            paths += _learn(root)
        else:  # made on the spot, or kept in a plain list
            _homes[module] = _homes[outer]
            paths.append((module, _homes[module][1]))
        outer = module
    return paths


def _model_called(selves: list[Any]) -> _Model | None:
    for module in _modules_in(selves):
        if module in _homes:
            root = _root_of(module)
            if root is None or root not in _models:  # it has outlived its root
                _learn(root := module)
            return _models[root]
    return None


def _stepping_optimizer(selves: list[Any]) -> Optimizer | None:
    global _last_optimizer
    if stepping := _instances(selves, Optimizer):
        _last_optimizer = weakref.ref(stepping[-1])
    return _last_optimizer() if _last_optimizer else None


# Each listing of tensors has a quick twin, which gives the dicts and lists that they are in.


def holders_of_call(selves: list[Any]) -> list[Any]:
    model = _model_called(selves)
    return model.holders(buffers=True) if model else []


def tensors_of_call(selves: list[Any]) -> list[Named]:
    """The parameters and buffers of the model being called."""
    model = _model_called(selves)
    return model.tensors(buffers=True) if model else []


def holders_of_parameters() -> list[Any]:
    return [holder for model in list(_models.values()) for holder in model.holders(buffers=False)]


def parameters() -> list[Named]:
    """Those of every model that has been called."""
    return [named for model in list(_models.values()) for named in model.tensors(buffers=False)]


def holders_of_optimizer(selves: list[Any]) -> list[Any]:
    optimizer = _stepping_optimizer(selves)
    if not optimizer:
        return []
    return [optimizer.state, *(group["params"] for group in optimizer.param_groups)]


def tensors_of_optimizer(selves: list[Any]) -> list[Named]:
    """The parameters and state of the optimizer that is taking a step."""
    optimizer = _stepping_optimizer(selves)
    if not optimizer:
        return []

    found: list[Named] = []
    for number, group in enumerate(optimizer.param_groups):
        for index, parameter in enumerate(group["params"]):
            local = _local(parameter)
            found.append((local, f"param_groups[{number}][{index}]", "parameter", local))
            found += [
                (_local(state), f".{key}", "optimizer-state", local)
                for key, state in optimizer.state.get(parameter, {}).items()
                if isinstance(state, Tensor)
            ]
    return found


def learning_rate() -> float | None:
    """That of the last optimizer's first group, unless reading it would wait for a GPU."""
    known = [_last_optimizer] if _last_optimizer else _first_optimizers()
    optimizer = known[0]() if known else None
    rate = optimizer.param_groups[0].get("lr") if optimizer and optimizer.param_groups else None
    if isinstance(rate, int | float) or (isinstance(rate, Tensor) and rate.is_cpu):
        return float(rate)
    return None


def loss_scale(selves: list[Any]) -> float | None:
    """That of a scaler which starts the backward pass itself, as DeepSpeed's and Apex's do."""
    for self in reversed(selves):
        for path in ("cur_scale", "loss_scaler.cur_scale", "optimizer.loss_scaler.cur_scale"):
            value = self
            for attribute in path.split("."):
                value = getattr(value, "__dict__", {}).get(attribute)
            if isinstance(value, int | float):
                return float(value)
    return None


def rank() -> float | None:
    return float(torch.distributed.get_rank()) if torch.distributed.is_initialized() else None


def world_size() -> float | None:
    return float(torch.distributed.get_world_size()) if torch.distributed.is_initialized() else None


def _optimizer_types(kind: Any = Optimizer) -> Iterator[Any]:
    yield kind
    for subclass in kind.__subclasses__():
        yield from _optimizer_types(subclass)


def has_optimizer() -> bool:
    """Whether one has been made: the first of each class marks that class's `step`."""
    return any(getattr(kind.step, "hooked", False) for kind in _optimizer_types())


@cache
def _first_optimizers() -> list[weakref.ref[Optimizer]]:
    """Those that exist as training begins, less wrappers. Finding them walks the whole heap."""
    found = _instances(gc.get_objects(), Optimizer)
    by_groups = {id(each.param_groups): each for each in found if "param_groups" in vars(each)}
    return [weakref.ref(each) for each in by_groups.values()]


def has_several_optimizers() -> bool:
    """If so, a call after an update may be another's turn in the same step, as in a GAN."""
    return len(_first_optimizers()) > 1
