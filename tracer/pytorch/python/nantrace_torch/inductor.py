"""Describes what torch.compile runs: on the CPU a whole region, and on a GPU each Triton kernel.

All that is read here is kept in Inductor's cache, so it is there when nothing is compiled anew.
"""

from __future__ import annotations

import linecache
import os
import re
import sys
import threading
from collections.abc import Iterable
from functools import cache
from types import FrameType
from typing import Any

from .names import TORCH_FOLDER
from .operands import READ, UPDATE, WRITE, Argument, Description, Frame, Kernel, is_tensor, kernel
from .triton_kernels import stored_through, tensor_in

REGION = "torch.compile region"
MOST_FUSED = 16

# In the printed graph, each node follows a comment with its line; in the generated code, each
# kernel follows comments with its nodes.
GRAPH_PLACE = re.compile(r"\s*# (?:File: (.+):(\d+) in |No stacktrace)")
GRAPH_NODE = re.compile(r"\s*(\w+)(?:: \".*?\")? = torch\.ops\.(\w+\.\w+)")
FUSED_NODE = re.compile(r"#\s+%(\w+) .*?call_function\[target=torch\.ops\.(\w+\.\w+)")
FUSED_OPS = re.compile(r"\s*# .*Original ATen: \[(.*)\]")

Nodes = dict[str, tuple[str, str]]  # by name: its op, and its place as "file:line" or ""

_running = threading.local()  # .graph is the printed graph of the region that this thread is in


def describe_region(arguments: tuple[Any, ...], _keywords: dict[str, Any]) -> Description | None:
    region, inputs = arguments
    _running.graph = getattr(region, "inductor_post_grad_graph_str", None) or ""
    if "cuda" in region.device_types:
        return None
    operands = [
        Argument("inputs", index + 1, value, UPDATE if index in region.mutated_input_idxs else READ)
        for index, value in enumerate(inputs)
        if is_tensor(value)
    ]
    return _region_kernel(_running.graph), operands


def describe_launch(arguments: tuple[Any, ...], _keywords: dict[str, Any]) -> Description | None:
    """For `CachingAutotuner.run`, which leads to Triton's launcher or to the static one."""
    autotuner, *values = arguments
    signature = autotuner.triton_meta["signature"]
    pointers = [name for name, kind in signature.items() if kind.startswith(("*", "tensordesc"))]
    tensors = [tensor for value in values if (tensor := tensor_in(value)) is not None]
    if len(pointers) != len(tensors):  # its launch is then inferred, as any other kernel's is
        return None
    operands = [
        Argument(name, 0, tensor, _access(autotuner, name))
        for name, tensor in zip(pointers, tensors, strict=True)
    ]
    caller = _generated_frame()
    name = autotuner.inductor_meta.get("kernel_name") or autotuner.fn.__name__
    graph = None if autotuner.custom_kernel else getattr(_running, "graph", "")
    return _kernel_at(name, caller.f_code.co_filename, caller.f_lineno, graph), operands


def _access(autotuner: Any, name: str) -> int:
    if name.startswith("in_ptr"):
        return READ
    if name.startswith("out_ptr"):
        return UPDATE if name in autotuner.mutated_arg_names else WRITE
    return UPDATE if name in stored_through(autotuner.fn) else READ


def _generated_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame


@cache
def _nodes_of(graph: str) -> Nodes:
    nodes = {}
    place = ""
    for line in graph.splitlines():
        if found := GRAPH_PLACE.match(line):
            is_users = found[1] and not found[1].startswith(TORCH_FOLDER)
            place = f"{os.path.basename(found[1])}:{found[2]}" if is_users else ""
        elif found := GRAPH_NODE.match(line):
            nodes[found[1]] = (found[2], place)
    return nodes


def _in_words(nodes: Iterable[tuple[str, str]]) -> str | None:
    """As in "aten.mul, aten.exp (train.py:12); aten.sum (train.py:13)"."""
    distinct = list(dict.fromkeys(nodes))
    by_place: dict[str, list[str]] = {}
    for op, place in distinct[:MOST_FUSED]:
        by_place.setdefault(place, []).append(op)
    groups = [", ".join(ops) + (f" ({place})" if place else "") for place, ops in by_place.items()]
    if len(distinct) > MOST_FUSED:
        groups.append(f"and {len(distinct) - MOST_FUSED} more")
    return "; ".join(groups) or None


@cache
def _region_kernel(graph: str) -> Kernel:
    return kernel(REGION, _in_words(_nodes_of(graph).values()))


def _comments_before(lines: list[str], index: int) -> list[str]:
    start = index
    while start > 0 and lines[start - 1].startswith("#"):
        start -= 1
    return lines[start:index]


def _nodes_in_definition(name: str, lines: list[str], graph: Nodes) -> list[tuple[str, str]]:
    index = next((i for i, line in enumerate(lines) if line.startswith(f"{name} = ")), 0)
    found = filter(None, map(FUSED_NODE.match, _comments_before(lines, index)))
    return [graph.get(node[1], (node[2], "")) for node in found]


def _ops_at_call(lines: list[str], line: int) -> list[tuple[str, str]]:
    found = next(filter(None, map(FUSED_OPS.match, reversed(lines[:line]))), None)
    return [(op, "") for op in found[1].split(", ") if op] if found else []


def _frames_at_call(file: str, line: int) -> tuple[Frame, ...]:
    """The user's stack at the last of the ops that the kernel was made of."""
    from torch._inductor.codecache import PyCodeCache

    frames = PyCodeCache.stack_frames_for_code(file, line) or []
    users = (frame for frame in frames if not frame["filename"].startswith(TORCH_FOLDER))
    return tuple(Frame(frame["filename"], frame["line"], frame["name"]) for frame in users)


@cache
def _kernel_at(name: str, file: str, line: int, graph: str | None) -> Kernel:
    """A kernel that was written by hand has no graph."""
    frames = _frames_at_call(file, line)
    if graph is None:
        return kernel(name, None, frames)
    lines = linecache.getlines(file)
    nodes = _nodes_in_definition(name, lines, _nodes_of(graph))

    # Equal kernels share one definition, which gives the lines of the first of them.
    calls = [number for number, text in enumerate(lines, 1) if f" {name}.run(" in text]
    is_first = calls and _frames_at_call(file, calls[0])[:1] == frames[:1]
    return kernel(
        name, _in_words(nodes if nodes and is_first else _ops_at_call(lines, line)), frames
    )
