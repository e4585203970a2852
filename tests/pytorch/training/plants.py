"""Plants a NaN in a module of a real model, by ops that run in a call of that module."""

import functools

import torch
from torch.utils import _pytree as pytree


def spoil_forward(tensor, element):
    signs = torch.ones(tensor.shape, dtype=tensor.dtype)
    signs.view(-1)[element] = -1
    zeros = torch.log(signs)  # planted: forward
    return tensor + zeros


def spoil_backward(tensor, element):
    """Leaves the values as they are. The slope of sqrt at 0 is Inf, and Inf * 0 is NaN."""
    squares = torch.ones(tensor.shape, dtype=tensor.dtype)
    squares.view(-1)[element] = 0
    roots = torch.sqrt(tensor * 0 + squares)  # planted: backward
    return tensor + (roots - squares)


SPOILERS = {"forward": spoil_forward, "backward": spoil_backward}


def is_differentiable(value):
    return isinstance(value, torch.Tensor) and value.requires_grad


def plant(module, phase, is_due, place=0.0):
    """While `is_due()`, spoils one element of the module's result, `place` of the way through."""

    def spoil(_module, _args, result):
        if not (module.training and is_due()):
            return result
        target = next(filter(is_differentiable, pytree.tree_leaves(result)))
        spoiled = SPOILERS[phase](target, int(place * target.numel()))
        return pytree.tree_map(lambda leaf: spoiled if leaf is target else leaf, result)

    module.register_forward_hook(spoil)


def plantable_modules(model, batch):
    """The paths of the modules that run on this batch and that gradients pass through."""
    paths = set()

    def note(path, _module, _args, result):
        if any(map(is_differentiable, pytree.tree_leaves(result))):
            paths.add(path)

    hooks = [
        module.register_forward_hook(functools.partial(note, path))
        for path, module in model.named_modules()
    ]
    model(**batch)
    for hook in hooks:
        hook.remove()
    return sorted(paths)
